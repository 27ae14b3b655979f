"""Test two runs against each other."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aesfeat.cli import options
from aesfeat.cli.printing import print_table
from aesfeat.support.messages import harmless


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run_a", metavar="RUN_A", type=Path, help="a folder that `aesfeat score` wrote")
    add("run_b", metavar="RUN_B", type=Path)
    help_ = "default: all five"
    add("--metric", type=str.lower, choices=options.METRICS, action="append", help=help_)
    add("--seed", metavar="N", type=options.seed, default=0)


def run(args: Namespace) -> None:
    from aesfeat.evaluation.compare import compare, comparison_table

    comparison = compare(args.run_a, args.run_b, metrics=args.metric, seed=args.seed)
    print(f"A: {args.run_a}\nB: {args.run_b}\nRated essays in both: {comparison.essays:,}")
    print_table(*comparison_table(comparison))
    for note in comparison.notes:
        print(harmless(note))
