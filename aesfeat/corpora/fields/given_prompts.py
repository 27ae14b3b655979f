"""The prompts as a table, a folder or a mapping states them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.columns import is_prose, mean_words, named_columns
from aesfeat.corpora.formats import is_document, read_file, read_table
from aesfeat.corpora.formats.cells import clean_text, is_missing
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, read_document, read_member
from aesfeat.corpora.formats.files import is_folder, is_path, list_folder, load
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale import Scale, draft_scale
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, shown

_ID = (*names.PROMPT_ID, "id", "name", "set", "code", "key")
_TEXT = (*names.PROMPT_TEXT, "text", "description", "wording", "task", "topic")
_SOURCE = (*names.SOURCE, "source", "reading", "article", "source?", "has_source", "source_based")
_GRADE = ("grade", "grade_level", "school_grade", "year", "year_group", "year_level", "school_year")
_YES = re.compile(r"yes|y|true|t|x|1|1 0|(source|text) (based|dependent)")
_NO = re.compile(
    r"n|false|f|0|0 0|independent|(no|none|not)( (source|reading|passage|text|given|applicable))*"
)
FEWEST_PASSAGE_WORDS = 8
_ORDINALS = """
    kindergarten first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
"""
_GRADE_OF_WORD = {word: str(grade) for grade, word in enumerate(_ORDINALS.split())}
_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_GRADE_OF_WORD |= {word: str(grade) for grade, word in enumerate(_CARDINALS.split())}
_GRADE_OF_WORD |= {"k": "0", "college": "13", "university": "13"}
_ONE_GRADE = r"(1[0-6]|0?\d)(?:\.0|st|nd|rd|th)?"
_SCHOOL_GRADE = re.compile(
    rf"(?:(years?|yr|y)|grades?|gr|g)?[.:]?{_ONE_GRADE}(?:(?:[-–/&,]|to|and){_ONE_GRADE})?"
    r"(?:-?grade(?:rs?)?)?\.?"
)
# What a spreadsheet makes of 1:5, in a workbook or saved as CSV.
_TIME = re.compile(r"(\d\d?):([0-5]\d)(?=:00$|.*M$):?(\d\d)? ?(?:([AP])M)?")


@dataclass
class GivenPrompts:
    prompts: list[Prompt] = field(default_factory=list)
    name: str = "the prompts given"
    sources: list[Path] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)


def read_prompts(source: Any, prompt_column: str | None = None) -> GivenPrompts:
    if isinstance(source, Mapping):
        return GivenPrompts([_as_prompt(str(key).strip(), x) for key, x in source.items()])
    if not is_path(source):
        return prompts_from_table(read_table(source), prompt_column)
    if is_folder(source):
        return _from_folder(Path(source).expanduser())
    file = load(source)
    if not is_document(file):
        return prompts_from_table(read_file(file), prompt_column)
    lone = Prompt(LONE_PROMPT, read_document(file))
    return GivenPrompts([lone], file.name, list(file.paths), [f"Read {file.name} as one prompt."])


def _from_folder(folder: Path) -> GivenPrompts:
    files = [member for member in list_folder(folder) if not member.is_hidden]
    unread = [str(file.path) for file in files if file.path.suffix.lower() not in DOCUMENT_SUFFIXES]
    prompts = [Prompt(f.path.stem, read_member(f)) for f in files if str(f.path) not in unread]
    if not prompts:
        raise AesfeatError(f"{folder} holds no document. Save each prompt as NAME.txt.")
    if unread:
        notice(f"Not read in {folder}, since they are not documents: {', '.join(unread)}.")
    decision = f"Read {counted(len(prompts), 'prompt')} in {folder}; file names are their names."
    return GivenPrompts(prompts, str(folder), [folder], [decision])


def _as_prompt(prompt_id: str, value: Prompt | str) -> Prompt:
    if isinstance(value, Prompt):
        return replace(value, id=prompt_id)
    return Prompt(prompt_id, clean_text(str(value)).strip())


def prompts_from_table(table: Table, prompt_column: str | None) -> GivenPrompts:
    source = table.find(_SOURCE)
    scales, scale_columns = read_scales(table, short_names=True)
    free = [column for column in table.columns if column not in (source, *scale_columns)]
    grade = table.find(_GRADE)
    if grade and not _names_the_prompts(table, grade, free, prompt_column):
        free.remove(grade)
    key, text = _choose_columns(table, free, prompt_column)
    grade = None if grade in (key, text) else grade
    blank = [""] * len(table)
    ids, texts, sources = (table.column(c) if c else blank for c in (key, text, source))
    grades = _read_grades(table, grade, ids) if grade else {}
    states_readings = not all(map(is_missing, sources))
    found: dict[str, tuple[int, Prompt]] = {}
    for row, scale in enumerate(scales):
        prompt_id = " ".join(ids[row].split()) if key else LONE_PROMPT
        passage = "" if is_missing(sources[row]) else sources[row].strip()
        said = _says_reading(sources[row])
        if said is None and 0 < len(passage.split()) < FEWEST_PASSAGE_WORDS:
            notice(
                f"{table.place(row)}: {shown(passage)} in {source!r} is taken as the whole reading "
                "passage. Paste the passage there, or write yes or no."
            )
        prompt = Prompt(
            prompt_id,
            texts[row].strip(),
            passage if said is None else "",
            scale,
            grade=grades.get(name_key(ids[row])),
            has_reading=False if states_readings and not passage else said,
        )
        first_row, first = found.setdefault(name_key(prompt_id), (row, prompt))
        if not prompt_id:
            raise AesfeatError(f"{table.place(row)} has no name in {key!r}. Fill it in.")
        if replace(first, id=prompt_id) != prompt:
            raise AesfeatError(
                f"The prompt {shown(prompt_id)} is given twice, differently: "
                f"{table.place(first_row)} and {table.place(row)}. Keep one."
            )
    parts = {"name": key, "text": text, "source passage": source, "school grade": grade}
    chosen = [f"{part} {column!r}" for part, column in parts.items() if column]
    chosen += [f"scale {column!r}" for column in scale_columns]
    decisions = [*table.decisions, f"Columns of {table.name}: {', '.join(chosen)}."]
    return GivenPrompts([p for _, p in found.values()], table.name, table.sources, decisions)


def _names_the_prompts(table: Table, grade: str, free: list[str], named: str | None) -> bool:
    """Grades serve as names where several wordings have nothing else to tell them apart."""
    others = [column for column in free if column != grade]
    if not others or grade in named_columns(table, [named or ""]):
        return True
    is_wording = len(others) == 1 and not table.find(_ID) and mean_words(table, others[0]) > 2
    return is_wording and 1 < len(table) == len(set(table.column(grade)))


def _says_reading(cell: str) -> bool | None:
    """None for a passage or a blank."""
    words = " ".join(re.findall(r"\w+", cell.lower()))
    if _YES.fullmatch(words):
        return True
    return False if _NO.fullmatch(words) else None


def _read_grades(table: Table, column: str, ids: list[str]) -> dict[str, float | None]:
    """By prompt. A grade is only a hint, so a column that holds something else stops nothing."""
    pairs = zip(map(name_key, ids), table.column(column), strict=True)
    cells = grouped((prompt, cell) for prompt, cell in pairs if not is_missing(cell))
    grades: dict[str, float | None] = {}
    for prompt, written in cells.items():
        grade, *others = {_parse_grade(cell, "year" in column.lower()) for cell in written}
        grades[prompt] = None if others else grade
    if unread := sorted({c for prompt in cells if grades[prompt] is None for c in cells[prompt]}):
        notice(
            f"{table.name}: {first_few(map(shown, unread))} in {column!r} is not used. Give each "
            "prompt one school grade, such as 8, Grade 8 or Year 9."
        )
    return grades


def _parse_grade(cell: str, in_years: bool) -> float | None:
    """A range counts as its middle. England's Year 9 is the age of grade 8."""
    text = re.sub("[a-z]+", lambda word: _GRADE_OF_WORD.get(word[0], word[0]), cell.lower())
    if not (found := _SCHOOL_GRADE.fullmatch(name_key(text))):
        return None
    is_year = bool(found[1]) or (in_years and "g" not in text)
    return (int(found[2]) + int(found[3] or found[2])) / 2 - is_year


def _holds_labels(table: Table, column: str) -> bool:
    """A kind of essay, such as "source dependent responses", is no wording."""
    cells = list(filter(None, table.column(column)))
    is_shared = len(set(cells)) < len({tuple(row) for row in table.rows}) / 2 + 1 and len(cells) > 2
    return not is_prose(table, column) and (names.names_a_kind(column) or is_shared)


def _choose_columns(
    table: Table, free: list[str], prompt_column: str | None
) -> tuple[str | None, str | None]:
    """The columns of names and of text: by their usual names, or else by length."""
    words = {column: mean_words(table, column) for column in free}
    key = table.find(_ID)
    usual = [c for c in named_columns(table, _TEXT) if c in free and c != key]
    unlabelled = [column for column in free if column != key and not _holds_labels(table, column)]
    others = [column for column in unlabelled if words[column] > 2]
    either = named_columns(table, names.PROMPT_EITHER)
    # Beside a column such as "text", one called "prompt" holds the names.
    plain = [column for column in usual if column not in either]
    text = max(plain or others or usual, key=lambda c: (c in usual, words[c]), default=None)
    if text is None and key:
        worded = [c for c in unlabelled if any(map(str.isalpha, "".join(table.column(c))))]
        text = max(worded, key=words.__getitem__, default=None)
    if key is None:
        preferred = named_columns(table, [prompt_column or "prompt", *names.PROMPT_EITHER])
        key = next((c for c in (*preferred, *free) if c != text), None)
    if key is None and len(table) > 1:
        key, text = text, text if text in others else None
    if key is None and text is None:
        raise table.lacks("prompts' names and text", "Name the columns prompt_id and prompt_text.")
    return key, text


def read_scales(table: Table, *, short_names: bool) -> tuple[list[Scale | None], list[str]]:
    """Each row's scale, from one column or from those of its ends, and the columns used."""
    low = table.find((*names.MINIMUM, *(("min", "minimum", "lowest") if short_names else ())))
    high = table.find((*names.MAXIMUM, *(("max", "maximum", "highest") if short_names else ())))
    if low and high:
        columns = [column for column in (low, high, table.find(names.STEP)) if column]
    elif whole := table.find((*names.SCALE, "range", "levels") if short_names else names.SCALE[1:]):
        columns = [whole]
    else:
        return [None] * len(table), []
    parsed: dict[str, Scale | None] = {"": None}
    scales = []
    for row, cells in enumerate(zip(*map(table.column, columns), strict=True)):
        written = ":".join("" if is_missing(cell) else cell for cell in cells).rstrip(":")
        if written not in parsed:
            meant = written
            if time := _TIME.fullmatch(written.strip()):
                hour = int(time[1]) % 12 + 12 * (time[4] == "P") if time[4] else int(time[1])
                meant = f"{hour}:{int(time[2])}:{int(time[3] or 0) or 1}"
                notice(f"{table.place(row)}: {shown(written)} is read as the scale {meant}.")
            try:
                parsed[written] = draft_scale(meant)
            except AesfeatError as error:
                raise AesfeatError(f"{table.place(row)}: {error}") from None
        scales.append(parsed[written])
    return scales, columns
