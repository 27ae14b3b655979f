"""Score essays by cross-validation, or with a saved model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.support.messages import counted

if TYPE_CHECKING:
    from aesfeat.corpora.traits import Traits
    from aesfeat.models.bundle import Bundle


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_model(parser, saved=True)
    options.add_folds(parser)
    options.add_adapt(parser)
    options.add_results(parser, "aesfeat-scores")
    add = parser.add_argument_group("gradebook").add_argument
    help_ = "your Moodle grading worksheet or Canvas gradebook export, to copy with the marks in"
    add("--gradebook", metavar="FILE", type=Path, help=help_)
    add("--gradebook-column", metavar="NAME", help="Canvas's assignment, where it has several")
    help_ = 'each level\'s mark, as in "1=50,2=60,3=75"; or same, if the ratings are points'
    add("--points", metavar="TABLE", help=help_)


def run(args: Namespace) -> None:
    from aesfeat.cli.publishing import check_out, publish
    from aesfeat.evaluation.traits import evaluate_traits, score_traits

    check_out(args)
    bundle = inputs.saved_bundle_from(args) if inputs.is_saved_model(args) else None
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args, bundle))
    inputs.overrides_from(args, traits, bundle)
    if not args.gradebook and (args.gradebook_column or args.points):
        option = "--points" if args.points else "--gradebook-column"
        raise aesfeat.AesfeatError(f"{option} needs the file: add --gradebook FILE.")
    gradebook = _GradebookWriter(args, traits, bundle) if args.gradebook else None
    if bundle:
        results = score_traits(traits, bundle, adapt=args.adapt, anchors=anchors)
    else:
        protocol = inputs.protocol_from(args)
        results = evaluate_traits(traits, inputs.recipe_from(args), anchors=anchors, **protocol)
    publish(args, results, gradebook)
    if gradebook:
        print(gradebook.summary)


class _GradebookWriter:
    """The file is checked at once, and filled when the scores are there."""

    def __init__(self, args: Namespace, traits: "Traits", bundle: "Bundle | None") -> None:
        from aesfeat.outputs.gradebook import check_gradebook

        self.args, self.bundle, self.summary = args, bundle, ""
        self.takes_comments = check_gradebook(
            traits, args.gradebook, assignment=args.gradebook_column, points=args.points
        )

    def __call__(self, results: Any, folder: Path) -> None:
        from aesfeat.corpora.platforms.gradebooks import read_gradebook
        from aesfeat.evaluation.feedback import feedback
        from aesfeat.outputs.gradebook import fill_gradebook, write_left_out
        from aesfeat.outputs.run_files import GRADEBOOK, LEFT_OUT

        args, found = self.args, feedback(results, self.bundle) if self.takes_comments else []
        book, comments = read_gradebook(args.gradebook), {one.id: one.comment for one in found}
        marks, left = fill_gradebook(
            results, book, folder / GRADEBOOK, args.gradebook_column, comments, args.points
        )
        write_left_out(left, folder / LEFT_OUT)
        ready = f"Import {args.out / GRADEBOOK}, with {counted(marks, 'new mark')}."
        verdict = ready if marks else "No mark is new, so there is nothing to import."
        self.summary = f"{verdict} {LEFT_OUT} lists who got no new mark, and why."
