"""Pick the essays most worth rating, as a sheet to fill in."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_command


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_out(parser, "anchors.xlsx", "FILE")
    add = parser.add_argument
    add("-n", "--count", metavar="N", type=int, default=40, help="for each prompt (default: 40)")
    add("--model", metavar="FOLDER", help="a saved model, whose scores guide the choice")


def run(args: Namespace) -> None:
    from aesfeat.outputs.sheets import check_anchor_sheet

    check_anchor_sheet(args.out)
    model = inputs.saved_model_from(args) if args.model else None
    corpus = inputs.corpus_from(args, model)
    essays = aesfeat.choose_anchors(
        corpus,
        args.count,
        model=model,
        seed=args.seed or 0,
        workspace=inputs.workspace_from(args),
        features=None if model else _configured_features(args),
        encoder=None if model else args.encoder,
    )
    aesfeat.write_anchor_sheet(corpus, essays, args.out)
    print(f"Wrote {len(essays):,} essays to {args.out}. Fill in its rating column, then run:")
    use = ["--model", args.model or aesfeat.Recipe.model, "--anchors" if model else "--labels"]
    words = ["score", args.corpus, *use, args.out, *_repeated_flags(args)]
    print_command(*words, "--out", "scores")


def _configured_features(args: Namespace) -> "list[aesfeat.Featurizer]":
    from aesfeat.evaluation.anchors import DEFAULT_FEATURES

    catalog = inputs.catalog_from(args)
    return [catalog.featurizer(name) for name in args.features or DEFAULT_FEATURES]


def _repeated_flags(args: Namespace) -> Iterator[object]:
    """What the next command needs to read the same corpus, with the same encoder and plugins."""
    for name in (*options.CORPUS_KEYWORDS, "encoder"):
        if name != "labels" and (value := getattr(args, name)) is not None:
            yield f"--{name.replace('_', '-')}"
            yield ",".join(value) if isinstance(value, list) else value
    for plugin in args.plugin or ():
        yield from ("--plugin", plugin)
