"""Show the cache's size, or prune it."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.cli import options
from aesfeat.cli.printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    options.add_cache(parser)
    add, help_ = parser.add_argument, "drop what went unused so long (default: 30)"
    add("--prune", metavar="DAYS", type=float, nargs="?", const=30, help=help_)
    add("--max-size", metavar="GB", type=float, help="drop the least recently used down to this")
    add("--clear", action="store_true", help="drop everything")


def run(args: Namespace) -> None:
    from aesfeat.featurizers.cache import cache_sizes, prune_cache

    folder = aesfeat.Workspace(args.cache_dir).cache
    if args.clear or args.prune is not None or args.max_size is not None:
        most_bytes = 0 if args.clear else args.max_size and args.max_size * 1e9
        freed = prune_cache(folder, unused_days=args.prune, most_bytes=most_bytes)
        print(f"Freed {freed / 1e6:,.1f} MB.")
    sizes = cache_sizes(folder)
    print(f"Cache: {folder}")
    rows = [(name, f"{size / 1e6:,.1f}") for name, size in sizes.items()]
    print_table(["holds", "MB"], [*rows, ("total", f"{sum(sizes.values()) / 1e6:,.1f}")])
