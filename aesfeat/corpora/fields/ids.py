"""Essay IDs: reading them, and the one join by which another file's rows find their essays."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay
from aesfeat.corpora.fields.columns import is_prose, named_columns
from aesfeat.corpora.formats.cells import as_number_cell, unguarded
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, REFUSED_SUFFIXES
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import name_key, words_of
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, option, shown

Positions = list[int | None]
NUMBERED = "There is no ID column, so essays are numbered from 1 in their order."
LEAST_LIKENESS = 0.7
"""One changed word in seven leaves 0.77; two essays on one prompt have about 0.2."""
FEWEST_WORDS_OF_EXCERPT = 30
_MOVED = "Joined by their text, since their IDs are not their essays'"
_UNPROVEN = "Joined by their IDs, though their text was changed or left out"
_EXTENSION = re.compile(
    f"(?:{'|'.join(map(re.escape, (*DOCUMENT_SUFFIXES, *REFUSED_SUFFIXES)))})$", re.IGNORECASE
)


def read_ids(table: Table, column: str | None) -> list[str]:
    """The column's IDs, each present and different; without a column, 1, 2, 3 and so on."""
    if column is None:
        table.decisions.append(NUMBERED)
        return [str(number) for number in range(1, len(table) + 1)]
    ids = [cell.strip() for cell in table.column(column)]
    first_rows: dict[str, int] = {}
    fix = f"Or choose another column with {option('id_col')}."
    for row, essay_id in enumerate(ids):
        if not essay_id:
            blank = f"{table.place(row)} has no ID in the column {column!r}."
            own_fix = "Fill it in, or delete the row if it is not an essay."
            raise AesfeatError(blank, own_fix, fix, option="id_col")
        if (first := first_rows.setdefault(essay_id, row)) != row:
            second = table.place(row).removeprefix(f"{table.name}, ")
            twice = f"The ID {shown(essay_id)} is used twice: {table.place(first)} and {second}."
            raise AesfeatError(twice, "Give each essay its own ID.", fix, option="id_col")
    return ids


def merge_repeats(table: Table, id_column: str, essential: Iterable[str]) -> None:
    """Keep one row for each essay that is listed many times with the same essential cells."""
    cells = zip(*(table.column(column) for column in (id_column, *essential)), strict=True)
    first_rows = [rows[0] for rows in grouped((own, row) for row, own in enumerate(cells)).values()]
    if repeats := len(table) - len(first_rows):
        table.keep_rows(first_rows)
        table.decisions.append(
            f"Skipped {counted(repeats, 'row')} repeating an earlier essay's ID, text and score."
        )


def match_rows(sheet: Table, key: str, corpus: Corpus, needed: Collection[int]) -> Positions:
    """The position of each row's essay, by the ID in the column `key` and by the row's text.

    A `needed` row is refused if its ID names an essay, and it cannot be that one or one other.
    """
    written = [cell.strip() for cell in sheet.column(key)]
    found = _by_id(sheet, written, corpus)
    texts = _carried_texts(sheet, key, corpus)
    if texts and any(corpus.texts):
        # Either side may still have the markup that the other lost on being read.
        essays = [replace(essay, text=clean_essay(essay.text)) for essay in corpus]
        return _by_text(sheet, list(map(clean_essay, texts)), found, essays, needed)
    if texts or NUMBERED in corpus.decisions:
        notice(
            f"{sheet.name} is joined by ID alone, since no text can be compared. Check that it "
            "was made for these essays, and if they have no IDs, in this order."
        )
    stored = Counter(map(as_number_cell, corpus.ids))
    # One ID such as 007 or 1.10 shows that the sheet's IDs were not stored as numbers.
    if all(as_number_cell(cell) == cell for cell in written):
        for row in (row for row in needed if stored[written[row]] > 1):
            twins = first_few(shown(i) for i in corpus.ids if as_number_cell(i) == written[row])
            complaint = f"could be any of {twins}, if it was stored as a number"
            fix = "List each of them, formatted as text, or add the essays in a column named essay."
            raise sheet.bad_cell(row, key, f"{complaint}. {fix}")
    return found


def _by_id(sheet: Table, written: Sequence[str], corpus: Corpus) -> Positions:
    """An ID may gain an extension or its folder, change case, or be stored as a number.

    Such a spelling counts only when it fits one essay, which no other spelling names.
    """
    exact = {essay_id: position for position, essay_id in enumerate(corpus.ids)}
    written = [unguarded(cell) if unguarded(cell) in exact else cell for cell in written]
    column = sheet.find((*names.PROMPT_ID, *names.PROMPT_EITHER))
    known = {name_key(essay.prompt) for essay in corpus} - {LONE_PROMPT, ""}
    prompts = map(name_key, sheet.column(column) if column else [""] * len(sheet))
    asked = [(cell, p if p in known else "") for cell, p in zip(written, prompts, strict=True)]
    by_name = grouped((as_number_cell(_path(name)[-1]), at) for name, at in exact.items())
    found: dict[tuple[str, str], int] = {}
    home = next((_path(p.resolve().as_posix()) for p in corpus.sources[:1] if p.is_dir()), [])
    for cell, prompt in dict.fromkeys(asked):
        named = [exact[cell]] if cell in exact else by_name[as_number_cell(_path(cell)[-1])]
        fitting = [p for p in named if _may_name(cell, prompt, corpus.essays[p], home)]
        spelt_so = [p for p in fitting if _path(corpus.essays[p].id)[-1] == _path(cell)[-1]]
        if len(spelt_so or fitting) == 1:
            found[cell, prompt] = (spelt_so or fitting)[0]
    claims = Counter(position for _, position in {(cell, p) for (cell, _), p in found.items()})
    found = {pair: p for pair, p in found.items() if pair[0] in exact or claims[p] == 1}
    pairs = ((cell, corpus.essays[position].id) for (cell, _), position in found.items())
    if loose := [f"{a!r} as {b!r}" for a, b in pairs if not _is_ending(_path(a), _path(b))]:
        notice(f"{sheet.name} spells some IDs otherwise, so it is read with {first_few(loose)}.")
    return [found.get(pair) for pair in asked]


def _path(essay_id: str) -> list[str]:
    return re.split(r"[/\\]", _EXTENSION.sub("", essay_id).casefold())


def _is_ending(short: list[str], long: list[str]) -> bool:
    return short == long[len(long) - len(short) :]


def _may_name(written: str, prompt: str, essay: Essay, home: list[str]) -> bool:
    """Whether both sides state the same prompt and folders. `home` is the corpus's own folder."""
    *asked, name = _path(written)
    *folders, own_name = _path(essay.id)
    if not folders and essay.prompt != LONE_PROMPT:
        folders = [essay.prompt.casefold()]
    folders = folders or home
    # A spreadsheet makes 1.1 of 1.10, but never 1.10 of 1.1.
    is_longer = "." in as_number_cell(name) and name not in (own_name, as_number_cell(name))
    is_elsewhere = not (_is_ending(asked, folders) or _is_ending(folders, asked))
    return prompt in ("", name_key(essay.prompt)) and not (is_longer or is_elsewhere)


def _carried_texts(sheet: Table, key: str, corpus: Corpus) -> list[str] | None:
    """The sheet's copies of the essays. A column such as `content` may hold ratings instead."""
    is_ours = sheet.columns[:3] == ["id", "prompt", "essay"]
    worded = {text for text in corpus.texts if " " in text}
    for column in named_columns(sheet, [*filter(None, [sheet.roles.get("essay")]), *names.TEXT]):
        cells = sheet.column(column)
        has_essays = is_prose(sheet, column) or not worded.isdisjoint(cells)
        if column != key and (has_essays or (is_ours and column == "essay")):
            return cells
    return None


def _by_text(
    sheet: Table, texts: list[str], found: Positions, essays: list[Essay], needed: Collection[int]
) -> Positions:
    differing = [r for r, p in enumerate(found) if p is None or _differ(essays[p].text, texts[r])]
    taken = {found[row] for row in set(range(len(found))).difference(differing)}
    by_words = grouped((words_of(e.text), at) for at, e in enumerate(essays if differing else ()))
    fitting: dict[int, list[int]] = {}
    for row in differing:
        same = by_words[words_of(texts[row])]
        fitting[row] = [p for p in same if not _differ(essays[p].text, texts[row])] or same
    worded = [row for row, p in enumerate(found) if p is not None and words_of(texts[row])]
    strange = [r for r in worded if r in fitting and found[r] not in fitting[r]]
    moved = any(fitting[row] for row in strange)
    foreign = sum(not _alike(texts[row], [essays[found[row] or 0]]) for row in strange)
    # Once one ID has proved wrong, or most texts have, no ID counts unless its text bears it out.
    is_in_order = not moved and 2 * foreign <= len(worded)
    places: dict[str, list[str]] = {_MOVED: [], _UNPROVEN: []}
    checked = list(found)
    for row, same in fitting.items():
        named, text = found[row], texts[row]
        if named in same:
            continue
        if named is None:
            same = [p for p in same if p not in taken and words_of(text)]
        elif is_in_order and (not words_of(text) or _alike(text, [essays[named]])):
            same = [named]
        elif not same and row in needed:
            same = _alike(text, essays)
        checked[row] = same[0] if len(same) == 1 else None
        if checked[row] is not None:
            places[_UNPROVEN if checked[row] == named else _MOVED].append(sheet.place(row))
        elif named is not None and row in needed:
            fits = first_few(shown(essays[p].id) for p in same)
            raise AesfeatError(
                f"{sheet.place(row)}: the text is not that of the essay {shown(essays[named].id)}, "
                f"and fits {fits or 'no other'}. Give the essays that this sheet was made for, or "
                "correct the row's ID and text."
            )
    for sentence, rows in places.items():
        if rows:
            notice(f"{sentence}: {counted(len(rows), 'row')}, the first in {rows[0]}.")
    return checked


def _differ(first: str, second: str) -> bool:
    return first != second and first.split() != second.split()


def _alike(text: str, essays: Sequence[Essay]) -> list[int]:
    """The essays that share most of their words and pairs of words with an edited or cut text."""
    words = words_of(text).split()
    own = {*words, *pairwise(words)}
    alike = []
    for position, essay in enumerate(essays):
        others = words_of(essay.text).split()
        others = others[: len(words) * 6 // 5] if len(words) >= FEWEST_WORDS_OF_EXCERPT else others
        theirs = {*others, *pairwise(others)}
        if 2 * len(own & theirs) > LEAST_LIKENESS * (len(own) + len(theirs)):
            alike.append(position)
    return alike
