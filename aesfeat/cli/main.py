"""The `aesfeat` command."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields, replace

import aesfeat
from aesfeat.cli import commands
from aesfeat.cli.arguments import parse
from aesfeat.cli.printing import ProgressDisplay
from aesfeat.support.messages import harmless

USER_ERROR, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    # Threads that spin while they wait stall a busy machine. OpenMP reads this as it loads.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console is UTF-8.
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        with ProgressDisplay() as display, aesfeat.Context(_note, display, options="flags"):
            getattr(commands, args.command)(_config(args), args)
        sys.stdout.flush()
    except SystemExit as stop:  # argparse has printed its help or its complaint.
        return int(stop.code or 0)
    except BrokenPipeError:  # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except aesfeat.AesfeatError as error:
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
    return 0


def _note(message: str) -> None:
    print(f"Note: {message}", file=sys.stderr)


def _config(args: Namespace) -> "aesfeat.Config":
    names = {own.name for own in fields(aesfeat.Config)}
    given = {name: x for name, x in vars(args).items() if name in names and x is not None}
    file = given.pop("config", None)
    config = aesfeat.Config.load(file, **given) if file else aesfeat.Config(**given)
    return replace(config, out=config.out or vars(args).get("default_out"))
