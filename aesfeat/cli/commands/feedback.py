"""Write a page of feedback for each student, and one for the teacher."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.support.messages import counted


def add_arguments(parser: ArgumentParser) -> None:
    options.add_corpus(parser)
    options.add_adapt(parser)
    options.add_machine(parser)
    options.add_out(parser, "aesfeat-feedback")
    add = parser.add_argument
    add("--model", metavar="FOLDER", help="a saved model, or the folder of a run")
    add("--features", metavar="file:PATH", type=options.names, help="these essays' own columns")
    help_ = "the run that gave the marks (default: the model's own, if it has one)"
    add("--run", metavar="FOLDER", type=Path, help=help_)
    add("--overrides", metavar="FILE", type=Path, help="a filled-in review.xlsx")


def run(args: Namespace) -> None:
    from aesfeat.evaluation.feedback import feedback
    from aesfeat.evaluation.feedback.issued import with_issued_marks
    from aesfeat.evaluation.traits import score_traits
    from aesfeat.outputs.feedback import ALL, FEEDBACK, write_feedback

    paths = [path for path in inputs.input_paths(args) if path != args.run]
    FEEDBACK.check(args.out, paths)
    bundle = inputs.saved_bundle_from(args)
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args, bundle))
    results = score_traits(traits, bundle, adapt=args.adapt, anchors=anchors)
    if marked := inputs.marking_run(args):
        results = with_issued_marks(results, bundle, marked)
    if args.overrides:
        results = aesfeat.with_overrides(results, args.overrides)
    found = feedback(results, bundle)
    page = write_feedback(found, args.out, inputs=paths)
    print(f"Wrote feedback on {counted(len(found), 'essay')}.")
    print(f"Read {page} first, and print {args.out / ALL}")
