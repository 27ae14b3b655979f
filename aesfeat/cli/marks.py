"""What `explain` and `feedback` share: a model, and the run whose marks they speak of."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.support.messages import AesfeatError, notice

if TYPE_CHECKING:
    from aesfeat.models.bundle import Bundle

MACHINE = ("jobs", "scheduler", "device", "precision", "encoder", "cache_dir")


def add_arguments(parser: ArgumentParser, out: str) -> None:
    options.add_corpus(parser)
    options.add_adapt(parser)
    options.add_machine(parser)
    options.add_out(parser, out)
    add = parser.add_argument
    add("--model", metavar="FOLDER", help="a saved model, or the folder of a run")
    add("--features", metavar="file:PATH", type=options.names, help="these essays' own columns")
    help_ = "the run that gave the marks (default: the one that --model names or lies in)"
    add("--run", metavar="FOLDER", type=Path, help=help_)
    add("--overrides", metavar="FILE", type=Path, help="a filled-in review.xlsx")


def input_paths(args: Namespace) -> list[Path]:
    """Pages may go into the run's own folder, so it is no input."""
    runs = args.run, _run_without_model(args)
    return [path for path in inputs.input_paths(args) if path not in runs]


def model_and_run(args: Namespace) -> "tuple[Bundle, Path | None]":
    """A run that holds no model stands for the one that it was given, or would have fitted."""
    from aesfeat.cli.main import parse
    from aesfeat.models.storage import model_folder

    if not (run := _run_without_model(args)):
        bundle, folder = inputs.saved_bundle_from(args), model_folder(Path(args.model)).absolute()
        run = folder.parent
        is_in_run = model_folder(run) == folder and (run / "scores.csv").exists()
        return bundle, args.run or (run if is_in_run else None)
    machine = [f"--{n.replace('_', '-')}={x}" for n in MACHINE if (x := vars(args)[n]) is not None]
    try:
        earlier = parse(["score", f"--config={run / 'run.json'}", *machine])
        earlier.plugin = args.plugin  # A folder must not name code to run.
        if inputs.is_saved_model(earlier):
            args.model = earlier.model
            return inputs.saved_bundle_from(args), args.run or run
        return inputs.chosen_targets(args, _fitted(earlier, run)), args.run or run
    except AesfeatError as error:
        raise AesfeatError(f"{run} holds no model, so its run.json was followed. {error}") from None


def _run_without_model(args: Namespace) -> Path | None:
    from aesfeat.models.storage import BUNDLE, MANIFEST, model_folder

    if not inputs.is_saved_model(args):
        return None
    folder = model_folder(Path(args.model))
    has_model = (folder / MANIFEST).exists() or (folder / BUNDLE).exists()
    return folder if (folder / "run.json").exists() and not has_model else None


def _fitted(earlier: Namespace, run: Path) -> "Bundle":
    if str(earlier.corpus or "-") == "-" or not earlier.model:
        raise AesfeatError("It names no essays to learn from. Give a model from `aesfeat train`.")
    traits, _ = inputs.traits_with_anchors(earlier, inputs.traits_from(earlier))
    notice(
        f"{run} holds no model, since every essay was rated. One is fitted now, with that run's "
        f"files and settings. To keep one: aesfeat train --config {run / 'run.json'}"
    )
    return aesfeat.train_traits(traits, inputs.recipe_from(earlier), inputs.workspace_from(earlier))
