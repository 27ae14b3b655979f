"""Levels in words or letters: the names that each goes by, and which is the better."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import combinations

from aesfeat.corpora.formats.cells import unguarded

CEFR = ("A1", "A2", "B1", "B2", "C1", "C2")
LONGEST_LEVEL = 200
CLEAR_GAP = 1.5
"""Rubrics differ on words of one tier or of neighbouring ones, such as fair and satisfactory."""

# From the worst up. Within a tier the words stand in their most usual order.
_TIERS = (
    "none, no evidence, missing, absent, ungraded, unclassified, ungenügend",
    "fail, failed, failing, unacceptable, inadequate, unsatisfactory, insufficient, deficient, "
    "ineffective, incorrect, incomplete, not yet, never, no, false, bad, worst, poor, weak, low, "
    "lowest, minimal, novice, beginner, beginning, entering, below, remediation, rarely, red, "
    "bottom, mangelhaft, insuffisant, insuficiente, suspenso, onvoldoende",
    "limited, emerging, emergent, needs, requires, elementary, basic, apprentice, marginal, "
    "borderline, developing, progressing, approaching, approaches, approached, nearing, towards, "
    "toward, partial, sometimes, almost there, fair, bronze, ausreichend",
    "pass, passed, passing, acceptable, adequate, sufficient, ok, okay, average, satisfactory, "
    "medium, mid, middle, moderate, intermediate, expanding, amber, yellow, silver, "
    "befriedigend, passable, suficiente, aprobado, voldoende",
    "meets, meet, meeting, met, at, expected, achieved, achieving, competent, capable, secure, "
    "sound, proficient, practitioner, effective, correct, complete, credit, good, often, usually, "
    "got it, bridging, yes, true, gut, bien, goed",
    "merit, accomplished, skilled, strong, high, great, above, reaching, gold, green, notable",
    "advanced, exceeds, exceed, exceeding, exceeded, extending, greater depth, mastery, mastered, "
    "expert, distinction, superior, always, excellent, excellence, exemplary, distinguished, "
    "outstanding, exceptional, highest, best, top, platinum, sobresaliente, excelente, uitstekend",
)
_RANKS = {
    word: tier + place / 100
    for tier, words in enumerate(_TIERS)
    for place, word in enumerate(words.split(", "))
}
_MIDDLE = 3
_FURTHER = {"very", "well", "far", "highly", "extremely", "significantly", "sehr", "très", "muy"}
_PARTLY = {"partially", "partly", "near", "nearly", "almost", "some", "somewhat", "minimally"}
_NEGATION = {"not", "no", "non", "doesn", "didn", "nicht"}
_UPPER, _LOWER = {"upper", "higher", "high", "plus"}, {"lower", "low", "pre", "minus"}
_FILLER = {"the", "expectation", "expectations", "standard", "standards", "grade", "level", "band"}
_VOCABULARY = {word for phrase in _RANKS for word in phrase.split()}.union(
    *(_FURTHER, _PARTLY, _NEGATION, _UPPER, _LOWER, _FILLER),
    ("does", "working", "improvement", "work", "stage", "star", "stars", "check", "tick"),
    ("quality", "proficiency", "ability", "achievement", "attainment", "performance", "score"),
)
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER_BESIDE = re.compile(
    r"^(?:level |band |stage |l)?(\d+)(?:\.0)?(?:$|(?: ?[-.:)=] ?| )(?=[^\W\d]|\())| \((\d+)\)$"
)
# These say how much, and more is not always better: "always late", "high risk".
_AMOUNTS = {"none", "never", "rarely", "sometimes", "often", "usually", "always", "minimal", "at"}
_AMOUNTS |= {"low", "lowest", "moderate", "medium", "high", "highest"}
_TROUBLE = re.compile(r"\b(risk|concern|priority|support|help|error|mistake|difficult|need\b)")

_INITIALS = ("f p", "u s", "u n s g e", "u n s o", "u p m d d*", "n f p c cr d hd")
_DASHES = str.maketrans("−–—’", "---'")
_SHADES = {"--": -0.4, "-": -0.3, "": 0.0, "+": 0.3, "++": 0.35, "*": 0.4, "**": 0.45}
_LETTER = re.compile(r"(?:grade)?([a-gu])(--?|\+\+?|\*\*?|)")
_CEFR = re.compile(r"(?:cefr|level)?(pre-?)?([abc][012])(?:\.([12]|ii?))?([-+]?)")
_NUMBERED = re.compile(r"(?:level|lvl|l|band|stage|niveau|nivel)(\d+)([-+]?)|(\d+)(?:stars?|★)")
_SIGNS = re.compile(r"(?:✓|✔|check|tick)?(?:(-+|minus)|(\++|plus|\*+|★+)|0|o|=|±|\+/?-|)")

# A level in brackets belongs to the scale only if a rating uses it.
LADDERS = (
    "(very low), low, medium, high, (very high)",
    "(very low), low, mid, high, (very high)",
    "(very low), low, middle, high, (very high)",
    "F, (E), D, C, B, A, (A*)",
    "F, (E), D-, D, D+, C-, C, C+, B-, B, B+, A-, A, (A+)",
    "U, (G), (F), E, D, C, B, A, (A*)",
    ", ".join(f"{x}.i, {x}.ii" for x in CEFR[:-1]) + ", (C2), (C2.i), (C2.ii), (C2+)",
    ", ".join(f"{x}.1, {x}.2" for x in CEFR[:-1]) + ", (C2), (C2.1), (C2.2)",
    "(A0), (pre-A1), " + ", ".join(f"({x}-), {x}, ({x}.i), ({x}.ii), ({x}+)" for x in CEFR),
    "fail, pass, (merit), (distinction)",
    "(very poor), poor, (fair), (average), (satisfactory), good, (very good), excellent",
    "(beginner), (elementary), intermediate, advanced",
    "below basic, basic, proficient, advanced",
    "no, yes",
    "false, true",
)
MOST_INFERRED_LEVELS = 40


def direction(levels: Sequence[str]) -> int | None:
    """1 if the levels are known to rise, -1 to fall, 0 if they do neither; None if unknown."""
    if len(levels) < 2 or (ranks := _ranks(levels)) is None:
        return None
    known = [rank for rank in ranks if rank is not None]
    gaps = [later - earlier for earlier, later in combinations(known, 2)]
    clear = [gap for gap in gaps if abs(gap) >= CLEAR_GAP]
    if clear:
        ways = {1 if gap > 0 else -1 for gap in clear}
        return ways.pop() if len(ways) == 1 else 0
    ways = {1 if gap > 0 else -1 for gap in gaps if abs(gap) > 0.25}
    return ways.pop() if len(ways) == 1 and None not in ranks else None


def is_level(name: str) -> bool:
    """Whether it is a letter grade, or has none but a level's usual words."""
    text = _plain(name)
    is_worded = _worded(text) is not None and set(_WORD.findall(text)) <= _VOCABULARY
    return is_worded or _letter(text) is not None


def usual_ladder(words: Collection[str]) -> list[str]:
    """The usual ladder that holds these words, or else they themselves where all are known."""
    keys = {spellings(word)[0] for word in words}
    best: list[str] = []
    covered: set[str] = set()
    for ladder in LADDERS:
        rungs = {rung.strip("()"): rung[0] != "(" for rung in ladder.split(", ")}
        levels = [x for x, is_needed in rungs.items() if is_needed or spellings(x)[0] in keys]
        found = keys & {spellings(level)[0] for level in levels}
        if len(found) > len(covered):
            best, covered = levels, found
    if covered != keys and len(keys) <= MOST_INFERRED_LEVELS:
        own = {spellings(w)[1] or spellings(w)[0]: w.strip().lstrip("'") for w in sorted(words)}
        best = _in_order(list(own.values())) or best
    return best


def _in_order(levels: Sequence[str]) -> list[str] | None:
    """The levels from the worst up, if they hold known words alone and no two rank the same."""
    ranks = [rank for rank in _ranks(levels) or () if rank is not None]
    words = {word for level in levels for word in _WORD.findall(_plain(level)) if len(word) > 3}
    if len(set(ranks)) < len(levels) or not words <= _VOCABULARY:
        return None
    ordered = [level for _, level in sorted(zip(ranks, levels, strict=True))]
    return ordered if direction(ordered) == 1 else None


def spellings(level: str) -> tuple[str, str, float | None]:
    """What a level goes by: all of "3 - Meets expectations", its "meets", and its 3."""
    text = _plain(level)
    found = _NUMBER_BESIDE.search(text)
    words = text.replace(found[0], " ", 1) if found else text
    bare = "".join(word for word in words.split() if word not in _FILLER).strip("()")
    return "".join(text.split()), bare, float(found[1] or found[2]) if found else None


def place_of(cell: str, levels: tuple[str, ...]) -> int | None:
    """Which of the levels the cell names, counted from 0."""
    whole, words, number = spellings(cell)
    keys = _level_keys(levels)
    return keys.get(whole, keys.get(words or number))


def numbers_in(levels: tuple[str, ...]) -> set[float]:
    """The numbers that the levels go by, such as the 3 of "3 - Meets"."""
    return {key for key in _level_keys(levels) if isinstance(key, float)}


@lru_cache(maxsize=64)
def _level_keys(levels: tuple[str, ...]) -> dict[str | float | None, int]:
    """Each level's place by its name, and by those parts of it that no other level has."""
    known = list(map(spellings, levels))
    parts = [
        (part, at) for at, own in enumerate(known) for part in own[1:] if part not in ("", None)
    ]
    counts = Counter(part for part, _ in parts)
    keys: dict[str | float | None, int] = {part: at for part, at in parts if counts[part] == 1}
    return keys | {own[0]: at for at, own in enumerate(known)}


def _plain(level: str) -> str:
    text = unicodedata.normalize("NFKC", unguarded(level[:LONGEST_LEVEL].strip()))
    return " ".join(text.casefold().translate(_DASHES).split())


def _ranks(levels: Sequence[str]) -> list[float | None] | None:
    """Symbols count only if every level is of their kind; words if half of the levels have one."""
    texts = list(map(_plain, levels))
    keys = ["".join(text.split()) for text in texts]
    kinds: tuple[Callable[[str], float | None], ...] = (_letter, _cefr, _numbered, _signs)
    for kind in kinds:
        ranks = list(map(kind, keys))
        if None not in ranks and (kind is not _letter or _are_grades(keys)):
            # Symbols have one order only, so every gap between them is clear.
            order = sorted({rank for rank in ranks if rank is not None})
            return [CLEAR_GAP * order.index(rank or 0.0) for rank in ranks]
    for ladder in map(str.split, _INITIALS):
        if {"p", "s"} & set(keys) and set(keys) <= set(ladder):
            return [CLEAR_GAP * ladder.index(key) for key in keys]
    ranks = list(map(_worded, texts))
    return ranks if len(ranks) - ranks.count(None) >= max(2, len(ranks) / 2) else None


def are_letter_grades(levels: Sequence[str]) -> bool:
    keys = ["".join(_plain(level).split()) for level in levels]
    return bool(keys) and None not in map(_letter, keys) and _are_grades(keys)


def _letter(key: str) -> float | None:
    found = _LETTER.fullmatch(key)
    return _SHADES[found[2]] - ord(found[1]) if found else None


def _are_grades(keys: Sequence[str]) -> bool:
    """B, D, E are rather the initials of Beginning, Developing and Extending."""
    letters = "".join(sorted({key.removeprefix("grade")[0] for key in keys} - {"u"}))
    return letters.startswith("a") or letters in "bcdefg" or letters in "bcdf"


def _cefr(key: str) -> float | None:
    if not (found := _CEFR.fullmatch(key)):
        return None
    half = {"1": 0.1, "i": 0.1, "2": 0.2, "ii": 0.2}.get(found[3], 0)
    return int(found[2], 16) + half + _SHADES[found[4]] - 0.5 * bool(found[1])


def _numbered(key: str) -> float | None:
    if not (found := _NUMBERED.fullmatch(key.removeprefix("below"))):
        return None
    return int(found[1] or found[3]) + _SHADES[found[2] or ""] - 0.5 * key.startswith("below")


def _signs(key: str) -> float | None:
    found = _SIGNS.fullmatch(key)
    return len(found[2] or "") - len(found[1] or "") if found else None


def _worded(text: str) -> float | None:
    """The first known word decides, as in "below average", and the words around it shift it."""
    if _TROUBLE.search(text):
        return None
    words = _WORD.findall(text)
    if words == ["no"]:
        return _RANKS["no"]
    phrases = [
        phrase
        for at, word in enumerate(words)
        for phrase in (" ".join(words[at : at + 2]), word)
        if phrase in _RANKS and phrase != "no"
    ]
    # "High" is a level by itself, and a shade in "high pass".
    if (head := next((p for p in phrases if p not in _UPPER | _LOWER), None)) is None:
        if not phrases:
            return None
        head = phrases[0]
    rank, others = _RANKS[head], set(words) - set(head.split())
    if head in _AMOUNTS and not others <= _VOCABULARY:
        return None
    if others & _NEGATION:
        return _RANKS["not yet"] if rank >= _MIDDLE else None
    if others & _PARTLY:
        return _RANKS["partial"] if rank >= _MIDDLE else rank + 0.5
    if others & _FURTHER:
        return rank + (0.7 if rank >= _MIDDLE else -0.7)
    is_upper = bool(others & _UPPER) or text.endswith(("+", "*"))
    is_lower = bool(others & _LOWER) or text.endswith("-")
    return rank + 0.4 * (is_upper - is_lower)
