"""The columns that name each essay's writer, and IDs made of those names."""

import re
from collections import Counter
from collections.abc import Sequence

from aesfeat.corpora import names
from aesfeat.corpora.fields.ids import read_ids
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import name_key, unused_name
from aesfeat.support.messages import first_few, notice

LONGEST_NAME, MOST_ESSAYS_EACH = 80, 10
MOST_SHARED = 0.25
"""With more repeats than this, students wrote several essays each, and a name tells none apart."""
_MADE = "the students' names"
_PERSON = r"(?:student|pupil|learner|candidate|child)"
_ASKED = (
    r"(?:q?\d+ )?(?:please )?(?:(?:what is|what s|enter|type|write|give)(?: in)? )?"
    rf"(?:your |the )?(?:{_PERSON}(?: ?s)? )?"
)
_BOTH = r"(?:first|last|name|surname|forename|and| )+"
_WHOLE = re.compile(
    rf"{_ASKED}(?:full ?|first (?:name )?(?:and )?last )?name(?: of (?:the )?{_PERSON})?"
    rf"(?: here| please| {_BOTH})?|{_PERSON}s?|nom(?: complet| de l élève)?|nombre(?: completo)?|"
    r"naam|nome|élève|schüler(?: ?in)?|alumn[oa]|estudiante|leerling|vollständiger name|姓名|氏名"
)
_FIRST = re.compile(rf"{_ASKED}(?:(?:first|given) ?name|forename)s?|first")
_LAST = re.compile(rf"{_ASKED}(?:(?:last|family|second) ?name|surname)|last")


def identify(
    table: Table, id_col: str | None, text_col: str | None, *, is_known: bool
) -> list[str]:
    """The essays' IDs, which are their writers' names where there are no others.

    Otherwise the table gets the names. A public corpus, which `is_known`, has none.
    """
    if is_known or table.roles:
        return read_ids(table, id_col)
    writers = writer_names(table, [text_col])
    if not id_col and (named := ids_from_names(table, writers)):
        table.add_column(_MADE, named, role="ID")
        return named
    ids = read_ids(table, id_col)
    if MOST_ESSAYS_EACH * len(set(writers)) < len(table):
        return ids  # A column called Student may hold kinds of students.
    pairs = zip(ids, writers, strict=True)
    table.students = {i: name for i, name in pairs if name != i and any(map(str.isalpha, name))}
    return ids


def writer_names(table: Table, taken: Sequence[str | None] = ()) -> list[str]:
    """Each row's name, from one column or from two. All are blank if no column has names."""
    headers = {
        at: " ".join(re.findall(r"\w+", names.spaced(column)))
        for at, column in enumerate(table.columns)
        if column not in taken and len(column) <= LONGEST_NAME
    }

    def cells(pattern: re.Pattern[str], usual: Sequence[str] = ()) -> list[str]:
        keys = set(map(names.column_key, usual))
        for at, header in headers.items():
            if pattern.fullmatch(header) or names.column_key(table.columns[at]) in keys:
                own = [" ".join(cell.split()) for cell in table.cells_at(at)]
                if any(own) and max(map(len, own)) <= LONGEST_NAME:
                    return own
        return []

    whole = cells(_WHOLE)
    first, last = cells(_FIRST, names.FIRST_NAME), cells(_LAST, names.SURNAME)
    if not (first and last) and {"first", "last"} & {*headers.values()}:
        first = last = []  # Alone, such a column may hold anything.
    # Beside one part of a name, a column called Name may hold the other.
    if bool(first) != bool(last) and whole and not _holds(whole, first or last):
        first, last = first or whole, last or whole
    if first and last:
        return [" ".join(parts).strip() for parts in zip(first, last, strict=True)]
    return whole or first or last or [""] * len(table)


def _holds(whole: Sequence[str], part: Sequence[str]) -> bool:
    return 2 * sum(name_key(b) in name_key(a) for a, b in zip(whole, part, strict=True)) > len(
        whole
    )


def ids_from_names(table: Table, writers: Sequence[str]) -> list[str] | None:
    """The first bearer of a name keeps it, so that rows which are added later change no ID."""
    counts = Counter(name_key(name) for name in writers if any(map(str.isalpha, name)))
    repeats = counts.total() - len(counts)
    if 2 * counts.total() <= len(writers) or repeats > max(2, MOST_SHARED * len(writers)):
        return None
    ids, seen, taken = [], set(), set(writers)
    for name, position in zip(writers, table.positions, strict=True):
        own = name or f"{table.unit} {position}"
        ids.append(unused_name(own, taken) if name_key(own) in seen else own)
        seen.add(name_key(own))
        taken.add(ids[-1])
    if later := [own for own, name in zip(ids, writers, strict=True) if name and own != name]:
        notice(f"{table.name}: some essays share a name, so the later are {first_few(later, 30)}.")
    return ids
