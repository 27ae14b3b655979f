"""When an attempt was handed in, as platforms write it in their users' languages."""

import re
import unicodedata

_MONTHS = (
    "jan ene gen oca", "feb fev sub", "mar mrt maa", "apr avr abr nis", "may mai mei mag maj",
    "jun juin giu haz", "jul juil lug tem", "aug aou ago agu", "sep set eyl", "oct okt out ott eki",
    "nov kas", "dec dez dic des ara",
)  # fmt: skip
"""How their names begin."""
_YEAR_FIRST = re.compile(r"(\d{4})[-./年년] ?(\d\d?)[-./月월] ?(\d\d?)(.*)")
_CLOCK = re.compile(r"(\d\d?) ?[:._h-]? ?(\d\d)(?:[:._-](\d\d))?(?!\d)")
_AFTERNOON = re.compile(r"(?<![a-z])p\.? ?m\b|下午|午後|오후")
_MORNING = re.compile(r"(?<![a-z])a\.? ?m\b|上午|午前|오전")


def moment(written: str) -> float | None:
    """A number that is higher for later times. None if it could be either, as with 3/2/2026."""
    letters = unicodedata.normalize("NFKD", written[:100].casefold())
    text = unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))
    if found := _YEAR_FIRST.match(text):
        year, month, day = map(int, found.groups()[:3])
    elif found := re.match(r"(\D*(\d\d?)\D+)(\d{4})(?!\d)(.*)", text):
        # The month comes after any weekday, such as mardi.
        months = list(filter(None, map(_month, re.findall("[a-z]+", found[1]))))
        if not months:
            return None
        year, month, day = int(found[3]), months[-1], int(found[2])
    else:
        return None
    clock = _CLOCK.search(time := found[4])
    hour, minute, second = map(int, clock.groups("0")) if clock else (0, 0, 0)
    if (is_late := _AFTERNOON.search(time)) or _MORNING.search(time):
        hour = hour % 12 + 12 * bool(is_late)
    return ((((year * 12 + month) * 31 + day) * 24 + hour) * 60 + minute) * 60 + second


def _month(word: str) -> int | None:
    return next(
        (n for n, own in enumerate(_MONTHS, 1) if word.startswith(tuple(own.split()))), None
    )
