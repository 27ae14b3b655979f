"""Draft each prompt's keywords, to edit."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_table
from aesfeat.support.messages import shorten


def add_arguments(parser: ArgumentParser) -> None:
    options.add_corpus(parser)
    options.add_out(parser, "keywords.toml", "FILE")


def run(args: Namespace) -> None:
    drafts = aesfeat.write_keywords(inputs.corpus_from(args), args.out)
    rows = [(shorten(prompt), len(draft.components)) for prompt, draft in drafts.items()]
    print_table(["prompt", "components"], rows)
    print(f"Wrote {args.out}. Edit it, then give it with --keywords.")
