"""Open the teacher's page, or with --model answer scoring requests over HTTP."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from aesfeat.cli import inputs, options
from aesfeat.support.messages import AesfeatError

PACKAGES = ("fastapi", "uvicorn", "python_multipart")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    help_ = "a saved model or a run to serve as an API (repeatable)"
    add("--model", metavar="FOLDER", action="append", help=help_)
    add("--host", default="127.0.0.1", help="default: 127.0.0.1; any other needs a token")
    add("--port", metavar="N", type=_port, default=8000, help="default: 8000; 0 takes a free one")
    add("--token", help="what clients must show (default: AESFEAT_TOKEN, which others cannot see)")
    help_ = "where the page keeps its assignments (default: your user data folder)"
    add("--folder", metavar="DIR", type=Path, help=help_)
    options.add_features(parser)
    options.add_machine(parser)
    parser.set_defaults(protocol=None)


def run(args: Namespace) -> None:
    if not all(map(find_spec, PACKAGES)):
        raise AesfeatError(
            "The server's packages are not installed. Add them with: "
            f'"{sys.executable}" -m pip install "aesfeat[serve]"'
        )
    from aesfeat.server.running import address_of, listen, serve

    token = args.token or os.environ.get("AESFEAT_TOKEN")
    with listen(args.host, args.port, token) as listener:
        if args.model:
            raise AesfeatError("--model is not served yet.")
        from aesfeat.server.desk import desk_app

        app = desk_app(args.folder, inputs.recipe_from(args), inputs.workspace_from(args))
        link = address_of(listener) + (f"?token={quote(token, safe='')}" if token else "")
        serve(app, listener, token, f"Open {link} in your browser. Ctrl+C stops aesfeat.")


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**16 - 1}")
    return int(text)
