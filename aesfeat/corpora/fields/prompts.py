"""The prompts as the files state them, and which of them each essay answers."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.columns import is_prose, mean_words, named_columns
from aesfeat.corpora.formats import is_document, read_file, read_table
from aesfeat.corpora.formats.cells import as_number_cell, clean_text, is_missing
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, read_document, read_member
from aesfeat.corpora.formats.files import is_folder, is_path, list_folder, load
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import name_key, words_of
from aesfeat.corpora.scale import Scale, draft_scale
from aesfeat.support.messages import (
    AesfeatError,
    counted,
    first_few,
    notice,
    option,
    shown,
    unknown,
)

LONGEST_NAME = 60
FEWEST_WORDS_OF_TEXT = 4
WORDS_IN_MADE_NAME = 4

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
    scales, scale_columns = _read_scales(table, short_names=True)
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


def _read_scales(table: Table, *, short_names: bool) -> tuple[list[Scale | None], list[str]]:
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


def _spelling_key(name: str) -> str:
    """A prompt's name without case, spaces, a full stop, or a spreadsheet's ".0"."""
    return re.sub(r"^(\d+)\.0$", r"\1", name_key(name).removesuffix("."))


def _pair_up(asked: Collection[str], known: Collection[str]) -> dict[str, str]:
    """The known name for each of those asked. A spreadsheet may have made 1 of 01, on any side."""
    by_key = {_spelling_key(name): name for name in known}
    keys = set(map(_spelling_key, asked))
    counts = Counter(map(as_number_cell, [*by_key, *keys]))
    spare = {as_number_cell(key): name for key, name in by_key.items() if key not in keys}
    by_key |= {
        key: spare[n] for key in keys if (n := as_number_cell(key)) in spare and counts[n] == 2
    }
    return {name: by_key[_spelling_key(name)] for name in asked if _spelling_key(name) in by_key}


def name_prompts(
    table: Table, column: str | None, given: GivenPrompts, remembered: Mapping[str, Prompt]
) -> list[str]:
    """Each row's prompt ID. The names of remembered and of given prompts are kept."""
    if column is None:
        return [_lone_name(table, given, remembered)] * len(table)
    cells = table.column(column)
    spellings: dict[str, Counter[str]] = {}
    for cell, count in Counter(cells).items():
        spellings.setdefault(_spelling_key(cell), Counter())[" ".join(cell.split())] += count
    if "" in spellings:
        _allow_blank_prompts(table, column, list(spellings))
    stated = [prompt.id for prompt in given.prompts]
    by_name = {_spelling_key(name): name for name in (*stated, *remembered)}
    by_name |= _pair_up(spellings, stated) | _pair_up(spellings, remembered)
    by_text = {_spelling_key(p.text): p.id for p in (*given.prompts, *remembered.values())}
    ids = {}
    for key, seen in spellings.items():
        if key:
            usual = seen.most_common(1)[0][0]
            name = by_name.get(key) or by_text.get(key) or _short_name(usual)
            ids[key] = by_name.get(_spelling_key(name), name)
            if len(seen) > 1:
                table.decisions.append(f"Read as one prompt: {first_few(map(shown, seen))}.")
    ids[""] = next(iter(ids.values()), LONE_PROMPT)
    of_cell = {cell: ids[_spelling_key(cell)] for cell in set(cells)}
    return [of_cell[cell] for cell in cells]


def _lone_name(table: Table, given: GivenPrompts, remembered: Mapping[str, Prompt]) -> str:
    if len(given.prompts) > 1:
        raise AesfeatError(
            f"{given.name} has {len(given.prompts):,} prompts, but {table.name} does not say which "
            "one each essay answers. Give one prompt.",
            f"Or name the column that says it with {option('prompt_col')}.",
        )
    stated = given.prompts[0] if given.prompts else Prompt(LONE_PROMPT)
    for name, prompt in remembered.items():
        same_text = stated.text and name_key(stated.text) == name_key(prompt.text)
        same_name = stated.id != LONE_PROMPT and _spelling_key(stated.id) == _spelling_key(name)
        if same_text or same_name:
            return name
    if len(remembered) == 1 and stated.id == LONE_PROMPT:
        return next(iter(remembered))
    return stated.id


def _allow_blank_prompts(table: Table, column: str, keys: Sequence[str]) -> None:
    blank = [row for row, cell in enumerate(table.column(column)) if not cell.strip()]
    if len(keys) > 2:
        raise AesfeatError(
            f"{table.place(blank[0])} has no prompt in the column {column!r} "
            f"({counted(len(blank), 'row')} in all). Fill it in.",
            f"Or use another {option('prompt_col')}.",
        )
    if len(keys) == 2:
        notice(f"{table.name}: the only prompt is assumed for {counted(len(blank), 'essay')}.")


def _short_name(name: str) -> str:
    """A name for a prompt that is given by its full text; it depends on that text alone."""
    if len(name) <= LONGEST_NAME:
        return name
    words = re.findall(r"\w{1,15}", name.casefold())[:WORDS_IN_MADE_NAME]
    return "-".join([*words, hashlib.sha256(name_key(name).encode()).hexdigest()[:6]])


def keep_prompts(
    table: Table, wanted: Sequence[str], ids: Sequence[str], prompt_ids: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Keep the rows of the prompts that are wanted. Gives their IDs and prompts."""
    asked = [_short_name(" ".join(name.split())) for name in names.listed(wanted)]
    found = _pair_up(asked, dict.fromkeys(prompt_ids))
    if absent := [name for name in asked if name not in found]:
        raise unknown("prompt", absent[0], dict.fromkeys(prompt_ids))
    chosen = set(found.values())
    kept = [row for row, prompt in enumerate(prompt_ids) if prompt in chosen]
    left_out = counted(len(table) - len(kept), "essay")
    table.decisions.append(f"Left out, since their prompts were not chosen: {left_out}.")
    table.keep_rows(kept)
    return [ids[row] for row in kept], [prompt_ids[row] for row in kept]


def describe_prompts(
    table: Table, prompt_ids: Sequence[str], given: GivenPrompts, remembered: Mapping[str, Prompt]
) -> tuple[dict[str, Prompt], dict[str, Scale | None]]:
    """The prompts as the files or else a saved model state them, and that model's scales."""
    name_column, text_column = table.roles["prompt"], table.roles["prompt text"]
    texts = _one_for_each(table, prompt_ids, text_column)
    wordy = None if names.names_a_kind(name_column or "") else name_column
    wordy_names = _one_for_each(table, prompt_ids, wordy, quiet=True)
    sources = _one_for_each(table, prompt_ids, table.find(names.SOURCE))
    scales = dict(zip(prompt_ids, _read_scales(table, short_names=False)[0], strict=True))
    used, by_id = list(dict.fromkeys(prompt_ids)), {prompt.id: prompt for prompt in given.prompts}
    stated = {name: by_id[own] for name, own in _pair_up(used, by_id).items()}
    if len(by_id) == len(used) == 1 and (name_column is None or LONE_PROMPT in by_id):
        stated = {used[0]: given.prompts[0]}
    prompts, saved_scales = {}, {}
    for name in used:
        own, saved = stated.get(name, Prompt(name)), remembered.get(name, Prompt(name))
        # A title is all the text that some corpora have, but a saved model may know the rest.
        in_corpus = texts.get(name, "") if text_column != name_column or not saved.text else ""
        text = _cleaned(own.text or in_corpus, saved.text)
        source = _cleaned(own.source or sources.get(name, ""), saved.source)
        pairs = (text, saved.text), (source, saved.source)
        if any(new and old and words_of(new) != words_of(old) for new, old in pairs):
            notice(f"The prompt {shown(name)} is worded unlike the model's, so it is a new prompt.")
            saved = Prompt(name, saved.text)
        wording = wordy_names.get(name, "")
        wording = wording if len(wording.split()) >= FEWEST_WORDS_OF_TEXT else ""
        text, source = text or saved.text or wording, source or saved.source
        own = replace(own, id=name, text=text, source=source, scale=own.scale or scales[name])
        prompts[name] = own.filled_from(saved)
        saved_scales[name] = saved.scale
    absent = [name for name in used if name not in stated]
    if by_id and absent == used:
        raise AesfeatError(
            f"{given.name} has the prompts {first_few(shown(p.id) for p in given.prompts)}, but "
            f"the essays answer {first_few(map(shown, used))}. Use the same names.",
            f"Or use another {option('prompt_col')}.",
        )
    if by_id and absent:
        listed = first_few(map(shown, absent))
        notice(f"{given.name} lacks {counted(len(absent), 'prompt')}: {listed}.")
    return prompts, saved_scales


def _cleaned(text: str, saved: str) -> str:
    """As an essay is. A saved model knows its assignment by the text that it was trained with."""
    return text if text.split() == saved.split() else clean_essay(text)


def _one_for_each(
    table: Table, prompt_ids: Sequence[str], column: str | None, *, quiet: bool = False
) -> dict[str, str]:
    """The value that each prompt's rows have in a column: the commonest, if they differ."""
    if column is None:
        return {}
    values: dict[str, str] = {}
    counts = Counter(zip(prompt_ids, table.column(column), strict=True))
    for (prompt, cell), _ in counts.most_common():
        if is_missing(cell):
            continue
        if name_key(values.setdefault(prompt, cell.strip())) != name_key(cell) and not quiet:
            notice(
                f"{table.name}: essays on the prompt {shown(prompt)} differ in {column!r}, so its "
                "commonest value is used.",
                f"If they answer different prompts, use {option('prompt_col')}.",
            )
    return values
