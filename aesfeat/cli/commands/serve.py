"""Open the teacher's page, or with --model answer scoring requests over HTTP."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.support.messages import AesfeatError, harmless
from aesfeat.support.workspace import Workspace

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
        address, workspace = address_of(listener), inputs.workspace_from(args)
        if args.model:
            from aesfeat.server.api import api_app
            from aesfeat.server.pool import Pool

            loaders = _loaders(args, replace(workspace, caching=False))
            with closing(Pool(loaders, workspace.processes)) as pool:
                greeting = harmless(f"Serving {', '.join(loaders)} at {address}")
                serve(api_app(pool), listener, token, greeting)
        else:
            from aesfeat.server.desk import desk_app

            app = desk_app(args.folder, inputs.recipe_from(args), workspace)
            link = address + (f"?token={quote(token, safe='')}" if token else "")
            serve(app, listener, token, f"Open {link} in your browser. Ctrl+C stops aesfeat.")


def _loaders(args: Namespace, workspace: Workspace) -> dict[str, Any]:
    """By each folder's name; or, where two share one, by what tells their paths apart."""
    for flag in (*inputs.FITTING_FLAGS, "features", "folder"):
        if vars(args).get(flag) is not None:
            raise AesfeatError(f"--{flag.replace('_', '-')} is for the page, and not for --model.")
    folders = list(dict.fromkeys(Path(os.path.abspath(folder)) for folder in args.model))  # noqa: PTH100
    names = [folder.name for folder in folders]
    if len(set(names)) < len(names):
        names = [folder.relative_to(os.path.commonpath(folders)).as_posix() for folder in folders]
    load = partial(_load, encoder=args.encoder, plugins=args.plugin or (), workspace=workspace)
    return {name: partial(load, folder) for name, folder in zip(names, folders, strict=True)}


def _load(folder: Path, **keywords: Any) -> "aesfeat.Bundle":
    """Only the workers import what models need."""
    return aesfeat.load_bundle(folder, **keywords)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**16 - 1}")
    return int(text)
