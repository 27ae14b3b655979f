"""Pick the essays most worth rating, as a sheet to fill in."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_command, screen_for_danger


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_out(parser, "anchors.xlsx", "FILE")
    add = parser.add_argument
    add("-n", "--count", metavar="N", type=int, default=40, help="for each prompt (default: 40)")
    add("--model", metavar="FOLDER", help="a saved model, whose scores guide the choice")


def run(args: Namespace) -> None:
    from aesfeat.corpora.traits import essays_of
    from aesfeat.outputs.sheets import check_anchor_sheet

    check_anchor_sheet(args.out)
    bundle = inputs.saved_bundle_from(args) if args.model else None
    traits = inputs.traits_from(args, bundle, unrated=True)
    corpus = essays_of(traits)
    urgent = corpus.among(screen_for_danger(corpus))
    essays = aesfeat.choose_anchors(
        traits,
        args.count,
        model=bundle,
        seed=args.seed or 0,
        workspace=inputs.workspace_from(args),
        features=None if bundle else _configured_features(args),
        encoder=None if bundle else args.encoder,
    )
    essays = _including(essays, urgent)
    if bundle:
        traits = {target: bundle.essays_for(target, corpus) for target, corpus in traits.items()}
    aesfeat.write_anchor_sheet(traits, essays, args.out)
    columns = "rating column" if len(traits) == 1 else "column for each trait"
    print(f"Wrote {len(essays):,} essays to {args.out}. Fill in its {columns}, then run:")
    use = ["--model", args.model or aesfeat.Recipe.model, "--anchors" if bundle else "--labels"]
    words = ["score", args.corpus, *use, args.out, *_repeated_flags(args)]
    print_command(*words, "--out", "scores")


def _including(picks: "list[aesfeat.Essay]", urgent: "aesfeat.Corpus") -> "list[aesfeat.Essay]":
    """An essay that must be read anyway takes the place of the pick nearest to it in length."""
    picks, ids = list(picks), set(urgent.ids)
    for essay in urgent.where(lambda essay: essay.human is None and essay not in picks):
        if rivals := [e for e in picks if e.prompt == essay.prompt and e.id not in ids]:
            picks.remove(min(rivals, key=lambda rival: abs(len(rival.text) - len(essay.text))))
        picks.append(essay)
    return picks


def _configured_features(args: Namespace) -> "list[aesfeat.Featurizer]":
    from aesfeat.evaluation.anchors import DEFAULT_FEATURES
    from aesfeat.featurizers.catalog import chosen_names

    catalog = inputs.catalog_from(args)
    return [catalog.featurizer(name) for name in chosen_names(args.features, DEFAULT_FEATURES)]


def _repeated_flags(args: Namespace) -> Iterator[object]:
    """What the next command needs to read the same corpus, with the same encoder and plugins."""
    for name in (*options.CORPUS_KEYWORDS, "encoder"):
        if name in ("target", "scale"):
            yield from (w for x in options.several(getattr(args, name)) for w in (f"--{name}", x))
        elif name != "labels" and (value := getattr(args, name)) is not None:
            yield f"--{name.replace('_', '-')}"
            yield ",".join(value) if isinstance(value, list) else value
    for plugin in args.plugin or ():
        yield from ("--plugin", plugin)
