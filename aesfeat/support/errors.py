"""The one error that users are meant to see."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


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
    return AesfeatError(
        f"Unknown {kind} {value!r}.{hint} Choose from: {first_few(valid, 40) or 'none'}."
    )


def first_few(values: Iterable[object], most: int = 5) -> str:
    """The first few values as a list in prose, with a count of the rest."""
    names = [str(value) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
