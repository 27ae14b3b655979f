"""`aesfeat anchors`, `keywords` and `topics`: files for a person to fill in or edit."""

from argparse import Namespace

from aesfeat.cli import inputs
from aesfeat.cli.printing import print_table, short
from aesfeat.support.files import check_new_file


def run_anchors(args: Namespace) -> None:
    from aesfeat.evaluation.anchors import choose_anchors, write_anchor_sheet

    check_new_file(args.out)
    model = inputs.saved_model_from(args) if args.model else None
    corpus = inputs.corpus_from(args, model)
    essays = choose_anchors(
        corpus,
        args.count,
        model=model,
        seed=args.seed or 0,
        workspace=inputs.workspace_from(args),
        features=None if model else args.features,
        encoder=args.encoder,
    )
    write_anchor_sheet(corpus, essays, args.out)
    print(f"Wrote {len(essays):,} essays to {args.out}. Fill in its rating column, then run:")
    use = f"--model {args.model} --anchors" if model else "--model svr --labels"
    scale = f" --scale {args.scale}" if args.scale else ""
    print(f"  aesfeat score {args.corpus} {use} {args.out}{scale} --out scores")


def run_keywords(args: Namespace) -> None:
    from aesfeat.text.keywords.file import write_keywords

    drafts = write_keywords(inputs.corpus_from(args), args.out)
    rows = [(short(prompt), len(draft.components)) for prompt, draft in drafts.items()]
    print_table(["prompt", "components"], rows)
    print(f"Wrote {args.out}. Edit it, then give it with --keywords.")


def run_topics(args: Namespace) -> None:
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.featurizers.rated_topics import write_topics

    catalog = Catalog(args.plugin or (), inputs.settings_from(args), paper=args.preset == "paper")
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
