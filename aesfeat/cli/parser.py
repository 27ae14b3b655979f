"""The commands and their arguments."""

from argparse import ArgumentParser
from pathlib import Path

from aesfeat.cli import options
from aesfeat.support.version import VERSION

COMMANDS = {
    "demo": ("scoring", "score the bundled sample with both models"),
    "inspect": ("inspecting", "show what was read from a corpus, and how"),
    "extract": ("extracting", "write feature matrices"),
    "score": ("scoring", "score essays by cross-validation, or with a saved model"),
    "train": ("scoring", "fit a model to all rated essays and save it"),
    "explain": ("reviewing", "show what raised and lowered an essay's score"),
    "report": ("reviewing", "evaluate any system's predictions"),
    "ablate": ("studying", "measure what each feature block is worth"),
    "compare": ("studying", "test two runs against each other"),
    "anchors": ("drafting", "pick the essays most worth rating, as a sheet to fill in"),
    "keywords": ("drafting", "draft each prompt's keywords, to edit"),
    "topics": ("drafting", "draft ratings of each prompt's topics, to edit"),
    "featurizers": ("inspecting", "list featurizers and scorers with their settings"),
    "cache": ("inspecting", "show the cache's size, or prune it"),
}
"""Each command's module in this package, and its help."""


def build_parser() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    parser = ArgumentParser(
        prog="aesfeat",
        description="Automated essay scoring. Start with `aesfeat demo`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"aesfeat {VERSION}")
    group = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    commands = {
        name: group.add_parser(
            name, help=text, description=f"{text.capitalize()}.", allow_abbrev=False
        )
        for name, (_, text) in COMMANDS.items()
    }
    _add_shared(commands)
    _add_own(commands)
    for command in commands.values():
        options.allow_run_options(command)
    return parser, commands


def _add_shared(commands: dict[str, ArgumentParser]) -> None:
    fitting = ["extract", "score", "train", "ablate", "anchors", "topics"]
    for name in [*fitting, "inspect", "explain", "keywords"]:
        options.add_corpus(commands[name])
    for name in ("score", "train", "ablate"):
        options.add_model(commands[name], saved=name == "score")
    for name in fitting:
        options.add_features(commands[name])
    for name in ("score", "ablate"):
        options.add_folds(commands[name])
    for name in ("score", "ablate", "explain"):
        options.add_adapt(commands[name])
    for name in [*fitting, "explain", "demo"]:
        options.add_machine(commands[name])
    folders = {"demo": "demo", "extract": "features", "score": "scores", "train": "model"}
    for name, word in {**folders, "ablate": "ablation", "report": "report"}.items():
        options.add_out(commands[name], f"aesfeat-{word}")
    files = {"anchors": "anchors.xlsx", "keywords": "keywords.toml", "topics": "topics.toml"}
    for name, file in files.items():
        options.add_out(commands[name], file, "FILE")
    options.add_columns(commands["report"])
    options.add_config(commands["report"])
    options.add_plugins(commands["featurizers"])
    options.add_cache(commands["cache"])


def _add_own(commands: dict[str, ArgumentParser]) -> None:
    commands["inspect"].add_argument("--dump", action="store_true", help="print JSON Lines")
    commands["extract"].add_argument(
        "--format", choices=["parquet", "csv", "npz", "libsvm", "skll"], default="parquet"
    )
    commands["demo"].add_argument("--features", metavar="A,B", type=options.names)
    for name in ("score", "report"):
        add = commands[name].add_argument
        add("--overrides", metavar="FILE", type=Path, help="a filled-in review.xlsx")
        add("--export", choices=["rsmtool"], help="also write predictions for rsmeval")

    add = commands["report"].add_argument
    add(
        "predictions",
        metavar="PREDICTIONS",
        nargs="?",
        type=Path,
        help="a table of scores and ratings",
    )
    add("--system-col", metavar="COLUMN", default="score", help="the system's scores")
    commands["report"].set_defaults(target="human")

    add = commands["explain"].add_argument
    add("--model", metavar="FOLDER", help="a saved model")
    add("--features", metavar="file:PATH", type=options.names, help="these essays' own columns")
    add("--id", action="append", help="the essay to explain (repeatable)")
    add("--all", action="store_true", help="write a page for every essay")
    options.add_out(commands["explain"], "aesfeat-explanations")

    add = commands["ablate"].add_argument
    add("--metric", type=str.lower, choices=options.METRICS, default="qwk")
    add = commands["ablate"].add_mutually_exclusive_group().add_argument
    add("--strategy", choices=["backward", "leave-one-out", "each-alone"], default="backward")
    add("--components", action="store_true", help="vary the scorer's parts, not its features")

    add = commands["compare"].add_argument
    add("run_a", metavar="RUN_A", type=Path, help="a folder that `aesfeat score` wrote")
    add("run_b", metavar="RUN_B", type=Path)
    add(
        "--metric",
        type=str.lower,
        choices=options.METRICS,
        action="append",
        help="default: all five",
    )
    add("--seed", metavar="N", type=options.seed, default=0)

    add = commands["anchors"].add_argument
    add("-n", "--count", metavar="N", type=int, default=40, help="for each prompt (default: 40)")
    add("--model", metavar="FOLDER", help="a saved model, whose scores guide the choice")

    add = commands["cache"].add_argument
    add(
        "--prune",
        metavar="DAYS",
        type=float,
        nargs="?",
        const=30,
        help="drop what went unused so long (default: 30)",
    )
    add("--max-size", metavar="GB", type=float, help="drop the least recently used down to this")
    add("--clear", action="store_true", help="drop everything")
