"""Raters' elements, read from a table and laid over an essay's phrases."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aesfeat.corpora.formats.table import Table
from aesfeat.text.argument.elements import LEVELS, TYPES, WORTH, Element
from aesfeat.text.argument.phrases import Phrases

COLUMNS = {
    "id": ("essay_id", "id", "essay_id_comp"),
    "start": ("start", "discourse_start"),
    "end": ("end", "discourse_end"),
    "type": ("type", "discourse_type"),
    "effectiveness": ("effectiveness", "discourse_effectiveness"),
}
OTHER_NAMES = {"concluding statement": "conclusion", "unannotated": ""}


class Counts(NamedTuple):
    """What the raters said of each phrase's words."""

    types: np.ndarray
    """(phrases, 8): how many are of each of `TYPES`, and last of none."""
    opens: np.ndarray
    """(phrases,): whether most belong to another element than most of the phrase before."""
    levels: np.ndarray
    """(phrases, 3)."""


def read_labels(table: Table, texts: Mapping[str, str]) -> dict[str, list[Element]]:
    """By essay ID. `texts` are as the file has them, since the offsets count in those."""
    names = {}
    for role, usual in COLUMNS.items():
        if not (name := table.find(usual)):
            raise table.lacks(f"a column {usual[0]!r}")
        names[role] = name
    offsets = zip(table.numbers(names["start"]), table.numbers(names["end"]), strict=True)
    cells = (table.cells_of(names[role]) for role in ("id", "type", "effectiveness"))
    found: dict[str, list[Element]] = {}
    for row, ((start, end), essay, kind, level) in enumerate(zip(offsets, *cells, strict=True)):
        kind, level = OTHER_NAMES.get(kind.lower(), kind.lower()), level.lower()
        if not kind:
            continue
        if essay not in texts:
            raise table.bad_cell(row, names["id"], "is no essay's ID. Correct it.")
        for role, value, known in (("type", kind, TYPES), ("effectiveness", level, LEVELS)):
            if value not in known:
                raise table.bad_cell(row, names[role], f"must be one of {', '.join(known)}.")
        if start is None or end is None or not 0 <= start < end <= len(texts[essay]):
            size = f"the essay's {len(texts[essay]):,} characters"
            raise table.bad_cell(row, names["end"], f"must lie after its start, and within {size}.")
        element = Element(kind, int(start), int(end), WORTH[LEVELS.index(level)])
        found.setdefault(essay, []).append(element)
    return found


def owners(text: str, elements: Sequence[Element]) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each word, and the number of the element that holds it, or -1."""
    middles = np.array([sum(word.span()) // 2 for word in re.finditer(r"\S+", text)], int)
    owner = np.full(len(middles), -1)
    for number, element in enumerate(elements):
        owner[(element.start <= middles) & (middles < element.end)] = number
    return middles, owner


def counts_of(text: str, elements: Sequence[Element], phrases: Phrases) -> Counts:
    middles, owner = owners(text, elements)
    phrase = np.searchsorted(phrases.spans[:, 0], middles, "right") - 1
    is_read = (phrase >= 0) & (middles < phrases.spans[-1, 1])
    held = np.zeros((len(phrases), len(elements) + 1), np.float32)
    np.add.at(held, (phrase[is_read], owner[is_read]), 1)
    kinds = [*(TYPES.index(element.type) for element in elements), len(TYPES)]
    strengths = np.array([*(element.strength for element in elements), np.nan])
    types, levels = np.eye(len(TYPES) + 1)[kinds], strengths[:, None] == WORTH
    opens = np.diff(held.argmax(1), prepend=-1) != 0
    return Counts(*(part.astype(np.float32) for part in (held @ types, opens, held @ levels)))
