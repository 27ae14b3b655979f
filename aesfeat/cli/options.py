"""The options that several commands share. Nothing here may import a heavy library."""

from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aesfeat.support.workspace import PRECISIONS

METRICS = ["qwk", "s1", "s2", "s3", "pc"]
CORPUS_KEYWORDS = (
    *("id_col", "text_col", "prompt_col", "target", "second_rater", "groups", "scale", "prompts"),
    *("encoding", "delimiter", "sheet", "labels", "only_prompts", "split_col"),
)


class OneOrSeveral(Action):
    """A text, or a list where the flag is repeated. Unlike `append`, it replaces a default."""

    def __call__(self, parser: Any, args: Namespace, value: Any, flag: str | None = None) -> None:
        earlier = getattr(args, self.dest)
        setattr(args, self.dest, value if earlier is self.default else [*several(earlier), value])


def several(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def number_or_file(text: str) -> int | Path:
    return int(text) if text.isdecimal() else Path(text)


def seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**31):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)


def add_columns(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("columns (usual names are found without these)").add_argument
    add("--id-col", metavar="COLUMN", help="essay IDs")
    add("--text-col", metavar="COLUMN", help="the essays")
    add("--prompt-col", metavar="COLUMN", help="each essay's prompt: its name or its text")
    help_ = "the human ratings; repeat it for several traits, or give `all`"
    add("--target", metavar="COLUMN", action=OneOrSeveral, help=help_)
    add("--second-rater", metavar="COLUMN", help="an independent second rating")
    add("--groups", metavar="A,B", type=names, help="columns to report fairness by")
    help_ = (
        "the score scale, such as 1:6, 'out of 20', percent, A-F or 'worst<middle<best'; "
        "TRAIT=1:4 is one trait's (repeatable)"
    )
    add("--scale", metavar="MIN:MAX[:STEP]", action=OneOrSeveral, help=help_)
    add("--prompts", metavar="FILE", type=Path, help="prompt texts, source passages and scales")
    add("--encoding", help="the file's encoding, where it cannot be told")
    add("--delimiter", help="the file's separator, where it cannot be told")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add = parser.add_argument_group("corpus").add_argument
    add("--labels", metavar="FILE_OR_DIR", type=Path, help="ratings to join by essay ID")
    add("--only-prompts", metavar="A,B", type=names, help="keep only these prompts")
    add("--split-col", metavar="COLUMN", help="an official split: train, tune, test")


def add_corpus(parser: ArgumentParser) -> None:
    help_ = "a table of essays, a folder or zip of documents, or - for standard input"
    parser.add_argument("corpus", metavar="CORPUS", nargs="?", type=Path, help=help_)
    add_columns(parser)
    add_config(parser)


def add_fitting(parser: ArgumentParser) -> None:
    add_corpus(parser)
    add_features(parser)
    add_machine(parser)


def add_results(parser: ArgumentParser, default: str) -> None:
    add_out(parser, default)
    add = parser.add_argument
    add("--overrides", metavar="FILE", type=Path, help="a filled-in review.xlsx")
    add("--export", choices=["rsmtool"], help="also write predictions for rsmeval")


def add_plugins(parser: ArgumentParser) -> None:
    help_ = "a Python file that defines featurizers or scorers (repeatable)"
    parser.add_argument("--plugin", metavar="FILE.py", type=Path, action="append", help=help_)


def add_cache(parser: ArgumentParser) -> None:
    help_ = "default: AESFEAT_CACHE, or your user cache folder"
    parser.add_argument("--cache-dir", metavar="DIR", type=Path, help=help_)


def add_machine(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("machine").add_argument
    add("--jobs", metavar="N", type=int, help="local processes (default: the cores, up to 4)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--device", help="auto (default), cpu, cuda, cuda:N or mps")
    add("--precision", help=f"the encoder's arithmetic: {', '.join(PRECISIONS)}")
    add("--encoder", metavar="NAME_OR_DIR", help="a Hugging Face encoder, or a folder with one")
    add_cache(parser)
    add_plugins(parser)


def add_features(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("features").add_argument
    help_ = "featurizers; +A or -B changes the defaults; file:PATH brings your columns"
    add("--features", metavar="A,B", type=names, help=help_)
    add("--preset", choices=["best", "paper"], help="the most accurate settings, or the paper's")
    add("--set", metavar="NAME.KEY=VALUE", action="append", help="such as lda.topics=100")
    add("--seed", metavar="N", type=seed, help="default: 0")
    add("--keywords", metavar="FILE", type=Path, help="an edited file from `aesfeat keywords`")
    add("--topic-ratings", metavar="FILE", type=Path, help="an edited file from `aesfeat topics`")
    add("--background", metavar="PATH", type=Path, action="append", help="more text for `ri`")
    add("--vectors", metavar="FILE", type=Path, help="word2vec or GloVe vectors for `ri`")


def add_model(parser: ArgumentParser, *, saved: bool) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--model", help="svr (default), pann or blend" + (", or a saved model's folder" * saved))
    add("--protocol", choices=["within-prompt", "cross-prompt"], help="default: the scorer's own")
    add("--tune", choices=METRICS, help="what svr tunes C for")
    add("--trainable-layers", metavar="N|all", help="fine-tune this much of pann's encoder")


def add_adapt(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("placing scores on a new prompt's scale").add_argument
    add("--adapt", metavar="LEVEL", help="none (default), cohort or anchors:N")
    add("--anchors", metavar="FILE", type=Path, help="a filled-in sheet from `aesfeat anchors`")


def add_folds(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("evaluation").add_argument
    help_ = "folds of essays (default: 5), or groups of prompts to hold out"
    add("--folds", metavar="N|FILE", type=number_or_file, help=help_)
    add("--seeds", metavar="N", type=int, help="average this many runs")


def add_out(parser: ArgumentParser, default: str, what: str = "DIR") -> None:
    help_ = f"default: {default}"
    parser.add_argument("--out", metavar=what, type=Path, default=default, help=help_)


def add_config(parser: ArgumentParser) -> None:
    help_ = "options from a TOML file, or a run.json"
    parser.add_argument("--config", metavar="FILE", type=Path, help=help_)


def allow_run_options(parser: ArgumentParser) -> None:
    """Let a script pass the same run options to every command, also where they change nothing."""
    kinds: dict[str, Callable[[str], object]]
    kinds = {"--seed": seed, "--jobs": int, "--device": str, "--encoder": str, "--cache-dir": Path}
    for flag, kind in kinds.items():
        if flag not in parser._option_string_actions:
            parser.add_argument(flag, type=kind, help=SUPPRESS)
