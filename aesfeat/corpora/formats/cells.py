"""What one cell says: its text, its number or mark, or that it is empty."""

import datetime
import json
import math
import re
from decimal import Decimal

import numpy as np

MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil", "\\n")
) | {"-", "--", "–", "—", ".", "?", "missing", "unrated", "unscored"}
YES_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}

_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
_SIGNS = str.maketrans("−．，", "-.,")
_DIGITS = re.compile(r"([0-9]+)(?:[.,]([0-9]+))?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SURROGATE = re.compile("[\ud800-\udfff]")
LONGEST_MARK = 60
_OUT_OF = re.compile(r"([^/]{0,30}?)\s*(?:/|out of)\s*(\d+(?:[.,]\d+)?)", re.IGNORECASE)
_PERCENT = re.compile(r"([-+−\d.,]{1,20})\s?(?:[%％]|per ?cent)", re.IGNORECASE)
_NOT_RATED = re.compile(
    r"(not (yet )?|un)(graded|marked|rated|scored)( yet)?|(needs|requires) grading|'-+|"
    r"(bisher |noch )?nicht bewertet|pas encore évaluée?|sin calificar( aún)?",
    re.IGNORECASE,
)
_ABSENT = re.compile(
    r"abs(?:ent|\.)?|away|ill|sick|ex(?:c|cused|empt|empted)?\.?|inc(?:omplete)?|withdrawn|dns|"
    r"(?:not|did not) (?:submit(?:ted)?|hand(?:ed)? in|turn(?:ed)? in)|"
    r"no (?:submission|essay|work)|"
    r"needs marking|in progress|absente|ausente|abwesend|fehlt|krank|entschuldigt",
    re.IGNORECASE,
)


def is_missing(cell: str) -> bool:
    return len(cell) < 40 and cell.strip().casefold() in MISSING


def parse_number(cell: str) -> float | None:
    """The cell's finite number, with a decimal point or comma; None if it holds anything else."""
    # Spreadsheets mark a number that is stored as text with a leading apostrophe.
    plain = cell.strip().removeprefix("'").translate(_SIGNS)
    if not _NUMBER.fullmatch(plain):
        return None
    number = float(plain.replace(",", "."))
    return number if math.isfinite(number) else None


def split_mark(cell: str) -> tuple[str, float | None]:
    """The rating in a cell such as 3 / 6 or 85%, and what it is out of."""
    if len(text := cell.strip()) > LONGEST_MARK:
        return cell, None
    if found := _PERCENT.fullmatch(text.removeprefix("'")):
        return found[1], 100.0
    found = _OUT_OF.fullmatch(text)
    return (found[1], parse_number(found[2])) if found else (cell, None)


def parse_mark(cell: str) -> float | None:
    return parse_number(split_mark(cell)[0])


def is_unrated(cell: str) -> bool:
    mark = split_mark(cell)[0]
    return is_missing(mark) or bool(_NOT_RATED.fullmatch(mark.strip()))


def is_absence(cell: str) -> bool:
    """A teacher's word for why there is no mark. On some scales it is a level instead."""
    return bool(_ABSENT.fullmatch(cell.strip(" ()")))


def mark_out_of(cell: str, most: str) -> str:
    """A platform's mark with its maximum, as in 4 / 6. Without a mark, the maximum still shows."""
    if (top := parse_number(most)) is None or split_mark(cell)[1] is not None:
        return cell
    return f"{'' if is_unrated(cell) or is_absence(cell) else cell} / {top:g}"


def whole_id(cell: str) -> str:
    """A platform's number for a student, which a data frame may have written as 4101.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", cell.strip())


def as_number_cell(name: str) -> str:
    """What a spreadsheet makes of a name that looks like a number: 7 of 007, and 1.1 of 1.10."""
    if not (digits := _DIGITS.fullmatch(name)):
        return name
    whole, fraction = digits.groups("")
    return f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")


def guarded(cell: str) -> str:
    """The cell behind an apostrophe, if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell and guarded(cell[1:]) == cell else cell


def clean_text(text: str) -> str:
    """The text with one kind of line break, and U+FFFD for each half of a broken character."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def cell_text(value: object) -> str:
    """A typed value, from a workbook, JSON or a data frame, as a person would have typed it."""
    if isinstance(value, str):
        return clean_text(str(value))
    if value is None:
        return ""
    if isinstance(value, float | np.floating | Decimal):
        if math.isnan(value):
            return ""
        return str(int(value)) if abs(float(value)) < 1e16 and value == int(value) else str(value)
    if isinstance(value, bytes):
        return clean_text(value.decode("utf-8", "replace"))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, np.ndarray | tuple):
        return cell_text(value.tolist() if isinstance(value, np.ndarray) else list(value))
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return clean_text("\n\n".join(filter(None, map(str.strip, value))))
    if isinstance(value, list | dict):
        return clean_text(json.dumps(value, ensure_ascii=False, default=str))
    return clean_text(str(value))
