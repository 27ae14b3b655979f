"""Folds for cross-validation, as plain data: drawn from a seed, or read from a file."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.formats import read_table
from aesfeat.corpora.formats.cells import is_missing, parse_number
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.support.messages import AesfeatError, counted, first_few, option, shown

_FOLD_HEADING = re.compile(r"\s*fold\s*(\w+)\s*:\s*", re.IGNORECASE)


def draw_folds(corpus: Corpus, count: int, seed: int) -> dict[str, int]:
    """A fold from 0 to `count` - 1 for each rated essay that is not empty.

    Within a prompt, folds are equal in size and in their spread of ratings, as far as keeping
    copies of one text together allows. They depend neither on other prompts nor on row order.
    """
    if count < 2:
        raise _too_few(f"Cross-validation needs at least 2 folds, not {count}.")
    rated = corpus.rated()
    folds: dict[str, int] = {}
    for prompt, part in rated.by_prompt().items():
        folds |= _deal(part.essays, count, f"{seed}\n{prompt}")
    return {essay.id: folds[essay.id] for essay in rated}


def _too_few(message: str) -> AesfeatError:
    return AesfeatError(message, f"Raise {option('folds')}.", option="folds")


def _lot(seed: object, name: object) -> bytes:
    """A seeded random draw that is the same on every machine and library version."""
    return hashlib.sha256(f"{seed}\n{name}".encode(errors="replace")).digest()


def _deal(essays: Iterable[Essay], count: int, seed: str) -> dict[str, int]:
    copies = grouped((_lot(seed, " ".join(e.text.casefold().split())), e) for e in essays)

    def dealing_order(lot: bytes) -> tuple[int, float, bytes]:
        # Large sets of copies go first, so that single essays can even the folds out.
        return -len(copies[lot]), min(essay.human or 0.0 for essay in copies[lot]), lot

    sizes = [0] * count
    turns = sorted(range(count), key=lambda fold: _lot(seed, fold))
    folds: dict[str, int] = {}
    for lot in sorted(copies, key=dealing_order):
        fold = min(turns, key=sizes.__getitem__)
        sizes[fold] += len(copies[lot])
        folds |= {essay.id: fold for essay in copies[lot]}
    return folds


def group_prompts(prompt_ids: Iterable[str], count: int, seed: int) -> list[list[str]]:
    """The prompts in at most `count` groups of nearly equal size, to be held out in turn."""
    if count < 1:
        raise _too_few(f"Prompts cannot be held out in {count} groups.")
    prompts = list(dict.fromkeys(prompt_ids))
    shuffled = sorted(prompts, key=lambda prompt: _lot(seed, prompt))
    group_of = {prompt: turn % count for turn, prompt in enumerate(shuffled)}
    return list(grouped((group_of[prompt], prompt) for prompt in prompts).values())


def read_folds(path: Any, corpus: Corpus) -> dict[str, int]:
    """Each rated essay's fold, numbered from 0 in the order of the file's fold names."""
    table = read_table(path)
    key, column = _fold_columns(table)
    written = [cell.strip() for cell in table.column(column)]
    found: dict[str, int] = {}
    for row, essay_row in enumerate(match_rows(table, key, corpus, range(len(table)))):
        if essay_row is None or is_missing(written[row]):
            continue
        essay_id = corpus.essays[essay_row].id
        first = found.setdefault(essay_id, row)
        if _fold_order(written[first]) != _fold_order(written[row]):
            raise AesfeatError(
                f"The essay {shown(essay_id)} is in two folds: {table.place(first)} and "
                f"{table.place(row)}. Keep one."
            )
    rated = corpus.rated().ids
    if absent := [shown(essay_id) for essay_id in rated if essay_id not in found]:
        raise AesfeatError(
            f"{table.name} gives no fold for {counted(len(absent), 'rated essay')}: "
            f"{first_few(absent)}. Add them.",
            f"Or give {option('folds')} a number to have folds drawn.",
        )
    of_essay = {essay_id: _fold_order(written[found[essay_id]]) for essay_id in rated}
    numbers = {fold: number for number, fold in enumerate(sorted(set(of_essay.values())))}
    if len(numbers) == 1:
        raise AesfeatError(f"{table.name} puts every rated essay in one fold. Use at least 2.")
    return {essay_id: numbers[fold] for essay_id, fold in of_essay.items()}


def _fold_order(name: str) -> tuple[float, str]:
    """Sorts "2" before "10", and "fold2" before "fold10"."""
    number = parse_number(re.sub(r"(?i)^fold[\s_-]*", "", name))
    return (number, "") if number is not None else (float("inf"), name.casefold())


def _fold_columns(table: Table) -> tuple[str, str]:
    if len(table.columns) == 1 and _FOLD_HEADING.fullmatch(table.columns[0]):
        _unfold_headings(table)
    elif len(table.columns) == 2 and parse_number(table.columns[1]) is not None:
        table.name_columns(["id", "fold"])
    key, column = table.find((*names.ID, *names.WRITER_ID)), table.find(names.FOLD)
    if len(table.columns) == 2 and (key or column):
        other = next((name for name in table.columns if name not in (key, column)), None)
        key, column = key or other, column or other
    if key is None or column is None:
        fixes = "Rename them.", f"Or give {option('folds')} a number."
        raise table.lacks("the columns id and fold", *fixes)
    return key, column


def _unfold_headings(table: Table) -> None:
    """Turns "Fold 1:" lines, each followed by its IDs, into the columns id and fold."""
    table.name_columns(["id"])
    fold, folds = "", []
    for cell in table.column("id"):
        heading = _FOLD_HEADING.fullmatch(cell)
        fold = heading[1] if heading else fold
        folds.append("" if heading else fold)
    table.add_column("fold", folds)
