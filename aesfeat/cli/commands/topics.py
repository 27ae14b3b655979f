"""Draft ratings of each prompt's topics, to edit."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_table
from aesfeat.support.messages import shorten


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_out(parser, "topics.toml", "FILE")


def run(args: Namespace) -> None:
    catalog = inputs.catalog_from(args)
    ratings = aesfeat.write_topics(
        inputs.corpus_from(args),
        args.out,
        seed=args.seed or 0,
        workspace=inputs.workspace_from(args),
        rated_topics=catalog.featurizer("rated-topics"),
        ri=catalog.featurizer("ri"),
    )
    print_table(["prompt", "topics"], [(shorten(p), len(rated)) for p, rated in ratings.items()])
    print(f"Wrote {args.out}. Edit its ratings, then give it with --topic-ratings.")
