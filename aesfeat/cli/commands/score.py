"""Score essays by cross-validation, or with a saved model."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.cli import inputs, options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_model(parser, saved=True)
    options.add_folds(parser)
    options.add_adapt(parser)
    options.add_results(parser, "aesfeat-scores")


def run(args: Namespace) -> None:
    from aesfeat.cli.publishing import check_out, publish
    from aesfeat.evaluation.traits import evaluate_traits, gathered, score_traits

    check_out(args)
    bundle = inputs.saved_bundle_from(args) if inputs.is_saved_model(args) else None
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args, bundle))
    if args.overrides:  # A faulty sheet is refused before the long work.
        unscored = {target: aesfeat.Results(corpus, ()) for target, corpus in traits.items()}
        aesfeat.with_overrides(gathered(unscored, traits, ()), args.overrides)
    if bundle:
        results = score_traits(traits, bundle, adapt=args.adapt, anchors=anchors)
    else:
        protocol = inputs.protocol_from(args)
        results = evaluate_traits(traits, inputs.recipe_from(args), anchors=anchors, **protocol)
    publish(args, results)
