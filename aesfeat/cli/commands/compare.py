"""Test runs against the first, and write tables for a paper."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from string import ascii_uppercase

from aesfeat.cli import options
from aesfeat.cli.printing import print_table
from aesfeat.support.messages import harmless


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run_a", metavar="RUN_A", type=Path, help="a folder that `aesfeat score` wrote")
    add("others", metavar="RUN_B", type=Path, nargs="+", help="one or more to test against it")
    add("--out", metavar="DIR", type=Path, help="write comparison.csv and comparison.tex here")
    add("--name", action="append", help="a run's name in those tables (one for each, in order)")
    help_ = "default: all five"
    add("--metric", type=str.lower, choices=options.METRICS, action="append", help=help_)
    add("--seed", metavar="N", type=options.seed, default=0)


def run(args: Namespace) -> None:
    from aesfeat.evaluation.compare import compare, comparison_table
    from aesfeat.outputs.comparison import write_comparison

    runs = [args.run_a, *args.others]
    comparison = compare(*runs, metrics=args.metric, seed=args.seed, names=args.name)
    if args.out:
        write_comparison(comparison, args.out)
    for letter, path in zip(ascii_uppercase, runs, strict=False):
        print(harmless(f"{letter}: {path}"))
    print(f"Rated essays in {'all' if runs[2:] else 'both'}: {comparison.essays:,}")
    print_table(*comparison_table(comparison))
    for note in comparison.notes:
        print(harmless(note))
    if args.out:
        print(f"Wrote {args.out / 'comparison.csv'} and {args.out / 'comparison.tex'}")
