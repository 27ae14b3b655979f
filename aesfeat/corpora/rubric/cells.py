"""What a cell of a rubric says: a level's heading, a weight, or a row's name."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from aesfeat.corpora.ladders import direction, is_level
from aesfeat.corpora.scale import PERCENT
from aesfeat.support.messages import AesfeatError

LONGEST_HEADING, MOST_HEADING_WORDS, LONGEST_CRITERION = 90, 5, 40
BULLETS = " \t☐□-•*·▪●◦#\uf0b7"
NUMBER = r"\d{1,4}(?:[.,]\d{1,9})?"
UNIT = r"(?:%|(?:points?|pts?|marks?)\b\.?)"
RANGE = (
    rf"(?:(?P<below>below |under |less than |< ?)(?P<bound>{NUMBER})|(?P<one>{NUMBER}) ?%?"
    rf"(?: ?(?:[-–—]|to) ?(?P<above>> ?)?(?P<other>{NUMBER})|"
    rf"(?P<up>\+| (?:or|and) (?:more|above|up))"
    rf"|(?P<down> (?:or|and) (?:less|fewer|below|under)))?) ?(?P<unit>{UNIT})?"
)
_POINTS = re.compile(rf"(?<![\w.]){RANGE}(?!\w)", re.IGNORECASE)
_LEVEL_WORD = re.compile(r"(?:a )?(?:score(?: of| point)?|level|band|grade|mark|rating)", re.I)
_EDGES = " \n-–—:=.,|/"
_OWN_POINTS = (
    re.compile(rf"(?P<head>\d[\d.,>to –-]{{0,20}}{UNIT})\s+(?P<rest>[A-Z].*)", re.S),
    re.compile(r"(?P<head>[^\n:]{0,40}\d[^\n:]{0,15}?)\s*(?:[:\n=]|\s[-–—]\s|$)(?P<rest>.*)", re.S),
    re.compile(r"(?P<head>[^\n()]{0,30}\(\d[^\n()]{0,20}\))(?P<rest>.*)", re.S),
    re.compile(r"(?P<rest>.*)(?P<head>\(\d[^\n()]{0,20}\)|\n\d[^\n]{0,20})\.?", re.S),
    re.compile(rf"(?P<rest>.*[.!?:–—-])\s+(?P<head>\d[\d.,to –-]{{0,20}}{UNIT})", re.S),
)
_WEIGHT = re.compile(
    rf"(?:(?:weight(?:ed|ing)?|worth|max(?:imum)?|up to)\b[ :.=]*)?(?:"
    rf"(?<![a-z])[x×*] ?(?P<times>{NUMBER})|(?P<times_>{NUMBER}) ?[x×]|"
    rf"(?P<double>(?:counts )?(?:double|twice)(?: weight(?:ed)?)?)"
    rf"|(?P<percent>{NUMBER}) ?(?:%|per ?cent)|(?:_* ?/ ?|out of )"
    rf"(?P<points_>{NUMBER})(?: ?{UNIT})?"
    rf"|(?P<points>{NUMBER}) ?{UNIT})(?: possible)?|weight(?:ing)?[ :=]*(?P<times__>{NUMBER})",
    re.IGNORECASE,
)


def fault(problem: str) -> AesfeatError:
    return AesfeatError(problem, option="rubric")


def number(written: str) -> float:
    return float(written.replace(",", "."))


class Heading(NamedTuple):
    """Of a level: "Excellent (4)", "18–20 points", "Score of 6" or "Good"."""

    text: str
    name: str
    is_numbered: bool = False
    low: float = 0
    high: float = 0
    has_unit: bool = False
    is_above: bool = False
    is_below: bool = False
    """These two leave out an end of the range."""


def heading_in(cell: str) -> Heading | None:
    if not 0 < len(text := " ".join(cell.split())) <= LONGEST_HEADING:
        return None
    # In "Level 4 (16–20)" the points are the fuller of the two numbers.
    found = max(_POINTS.finditer(text), key=lambda m: (len(m[0].strip()), m.start()), default=None)
    rest = f"{text[: found.start()]} {text[found.end() :]}" if found else text
    name = " ".join(re.sub(r"[(\[]\s*[)\]]|[:<>]", " ", rest).split())
    name = name.strip(_EDGES) if found else name.rstrip(".")
    name = name[1:-1] if re.fullmatch(r"\([^()]*\)", name) else name
    most = MOST_HEADING_WORDS * (2 if found and not found.start() else 1)
    if len(name.split()) > most or not (found or name.strip("_ ")):
        return None
    if not found:
        return Heading(text, name)
    name = "" if _LEVEL_WORD.fullmatch(name) else name
    ends = [number(found[end]) for end in ("bound", "one", "other") if found[end]]
    low = 0 if found["below"] or found["down"] else min(ends)
    # "70+" is a band of percentages, whose top is not 70.
    ends += [PERCENT] if found["up"] and PERCENT / 2 <= low < PERCENT else []
    has_unit, is_above, is_below = (bool(found[part]) for part in ("unit", "above", "below"))
    return Heading(text, name, True, low, max(ends), has_unit, is_above, is_below)


def are_levels(headings: Sequence[Heading | None]) -> bool:
    """Whether they run one way, by their numbers or their words. "2 errors" is no level."""
    found = [heading for heading in headings if heading]
    if len(found) < max(len(headings), 2):
        return False
    if direction([heading.name for heading in found]):
        return True
    lows, names = [h.low for h in found], [h.name for h in found if h.name]
    is_prose = any(name[0].islower() or name.endswith(".") for name in names)
    is_prose = is_prose or len(set(names)) < len(names) or any(h.text[-1] == "." for h in found)
    is_in_order = lows in (sorted(lows), sorted(lows, reverse=True))
    return all(heading.is_numbered for heading in found) and is_in_order and not is_prose


def own_points(cell: str) -> tuple[Heading, str] | None:
    """A descriptor that carries its points, as "5 pts: Clear" does, and "3-4 errors" does not."""
    for shape in _OWN_POINTS:
        if (found := shape.fullmatch(cell)) and (heading := heading_in(found["head"])):
            is_marked = heading.has_unit or "(" in heading.text or not heading.name
            is_a_name = is_level(heading.name) or (
                found["rest"] and re.fullmatch(r"[A-Z][^\d.]*", heading.name)
            )
            is_prose = heading.name and not (is_a_name and (is_marked or found["rest"]))
            if heading.is_numbered and not is_prose and (is_marked or len(heading.name) < 15):
                return heading, found["rest"].strip().lstrip(_EDGES)
    return None


class Weight(NamedTuple):
    kind: Literal["times", "percent", "points", "bare"]
    amount: float


def weight_in(cell: str) -> Weight | None:
    """If it is the whole of the cell: 40%, x2, 20 points or ___/20."""
    if len(cell) > LONGEST_HEADING or not (found := _WEIGHT.fullmatch(cell.strip(" ()[]"))):
        return None
    kind = str(found.lastgroup).rstrip("_")
    if kind == "double":
        return Weight("times", 2)
    return Weight(kind, number(found[str(found.lastgroup)]))  # type: ignore[arg-type]


def name_in(cell: str) -> tuple[str, Weight | None, str]:
    """A row's name, its weight, and what the cell says about it."""
    weight, cell = None, re.sub(r"(?:= ?)?__+", " ", cell)
    cell = re.sub(r" +(?=\n|$)", "", cell)
    for found in re.finditer(r"[(\[][^()\[\]]{1,30}[)\]]|(?<!\S)(?=([^\n]{1,30})$)", cell, re.M):
        written = found[1] or found[0]
        points = re.fullmatch(
            rf"\((?:0 ?[-–] ?(?=.*[a-z]))?({NUMBER}) ?(?:points?|pts)?\)", written
        )
        if weight := weight_in(f"{points[1]} points" if points else written):
            cell = cell[: found.start()] + cell[found.start() + len(written) :]
            break
    name, _, about = cell.strip(BULLETS + "\n").partition("\n")
    name = re.sub(r"^(?:\d{1,2}|[A-Ha-h])[.)]\s+", "", name)
    if len(name) > LONGEST_CRITERION and (cut := re.search(r":|\s[-–—]\s|\s(?=\()", name)):
        name, about = name[: cut.start()], f"{name[cut.end() :]}\n{about}"
    return " ".join(name.strip(BULLETS + ":–—,").split()), weight, about.strip()
