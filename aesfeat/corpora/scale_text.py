"""What the text of a scale says: the ends of a range, or a list of levels."""

import re

from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.ladders import CEFR, direction
from aesfeat.corpora.names import name_key

STEPS = (1.0, 0.5, 0.25, 0.2, 0.1)
LONGEST_RANGE = 80
Range = tuple[float, float, float | None]
"""The least, the most and the step."""

_NUMBER = r"[-−]?\d*[.,]?\d+\.?"
_TO = r" ?(?:[-–—]|\.\.\.?|…|to|through) ?"
_PERCENT = r"(?:%|per ?cent(?:ages?)?)"
_POINTS = r"(?:points|pts\.?|marks)"
_STEP = (
    rf"(?:,? \(?(?:(?:by|(?:in |with )?steps?(?: of)?) (?P<step>{_NUMBER})|(?P<any>continuous)|"
    r"(?P<half>(?:in|with|by) hal(?:ves|f[ -](?:points|marks|steps))))\)?)?"
)
_FROM_TO = re.compile(
    rf"(?:from )?(?P<low>{_NUMBER}) ?%?{_TO}\+?(?P<high>{_NUMBER}) ?"
    rf"(?:(?P<percent>{_PERCENT})|{_POINTS}|scale)?{_STEP}"
)
_FROM_NOUGHT = re.compile(
    rf"(?:(?:(?:{_POINTS} )?out of |/ ?)(?P<high>{_NUMBER})(?: ?{_POINTS})?|"
    rf"(?P<most>{_NUMBER}) ?{_POINTS}|(?:100 ?)?{_PERCENT}){_STEP}"
)
_NO_STEP = ("continuous", "any", "0")

_GRADE = r"([a-gu])([-+*]?)"
_LETTERS = re.compile(rf"(?:from |(?:letter )?grades? )?{_GRADE}{_TO}{_GRADE}")
_CEFR_LEVELS = re.compile(rf"(?:from |cefr )?([abc][12]){_TO}([abc][12])")
_NUMBERED = re.compile(rf"(level|band|stage)s? ?(\d\d?){_TO}(?:\1 ?)?(\d\d?)")
_ARROW = re.compile(r"[-=]>|→")
_LAST_OF_LIST = re.compile(r"(?:^| )(?:and|or) ")


def ranges_of(text: str) -> list[Range]:
    """What a numeric scale may mean, the plainest first. "Out of 20" leaves the step open."""
    if len(text := " ".join(text.casefold().split())) > LONGEST_RANGE:
        return []
    if not (found := _FROM_TO.fullmatch(text) or _FROM_NOUGHT.fullmatch(text)):
        return _with_colons(text.replace(" (continuous)", ":continuous").split(":"))
    parts = found.groupdict()
    low = parse_number(parts.get("low") or "0")
    high = parse_number(parts["high"] or parts.get("most") or "100")
    if low is None or high is None:
        return []
    if parts["any"] or parts["half"] or parts["step"]:
        step = 0.5 if parts["half"] else parse_number(parts["step"] or "0")
        return [(low, high, step or None)]
    if "low" in parts and not parts["percent"]:
        return [(low, high, 1.0)]
    return [(low, high, step) for step in (*STEPS, None)]


def _with_colons(parts: list[str]) -> list[Range]:
    if len(parts) not in (2, 3):
        return []
    low, high = parse_number(parts[0]), parse_number(parts[1])
    if low is None or high is None:
        return []
    if len(parts) == 3 and name_key(parts[2]) in _NO_STEP:
        return [(low, high, None)]
    step = parse_number(parts[2]) if len(parts) == 3 else 1.0
    return [] if step is None else [(low, high, step)]


def ladders_between(text: str) -> list[list[str]]:
    """What A-F, A1 to C2 or Level 1-4 may mean, the plainest first, each from the worst up."""
    if len(text := " ".join(text.casefold().replace("−", "-").split())) > LONGEST_RANGE:
        return []
    if found := _NUMBERED.fullmatch(text):
        low, high = sorted(map(int, found.groups()[1:]))
        return [[f"{found[1].title()} {number}" for number in range(low, high + 1)]]
    if found := _CEFR_LEVELS.fullmatch(text):
        low, high = sorted(CEFR.index(end.upper()) for end in found.groups())
        return [list(CEFR[low : high + 1])]
    if found := _LETTERS.fullmatch(text):
        return _letter_grades(*sorted((found[1] + found[2], found[3] + found[4])))
    return []


def _letter_grades(best: str, worst: str) -> list[list[str]]:
    """A to F has no E in some countries, and plus and minus grades in some schools."""
    best, worst = best.upper(), worst.upper()
    letters = [letter for letter in "UGFEDCBA" if best[0] <= letter <= worst[0]]
    omitted = {"F": "E", "U": "GF"}.get(worst[0], "")
    choices = [[x for x in letters if x not in omitted or x == best[0]], letters]
    plain = [[*own, best] if best.endswith("*") else own for own in choices]
    shaded = [
        [x + shade for x in own for shade in (("-", "", "+") if x <= "E" else ("",))]
        for own in choices
    ]
    if best.endswith(("+", "-")):
        return [own[: own.index(best) + 1] for own in shaded if best in own]
    return plain if best.endswith("*") else [*plain, *(own[:-1] for own in shaded), *shaded]


def listed_levels(text: str) -> tuple[list[str], bool]:
    """The levels, and whether < or > says which is the best. Then they stand from the worst up."""
    if "<" in text:
        return _parted(text, "<"), True
    if (arrows := _ARROW.findall(text)) and text.count(">") <= len(arrows):
        return [level.strip() for level in _ARROW.split(text)], False
    if ">" in text and "," not in text:
        return _parted(text, ">")[::-1], True
    for separator in ("\n", ";", ",", "|", "/", " - "):
        if separator in text:
            *levels, last = _parted(text.rstrip(",;. "), separator)
            ending = [level for level in _LAST_OF_LIST.split(last) if level]
            # "Pass, Merit and Distinction", but not "Meets, Above and beyond".
            is_listed = ending and all(direction([*levels[:1], level]) for level in ending)
            return [*levels, *(ending if is_listed else [last])], False
    words = text.split()
    return words if all(len(word) <= 3 for word in words) and direction(words) else [text], False


def _parted(text: str, separator: str) -> list[str]:
    return [level.strip() for level in text.split(separator)]
