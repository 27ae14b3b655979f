"""The command line's grammar. Nothing here may import a heavy library, so `--help` is instant.

An option has no default here: what is not given comes from `--config`, or else from `Config`.
"""

import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from aesfeat.support import VERSION
from aesfeat.support.workspace import PRECISIONS

METRICS = ["qwk", "s1", "s2", "s3", "pc"]
DASHED_VALUES = {"--scale": r"--?[^-a-zA-Z]|---?[,<]", "--features": r"-[^-]."}
RUN_OPTIONS = ("--seed", "--jobs", "--device", "--encoder", "--cache-dir")
"""A script may pass these to every command, also where they change nothing."""
Grammar = Callable[[ArgumentParser], None]


def parse(argv: Sequence[str]) -> Namespace:
    """Without a command, the help is printed and that is all."""
    parser, words = build_parser(), list[str]()
    for word in argv:
        # argparse takes the value in `--scale -2:2` or `--features -surface` for a flag.
        if words and re.match(DASHED_VALUES.get(words[-1], "(?!)"), word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    args = parser.parse_args(words)
    if args.command is None:
        parser.print_help()
        parser.exit()
    return args


def build_parser() -> ArgumentParser:
    description = "Automated essay scoring. Start with `aesfeat demo`."
    parser = ArgumentParser(prog="aesfeat", description=description, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"aesfeat {VERSION}")
    group = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")

    def command(name: str, text: str, *shared: Grammar, out: str = "") -> ArgumentParser:
        own = group.add_parser(name, help=text, description=text, allow_abbrev=False)
        for add in shared:
            add(own)
        if out:
            what = "FILE" if Path(out).suffix else "DIR"
            own.add_argument("--out", metavar=what, type=Path, help=f"default: {out}")
            own.set_defaults(default_out=Path(out))
        return own

    _add_commands(command)
    for own in group.choices.values():
        for flag in (flag for flag in RUN_OPTIONS if flag not in own._option_string_actions):
            own.add_argument(flag, help=SUPPRESS)
    return parser


def _add_commands(command: Callable[..., ArgumentParser]) -> None:
    """Each with the groups of options that it shares with others, and then with its own."""
    text = "Score the bundled sample with both models."
    command("demo", text, _machine, out="aesfeat-demo").add_argument("--features", metavar="A,B")

    add = command("inspect", "Show what was read from a corpus, and how.", _corpus).add_argument
    add("--dump", action="store_const", const=True, help="print JSON Lines")

    text = "Write feature matrices."
    add = command("extract", text, _corpus, _features, out="aesfeat-features").add_argument
    add("--format", choices=["parquet", "csv", "npz", "libsvm", "skll"], help="default: parquet")

    text = "Score essays by cross-validation, or with a saved model."
    score = command("score", text, _fitting, _protocol, _results, out="aesfeat-scores")
    add = score.add_argument_group("gradebook").add_argument
    help_ = "your learning platform's gradebook export, to copy with the marks in"
    add("--gradebook", metavar="FILE", help=help_)
    add("--gradebook-column", metavar="NAME", help="Canvas's assignment, where it has several")
    help_ = 'each level\'s mark, as in "1=50,2=60,3=75"; or same, if the ratings are points'
    add("--points", metavar="TABLE", help=help_)

    text = "Fit a model to all rated essays, test it, and save it."
    command("train", text, _fitting, out="aesfeat-model")

    text = "Show an essay's mark, who gave it, and what raised and lowered it."
    add = command("explain", text, _corpus, _marks, out="aesfeat-explanations").add_argument
    add("--id", action="append", help="the essay to explain (repeatable)")
    add("--all", action="store_const", const=True, help="explain every essay")

    text = "Write a page of feedback for each student, and one for the teacher."
    command("feedback", text, _corpus, _marks, out="aesfeat-feedback")

    text = "Evaluate any system's predictions."
    add = command("report", text, _columns, _results, out="aesfeat-report").add_argument
    add("predictions", metavar="PREDICTIONS", nargs="?", help="a table of scores and ratings")
    add("--system-col", metavar="COLUMN", help="the system's scores (default: score)")

    text = "Measure what each feature block is worth."
    ablate = command("ablate", text, _fitting, _protocol, out="aesfeat-ablation")
    ablate.add_argument("--metric", type=str.lower, choices=METRICS, help="default: qwk")
    add = ablate.add_mutually_exclusive_group().add_argument
    add("--strategy", choices=["backward", "leave-one-out", "each-alone"], help="default: backward")
    help_ = "vary the scorer's parts, not its features"
    add("--components", action="store_const", const=True, help=help_)

    text = "Test systems against the first, and write a table for a paper."
    add = command("compare", text).add_argument
    help_ = "a folder that `aesfeat score` wrote, or a table of any system's scores by essay ID"
    add("run_a", metavar="RUN_A", type=Path, help=help_)
    add("others", metavar="RUN_B", type=Path, nargs="+", help="one or more to test against it")
    add("--out", metavar="DIR", type=Path, help="write comparison.csv and comparison.tex here")
    add("--name", action="append", help="a run's name in those tables (one for each, in order)")
    help_ = "a table's scores, where that cannot be told (one for all tables, or one for each)"
    add("--system-col", dest="system_cols", metavar="COLUMN", action="append", help=help_)
    help_ = "default: all five"
    add("--metric", dest="metrics", type=str.lower, choices=METRICS, action="append", help=help_)
    add("--seed", metavar="N", help="default: 0")

    text = "Open the teacher's page, or with --model answer scoring requests over HTTP."
    add = command("serve", text, _features).add_argument
    help_ = "starter, a saved model or a run to serve as an API (repeatable)"
    add("--model", dest="models", metavar="FOLDER", action="append", help=help_)
    add("--host", default="127.0.0.1", help="default: 127.0.0.1; any other needs a token")
    add("--port", metavar="N", type=_port, default=8000, help="default: 8000; 0 takes a free one")
    add("--token", help="what clients must show (default: AESFEAT_TOKEN, which others cannot see)")
    help_ = "where the page keeps its assignments (default: your user data folder)"
    add("--folder", metavar="DIR", type=Path, help=help_)

    text = "Pick the essays most worth rating, as a sheet to fill in."
    add = command("anchors", text, _corpus, _features, out="anchors.xlsx").add_argument
    add("-n", "--count", metavar="N", help="for each prompt (default: 40, or what starter advises)")
    add("--model", metavar="FOLDER", help="starter or a saved model, whose scores guide the choice")

    command("keywords", "Draft each prompt's keywords, to edit.", _corpus, out="keywords.toml")
    text = "Draft ratings of each prompt's topics, to edit."
    command("topics", text, _corpus, _features, out="topics.toml")

    text = "Fit an argument reader to essays whose elements people have marked."
    add = command("reader", text, _encoder, out="reader.safetensors").add_argument
    add("corpus", metavar="ESSAYS", nargs="?", help="a table of IDs and essays")
    help_ = "a table with essay_id, start, end, type and effectiveness"
    add("--elements", metavar="FILE", help=help_)
    add("--id-col", metavar="COLUMN", help="essay IDs")
    add("--text-col", metavar="COLUMN", help="the essays")

    command("featurizers", "List featurizers and scorers with their settings.", _plugins)

    add = command("cache", "Show the cache's size, or prune it.", _cache).add_argument
    help_ = "drop what went unused so long (default: 30)"
    add("--prune", metavar="DAYS", type=float, nargs="?", const=30, help=help_)
    add("--max-size", metavar="GB", type=float, help="drop the least recently used down to this")
    add("--clear", action="store_true", help="drop everything")

    text = "Show the encoder's device and precision, check its results, and time it."
    command("doctor", text, _encoder)


def _columns(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("columns (usual names are found without these)").add_argument
    add("--id-col", metavar="COLUMN", help="essay IDs")
    add("--text-col", metavar="COLUMN", help="the essays")
    add("--prompt-col", metavar="COLUMN", help="each essay's prompt: its name or its text")
    help_ = "the human ratings; repeat it for several targets, or give `all`"
    add("--target", metavar="COLUMN", action="append", help=help_)
    add("--second-rater", metavar="COLUMN", help="an independent second rating")
    help_ = "who rated each essay, to find harsh or lenient raters"
    add("--rater-col", metavar="COLUMN", help=help_)
    add("--groups", metavar="A,B", help="columns to report fairness by")
    help_ = (
        "the score scale, such as 1:6, 'out of 20', percent, A-F or 'worst<middle<best'; "
        "TARGET=1:4 is one target's (repeatable)"
    )
    add("--scale", metavar="MIN:MAX[:STEP]", action="append", help=help_)
    add("--prompts", metavar="FILE", help="prompt texts, source passages and scales")
    add("--encoding", help="the file's encoding, where it cannot be told")
    add("--delimiter", help="the file's separator, where it cannot be told")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add = parser.add_argument_group("corpus").add_argument
    add("--labels", metavar="FILE_OR_DIR", help="ratings to join by essay ID")
    add("--only-prompts", metavar="A,B", help="keep only these prompts")
    add("--split-col", metavar="COLUMN", help="an official split: train, tune, test")
    parser.add_argument("--config", metavar="FILE", help="options from a TOML file, or a run.json")


def _corpus(parser: ArgumentParser) -> None:
    help_ = "a table of essays, a folder or zip of documents, or - for standard input"
    parser.add_argument("corpus", metavar="CORPUS", nargs="?", help=help_)
    _columns(parser)


def _plugins(parser: ArgumentParser) -> None:
    help_ = "a Python file that defines featurizers or scorers (repeatable)"
    parser.add_argument("--plugin", metavar="FILE.py", action="append", help=help_)


def _cache(parser: ArgumentParser) -> None:
    help_ = "default: AESFEAT_CACHE, or your user cache folder"
    parser.add_argument("--cache-dir", metavar="DIR", help=help_)


def _encoder(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("encoder").add_argument
    add("--encoder", metavar="NAME_OR_DIR", help="a Hugging Face encoder, or a folder with one")
    add("--device", help="auto (default), cpu, cuda, cuda:N or mps")
    add("--precision", help=f"the encoder's arithmetic: {', '.join(PRECISIONS)}")


def _machine(parser: ArgumentParser) -> None:
    _encoder(parser)
    add = parser.add_argument_group("machine").add_argument
    add("--jobs", metavar="N", help="local processes (default: the cores, up to 4)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _cache(parser)
    _plugins(parser)


def _features(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("features").add_argument
    help_ = "featurizers; +A or -B changes the defaults; file:PATH brings your columns"
    add("--features", metavar="A,B", help=help_)
    add("--preset", choices=["best", "paper"], help="the most accurate settings, or the paper's")
    add("--set", metavar="NAME.KEY=VALUE", action="append", help="such as lda.topics=100")
    add("--seed", metavar="N", help="default: 0")
    add("--keywords", metavar="FILE", help="an edited file from `aesfeat keywords`")
    add("--topic-ratings", metavar="FILE", help="an edited file from `aesfeat topics`")
    add("--background", metavar="PATH", action="append", help="more text for `ri`")
    add("--vectors", metavar="FILE", help="word2vec or GloVe vectors for `ri`")
    _machine(parser)


def _fitting(parser: ArgumentParser) -> None:
    _corpus(parser)
    _features(parser)
    add = parser.add_argument_group("model").add_argument
    saved = "; starter, or a saved model's folder" * parser.prog.endswith("score")
    add("--model", help=f"svr (default), pann or blend{saved}")
    add("--protocol", choices=["within-prompt", "cross-prompt"], help="default: the scorer's own")
    add("--tune", choices=METRICS, help="what svr tunes C for")
    add("--trainable-layers", metavar="N|all", help="fine-tune this much of pann's encoder")
    none = "; 0 saves the model untested" * parser.prog.endswith("train")
    help_ = f"folds of essays (default: 5), or groups of prompts to hold out{none}"
    add("--folds", metavar="N|FILE", help=help_)


def _adapt(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("placing scores on a new prompt's scale").add_argument
    add("--adapt", metavar="LEVEL", help="none (default), cohort or anchors:N")
    add("--anchors", metavar="FILE", help="a filled-in sheet from `aesfeat anchors`")


def _protocol(parser: ArgumentParser) -> None:
    _adapt(parser)
    parser.add_argument("--seeds", metavar="N", help="average this many runs")


def _results(parser: ArgumentParser) -> None:
    parser.add_argument("--overrides", metavar="FILE", help="a filled-in review.xlsx")
    parser.add_argument("--export", choices=["rsmtool"], help="also write predictions for rsmeval")


def _marks(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="FOLDER", help="starter, a saved model, or the folder of a run")
    add("--features", metavar="file:PATH", help="these essays' own columns")
    help_ = "the run that gave the marks (default: the one that --model names or lies in)"
    add("--run", metavar="FOLDER", help=help_)
    add("--overrides", metavar="FILE", help="a filled-in review.xlsx")
    _adapt(parser)
    _machine(parser)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**16 - 1}")
    return int(text)
