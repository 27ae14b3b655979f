"""The `aesfeat` command."""

import logging
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module

from aesfeat.cli.options import allow_run_options
from aesfeat.support import VERSION
from aesfeat.support.messages import LOGGER, AesfeatError, collect_notices, harmless
from aesfeat.support.progress import show_progress

USER_ERROR, INTERRUPTED = 2, 130
DASHED_VALUES = {"--scale": r"--?[^-a-zA-Z]|---?[,<]", "--features": r"-[^-]."}
COMMANDS = (
    *("demo", "inspect", "extract", "score", "train", "explain", "feedback", "report", "ablate"),
    *("compare", "serve", "anchors", "keywords", "topics", "featurizers", "cache", "doctor"),
)


def main(argv: Sequence[str] | None = None) -> int:
    # Threads that spin while they wait stall a busy machine. OpenMP reads this as it loads.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("Note: %(message)s"))
    LOGGER.addHandler(handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console is UTF-8.
    try:
        with collect_notices(), show_progress():
            args = parse(sys.argv[1:] if argv is None else argv)
            import_module(f"aesfeat.cli.commands.{args.command}").run(args)
        sys.stdout.flush()
    except SystemExit as stop:  # argparse has printed its help or its complaint.
        return int(stop.code or 0)
    except BrokenPipeError:  # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except AesfeatError as error:
        print(f"Error: {error}", file=sys.stderr)
        return USER_ERROR
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(harmless(f"Error: {place}{error.strerror or error}."), file=sys.stderr)
        return USER_ERROR
    except MemoryError:
        print("Error: Out of memory. Lower --jobs, or use fewer features.", file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        print("Interrupted. Finished work is in the cache: run again to go on.", file=sys.stderr)
        return INTERRUPTED
    finally:
        LOGGER.removeHandler(handler)
    return 0


def build_parser() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    parser = ArgumentParser(
        prog="aesfeat",
        description="Automated essay scoring. Start with `aesfeat demo`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"aesfeat {VERSION}")
    group = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    commands = {}
    for name in COMMANDS:
        module = import_module(f"aesfeat.cli.commands.{name}")
        text = module.__doc__
        commands[name] = group.add_parser(name, help=text, description=text, allow_abbrev=False)
        module.add_arguments(commands[name])
        allow_run_options(commands[name])
    return parser, commands


def parse(argv: Sequence[str]) -> Namespace:
    """With the options of `--config`. Without a command, the help is printed and that is all."""
    parser, commands = build_parser()
    argv = _with_dashed_values(argv)
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        parser.exit()
    parser.set_defaults(settings={}, versions={})
    if getattr(args, "config", None):
        from aesfeat.cli.config import apply_config

        parser.set_defaults(**apply_config(args, commands[args.command], commands))
    return parser.parse_args(argv)


def _with_dashed_values(argv: Sequence[str]) -> list[str]:
    """argparse takes the value in `--scale -2:2` or `--features -surface` for a flag."""
    words: list[str] = []
    for word in argv:
        if words and re.match(DASHED_VALUES.get(words[-1], "(?!)"), word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words
