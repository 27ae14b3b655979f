"""`aesfeat anchors`, `keywords` and `topics`: files for a person to fill in or edit."""

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from aesfeat.cli import inputs
from aesfeat.cli.options import CORPUS_KEYWORDS
from aesfeat.cli.printing import print_command, print_table, short

if TYPE_CHECKING:
    from aesfeat.featurizers.base import Featurizer


def run_anchors(args: Namespace) -> None:
    from aesfeat.evaluation.anchors import check_anchor_sheet, choose_anchors, write_anchor_sheet

    check_anchor_sheet(args.out)
    model = inputs.saved_model_from(args) if args.model else None
    corpus = inputs.corpus_from(args, model)
    essays = choose_anchors(
        corpus,
        args.count,
        model=model,
        seed=args.seed or 0,
        workspace=inputs.workspace_from(args),
        features=None if model else _configured_features(args),
        encoder=None if model else args.encoder,
    )
    write_anchor_sheet(corpus, essays, args.out)
    print(f"Wrote {len(essays):,} essays to {args.out}. Fill in its rating column, then run:")
    use = ["--model", args.model, "--anchors"] if model else ["--model", "svr", "--labels"]
    words = ["score", args.corpus, *use, args.out, *_repeated_flags(args)]
    print_command(*words, "--out", "scores")


def _configured_features(args: Namespace) -> "list[Featurizer]":
    from aesfeat.evaluation.anchors import DEFAULT_FEATURES

    catalog = inputs.catalog_from(args)
    return [catalog.featurizer(name) for name in args.features or DEFAULT_FEATURES]


def _repeated_flags(args: Namespace) -> Iterator[object]:
    """What the next command needs to read the same corpus, with the same encoder and plugins."""
    for name in (*CORPUS_KEYWORDS, "encoder"):
        if name != "labels" and (value := getattr(args, name)) is not None:
            yield f"--{name.replace('_', '-')}"
            yield ",".join(value) if isinstance(value, list) else value
    for plugin in args.plugin or ():
        yield from ("--plugin", plugin)


def run_keywords(args: Namespace) -> None:
    from aesfeat.text.keywords.file import write_keywords

    drafts = write_keywords(inputs.corpus_from(args), args.out)
    rows = [(short(prompt), len(draft.components)) for prompt, draft in drafts.items()]
    print_table(["prompt", "components"], rows)
    print(f"Wrote {args.out}. Edit it, then give it with --keywords.")


def run_topics(args: Namespace) -> None:
    from aesfeat.featurizers.builtin.rated_topics import write_topics

    catalog = inputs.catalog_from(args)
    ratings = write_topics(
        inputs.corpus_from(args),
        args.out,
        seed=args.seed or 0,
        workspace=inputs.workspace_from(args),
        rated_topics=catalog.featurizer("rated-topics"),
        ri=catalog.featurizer("ri"),
    )
    print_table(
        ["prompt", "topics"], [(short(name), len(rated)) for name, rated in ratings.items()]
    )
    print(f"Wrote {args.out}. Edit its ratings, then give it with --topic-ratings.")
