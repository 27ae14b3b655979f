"""Streaming background text, which may be far larger than the essays."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError
from aesfeat.text.content import is_content
from aesfeat.text.lexicon import lexeme

LONGEST_LINE = 1_000_000
# spaCy's tokenizer would take minutes here. What follows an apostrophe is never a content word.
_WORD = re.compile(r"(?<![\w'’])(?>[^\W\d_]+)(?!['’]t\b)|(?<=\W['’])[^\W\d_]+")


def background_lines(paths: Iterable[Path]) -> Iterator[list[str]]:
    """The content lemmas of each line of these text files, gzipped files and folders."""
    for path in paths:
        words = 0
        for file in _files(path):
            for line in _lines(file):
                lemmas = [lexeme(word)[2] for word in _WORD.findall(line)]
                words += len(lemmas)
                yield list(filter(is_content, lemmas))
        if not words:
            raise AesfeatError(f"The background {path} holds no words. Give it plain text.")


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    ]


def _lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    damaged = False
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for line in iter(partial(file.readline, LONGEST_LINE), ""):
                if "\0" in line:
                    raise AesfeatError(
                        f"The background file {path} is not plain text. Save it as UTF-8."
                    )
                damaged = damaged or "\ufffd" in line
                yield line
    except (OSError, EOFError, zlib.error) as error:
        raise AesfeatError(f"Cannot read the background file {path}: {error}.") from error
    if damaged:
        notice(f"The background file {path} is not all UTF-8; words were split at the bad bytes.")
