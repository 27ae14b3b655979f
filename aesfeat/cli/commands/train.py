"""Fit a model to all rated essays and save it."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_table
from aesfeat.support.messages import shorten


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_model(parser, saved=False)
    options.add_out(parser, "aesfeat-model")


def run(args: Namespace) -> None:
    from aesfeat.models.storage import MODEL, save_model

    paths = inputs.input_paths(args)
    MODEL.check(args.out, paths)
    corpus, recipe = inputs.corpus_from(args), inputs.recipe_from(args)
    model = aesfeat.train(corpus, recipe, inputs.workspace_from(args))
    save_model(model, args.out, paths)
    rows = [
        (shorten(prompt or "any"), f"{len(r.trained_on):,}", _chosen(r.chosen))
        for prompt, r in model.regressors.items()
    ]
    print_table(["prompt", "rated essays", "tuning chose"], rows)
    print(f"Saved {model.plan.scorer.name} on {', '.join(model.plan.selection.names)}: {args.out}")


def _chosen(chosen: dict[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in chosen.items())
