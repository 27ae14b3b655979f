"""Pages from templates. Every value is escaped."""

import math
import re
import unicodedata
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any

from aesfeat.support import VERSION
from aesfeat.support.files import atomic_file
from aesfeat.support.messages import counted, shorten

LONGEST_NAME, LONGEST_DETAIL, MOST_BYTES = 60, 16, 140
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)
"""Windows keeps these names for devices."""


def render(template: str, /, **context: Any) -> str:
    """Fill a template. Those of the teacher's page are named as `desk/front.html`."""
    return _environment().get_template(template).render(context)


def write_page(page: str, path: Path) -> None:
    with atomic_file(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")


@cache
def _environment() -> Any:
    import jinja2

    from aesfeat.outputs import spans

    # Found by its folder, since the server may not be imported from here.
    desk = jinja2.PrefixLoader({"desk": jinja2.PackageLoader("aesfeat", "server/desk/templates")})
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader("aesfeat.outputs"), desk]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "decimal": decimal,
        "signed": signed,
        "percent": percent,
        "plain": plain,
        "thousands": "{:,}".format,
        "counted": counted,
        "shorten": shorten,
    }
    environment.globals |= {"version": VERSION, "spans": spans}
    return environment


def decimal(value: float | None, places: int = 3, sign: str = "") -> str:
    if value is None or not math.isfinite(value):
        return "undefined"
    return f"{value:{sign}z.{places}f}".replace("-", "−")


def signed(value: float | None, places: int = 3) -> str:
    return decimal(value, places, "+")


def percent(share: float | None, places: int = 1) -> str:
    return "undefined" if share is None else f"{share:.{places}%}"


def plain(value: float | None) -> str:
    """A score, with no more digits than it needs."""
    return "–" if value is None else f"{value:z.5g}".replace("-", "−")


def page_name(essay_id: str, taken: set[str]) -> str:
    """Safe and distinct even where case is ignored. The prefix keeps clear of reserved names."""
    return _free_name(f"essay-{_stem(essay_id, '_-', '_')}", taken)


def students_file(name: str, detail: str, taken: set[str]) -> str:
    """A page named by its student, with a `detail` that tells two of one name apart."""
    stem = " ".join(_stem(name, "_-,'’()", " ").split()).lstrip("-") or "Student"
    stem += f" ({_stem(detail[-LONGEST_DETAIL:], '_-', ' ').strip()})" if detail else ""
    return _free_name(f"{stem}_" if _RESERVED.fullmatch(stem) else stem, taken)


def _stem(text: str, signs: str, filler: str) -> str:
    """The letters and digits of any script and these `signs`, with `filler` for all others."""
    kept = (
        c if c in signs or unicodedata.category(c)[0] in "LMN" else "\0"
        for c in unicodedata.normalize("NFC", text[: 4 * LONGEST_NAME])
    )
    stem = re.sub("\0+", filler, "".join(kept))[:LONGEST_NAME]
    return stem.encode()[:MOST_BYTES].decode(errors="ignore")


def _free_name(stem: str, taken: set[str]) -> str:
    # No stem has a dot, so a numbered name is never another essay's own.
    names = chain([f"{stem}.html"], (f"{stem}.{number}.html" for number in count(len(taken) + 1)))
    name = next(name for name in names if name.upper().casefold() not in taken)
    taken.add(name.upper().casefold())
    return name
