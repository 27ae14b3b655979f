"""Evaluate any system's predictions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from aesfeat.cli import options
from aesfeat.support.messages import AesfeatError


def add_arguments(parser: ArgumentParser) -> None:
    add, help_ = parser.add_argument, "a table of scores and ratings"
    add("predictions", metavar="PREDICTIONS", nargs="?", type=Path, help=help_)
    add("--system-col", metavar="COLUMN", default="score", help="the system's scores")
    options.add_columns(parser)
    options.add_config(parser)
    options.add_results(parser, "aesfeat-report")
    parser.set_defaults(target="human")


def run(args: Namespace) -> None:
    from aesfeat.cli.publishing import check_out, publish
    from aesfeat.evaluation.predictions import read_trait_predictions

    check_out(args)
    if args.predictions is None:
        raise AesfeatError("Name a table: aesfeat report PREDICTIONS. `--help` says more.")
    if isinstance(args.target, list) or isinstance(args.scale, list):
        raise AesfeatError(
            "`aesfeat report` takes one --target and one --scale. It finds the targets of "
            "aesfeat's own scores.csv without them."
        )
    columns = {name: getattr(args, name) for name in ("system_col", *options.CORPUS_KEYWORDS)}
    source = "-" if str(args.predictions) == "-" else args.predictions
    results: Any = read_trait_predictions(source, **columns)
    publish(args, results)
