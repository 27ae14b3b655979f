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

    check_out(args)
    model = inputs.saved_model_from(args) if inputs.is_saved_model(args) else None
    corpus, anchors = inputs.with_anchors(args, inputs.corpus_from(args, model))
    if args.overrides:  # A faulty sheet is refused before the long work.
        aesfeat.with_overrides(aesfeat.Results(corpus, ()), args.overrides)
    if model:
        results = aesfeat.score(corpus, model, adapt=args.adapt, anchors=anchors)
    else:
        protocol = inputs.protocol_from(args)
        results = aesfeat.evaluate(corpus, inputs.recipe_from(args), anchors=anchors, **protocol)
    publish(args, results)
