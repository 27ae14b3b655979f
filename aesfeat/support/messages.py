"""What the user is told: errors, notices, and how their own names and values are quoted."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

LOGGER = logging.getLogger("aesfeat")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_muted: ContextVar[bool] = ContextVar("muted", default=False)


class AesfeatError(Exception):
    """A mistake that the user can fix. The message names the place and the fix."""

    def __str__(self) -> str:
        return harmless(super().__str__())


def harmless(text: object) -> str:
    """Without what a terminal would obey, such as escape codes and changes of direction."""
    return _CONTROLS.sub(" ", str(text))


def unknown(kind: str, value: str, choices: Iterable[str]) -> AesfeatError:
    """An error that gives the bad value, the likely fix and the valid choices."""
    valid = list(choices)
    close = get_close_matches(value, valid, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = first_few(valid, 40) or "none"
    return AesfeatError(f"Unknown {kind} {value!r}.{hint} Choose from: {listed}.")


def check_format(owner: object, found: int, newest: int) -> None:
    if found > newest:
        raise AesfeatError(
            f"{owner} has format {found}, from a newer aesfeat; this one reads up to format "
            f"{newest}. Upgrade aesfeat."
        )


def notice(message: str) -> None:
    """Tell the user of something that was decided, skipped or repaired for them."""
    message, collected = harmless(message), _collected.get()
    if collected is not None:
        if message in collected:
            return
        collected.append(message)
    if not _muted.get():
        LOGGER.warning(message)


@contextmanager
def collect_notices(*, mute: bool = False) -> Iterator[list[str]]:
    """Gather the block's notices, each once. `mute` is for workers, whose caller repeats them."""
    outer = _collected.get()
    collected = outer if outer is not None and not mute else []
    tokens = _collected.set(collected), _muted.set(mute or _muted.get())
    try:
        yield collected
    finally:
        _collected.reset(tokens[0])
        _muted.reset(tokens[1])


def first_few(values: Iterable[object], most: int = 5) -> str:
    """The first few values as a list in prose, with a count of the rest."""
    names = [str(value) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def shown(cell: str, most: int = 60) -> str:
    """The cell in quotes for a message, cut short if it is long."""
    return repr(cell if len(cell) <= most else cell[:most] + "…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(text: object, most: int = 60) -> str:
    whole = str(text)
    return whole if len(whole) <= most else f"{whole[: most - 1].rstrip()}…"
