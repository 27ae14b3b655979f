"""Fit a model to all rated essays and save it."""

from argparse import ArgumentParser, Namespace

from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_table, screen_for_danger
from aesfeat.support.messages import shorten


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_model(parser, saved=False)
    options.add_out(parser, "aesfeat-model")


def run(args: Namespace) -> None:
    from aesfeat.corpora.traits import essays_of
    from aesfeat.models.storage import MODEL
    from aesfeat.models.training import train_traits

    paths = inputs.input_paths(args)
    MODEL.check(args.out, paths)
    traits, recipe = inputs.traits_from(args), inputs.recipe_from(args)
    screen_for_danger(essays_of(traits))
    bundle = train_traits(traits, recipe, inputs.workspace_from(args))
    bundle.save(args.out, paths)
    rows = [
        (shorten(target), shorten(prompt or "any"), f"{len(r.trained_on):,}", _chosen(r.chosen))
        for target, model in bundle.items()
        for prompt, r in model.regressors.items()
    ]
    header, shown = ["target", "prompt", "rated essays", "tuning chose"], int(len(traits) == 1)
    print_table(header[shown:], [row[shown:] for row in rows])
    model = next(iter(bundle.values()))
    print(f"Saved {model.plan.scorer.name} on {', '.join(model.plan.selection.names)}: {args.out}")


def _chosen(chosen: dict[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in chosen.items())
