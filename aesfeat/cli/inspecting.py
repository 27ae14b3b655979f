"""`aesfeat inspect`, `featurizers` and `cache`."""

import json
import textwrap
from argparse import Namespace
from statistics import mean, median

from aesfeat.cli.inputs import corpus_from
from aesfeat.cli.printing import harmless, print_table, short
from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.formats.cells import counted
from aesfeat.support.errors import AesfeatError
from aesfeat.support.workspace import Workspace


def run_inspect(args: Namespace) -> None:
    corpus = corpus_from(args)
    if args.dump:
        for essay in corpus:
            print(
                json.dumps({key: getattr(essay, key) for key in ("id", "prompt", "text", "human")})
            )
        return
    rated = sum(essay.human is not None for essay in corpus)
    empty = sum(essay.is_empty for essay in corpus)
    size = f"{counted(len(corpus), 'essay')}, {counted(len(corpus.prompts), 'prompt')}"
    print(f"{size}: {rated:,} rated, {empty:,} empty\n")
    for decision in corpus.decisions:
        print(f"- {harmless(decision)}")
    print()
    header = ["prompt", "essays", "rated", "scale", "mean score", "median words", "prompt text"]
    print_table(header, [_prompt_row(name, part) for name, part in corpus.by_prompt().items()])


def _prompt_row(name: str, corpus: Corpus) -> list[str]:
    prompt, ratings = corpus.prompts[name], [e.human for e in corpus if e.human is not None]
    scale = prompt.scale
    return [
        short(name),
        f"{len(corpus):,}",
        f"{len(ratings):,}",
        f"{scale}{' (inferred)' * scale.inferred}" if scale else "-",
        f"{mean(ratings):.2f}" if ratings else "-",
        f"{median(len(text.split()) for text in corpus.texts):.0f}",
        short(prompt.text) or "(none)",
    ]


def run_featurizers(args: Namespace) -> None:
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.models.calibration import Calibrator
    from aesfeat.models.recipe import scorer_registry

    catalog = Catalog(args.plugin or ())
    for title, registry in (
        ("Featurizers", catalog.registry),
        ("Scorers", scorer_registry(catalog)),
    ):
        print(f"{title}\n")
        for name in registry.names():
            try:
                _describe(registry[name])
            except AesfeatError as error:  # One broken plugin must not hide the others.
                print(f"{name}\n    {error}\n")
    _describe(Calibrator)
    print("Change a setting with --set NAME.SETTING=VALUE.")


def _describe(kind: type) -> None:
    from aesfeat.featurizers.base import Featurizer
    from aesfeat.models.base import Scorer
    from aesfeat.support.settings import Component

    assert issubclass(kind, Component)
    lines = [kind.summary()]
    if issubclass(kind, Featurizer):
        traits = {
            f"learns from {kind.learns_from}": kind.learns_from != "nothing",
            "fitted for each prompt": kind.per_prompt,
            "crosses prompts": kind.crosses_prompts and not kind.per_prompt,
            "needs prompt text": kind.needs_prompt_text,
            "needs the encoder": kind.needs_encoder,
        }
        lines.append(", ".join(trait for trait, has in traits.items() if has).capitalize())
    elif issubclass(kind, Scorer):
        lines.append(f"By default {kind.default_protocol}, on {','.join(kind.default_features)}")
    for name, field in kind.Settings.model_fields.items():
        default = json.dumps(field.get_default(call_default_factory=True), default=str)
        value = "(required)" if field.is_required() else default
        lines.append(
            f"{kind.name}.{name} = {value}   {' '.join((field.description or '').split())}"
        )
    print(f"{kind.name} (version {kind.version})")
    for line in filter(None, lines):
        print(textwrap.fill(line, 100, initial_indent=" " * 4, subsequent_indent=" " * 8))
    print()


def run_cache(args: Namespace) -> None:
    from aesfeat.featurizers.upkeep import cache_sizes, prune_cache

    folder = Workspace(args.cache_dir).cache
    if args.clear or args.prune is not None or args.max_size is not None:
        most_bytes = 0 if args.clear else args.max_size and args.max_size * 1e9
        freed = prune_cache(folder, unused_days=args.prune, most_bytes=most_bytes)
        print(f"Freed {freed / 1e6:,.1f} MB.")
    sizes = cache_sizes(folder)
    print(f"Cache: {folder}")
    rows = [(name, f"{size / 1e6:,.1f}") for name, size in sizes.items()]
    print_table(["holds", "MB"], [*rows, ("total", f"{sum(sizes.values()) / 1e6:,.1f}")])
