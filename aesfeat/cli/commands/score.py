"""Score essays by cross-validation, or with a saved model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import aesfeat
from aesfeat.cli import inputs, options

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
    add("--gradebook-column", metavar="NAME", help="Canvas's assignment, where several are open")


def run(args: Namespace) -> None:
    from aesfeat.cli.publishing import check_out, publish
    from aesfeat.evaluation.traits import evaluate_traits, score_traits
    from aesfeat.outputs.run_files import GRADEBOOK, LEFT_OUT

    check_out(args)
    bundle = inputs.saved_bundle_from(args) if inputs.is_saved_model(args) else None
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args, bundle))
    inputs.overrides_from(args, traits, bundle)
    fill = _gradebook_writer(args, traits, bundle) if args.gradebook else None
    if args.gradebook_column and not fill:
        raise aesfeat.AesfeatError("--gradebook-column needs the file: add --gradebook FILE.")
    if bundle:
        results = score_traits(traits, bundle, adapt=args.adapt, anchors=anchors)
    else:
        protocol = inputs.protocol_from(args)
        results = evaluate_traits(traits, inputs.recipe_from(args), anchors=anchors, **protocol)
    publish(args, results, fill)
    if fill:
        print(f"Import {args.out / GRADEBOOK}. {LEFT_OUT} lists who got no new mark, and why.")


def _gradebook_writer(
    args: Namespace, traits: "Traits", bundle: "Bundle | None"
) -> Callable[[Any, Path], None]:
    """The file is checked now, and filled when the scores are there."""
    from aesfeat.evaluation.feedback import feedback
    from aesfeat.outputs.gradebook import check_gradebook, write_gradebook, write_left_out
    from aesfeat.outputs.run_files import GRADEBOOK, LEFT_OUT

    file, column = args.gradebook, args.gradebook_column
    takes_comments = check_gradebook(traits, file, assignment=column)

    def fill(results: Any, folder: Path) -> None:
        comments = {f.id: f.comment for f in feedback(results, bundle)} if takes_comments else {}
        left = write_gradebook(
            results, file, folder / GRADEBOOK, assignment=column, comments=comments
        )
        write_left_out(left, folder / LEFT_OUT)

    return fill
