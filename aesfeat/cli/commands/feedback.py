"""Write a page of feedback for each student, and one for the teacher."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.cli import inputs, marks
from aesfeat.cli.printing import print_concerns
from aesfeat.support.messages import collect_notices, counted, harmless, notice


def add_arguments(parser: ArgumentParser) -> None:
    marks.add_arguments(parser, "aesfeat-feedback")


def run(args: Namespace) -> None:
    from aesfeat.evaluation.issued import with_issued_marks
    from aesfeat.outputs.concerns import concerns_of
    from aesfeat.outputs.feedback import ALL, FEEDBACK
    from aesfeat.outputs.in_use import batch_sentences

    paths = marks.input_paths(args)
    FEEDBACK.check(args.out, paths)
    bundle, marked = marks.model_and_run(args)
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args, bundle))
    inputs.overrides_from(args, traits, bundle)
    with collect_notices(mute=True):
        results = aesfeat.score_traits(traits, bundle, adapt=args.adapt, anchors=anchors)
    if marked:
        results = with_issued_marks(results, bundle, marked)
    for message in results.notices:
        notice(message)
    found = aesfeat.feedback(inputs.with_overrides(args, results), bundle)
    page = aesfeat.write_feedback(found, args.out, inputs=paths)
    print_concerns(concerns_of(results))
    checks = {target: {"batch_check": own.batch_check} for target, own in results.items()}
    for warning in batch_sentences({"targets": checks}, only_warnings=True):
        print(harmless(warning))
    print(f"Wrote feedback on {counted(len(found), 'essay')}.")
    if held := sum(bool(one.held) for one in found):
        print(f"Held for a person, and left off the page: the score of {counted(held, 'essay')}.")
    print(f"Read {page} first, and print {args.out / ALL}")
