"""What the user is told: errors, notices, and how options and their own values are named."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from aesfeat.support.context import current

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_OUT_OF_REACH = "\0"


class AesfeatError(Exception):
    """A mistake that the user can fix. The message names the place and the fix.

    `option` is the option that would settle it, by its name in `Config`.
    """

    def __init__(self, message: str, *fixes: str, option: str | None = None) -> None:
        super().__init__(told(message, *fixes))
        self.option = option


class Question(AesfeatError):
    """What only the teacher can settle, by giving `option` one of the `choices`.

    As a mapping, they are each answer in words, and the option's value that it stands for.
    """

    def __init__(
        self, message: str, option: str = "", choices: list[str] | dict[str, str] | None = None
    ) -> None:
        super().__init__(message, option=option)
        self.choices = choices or []


def option(name: str, value: object = None) -> str:
    """An option as this user gives it: `text_col='essay'`, `--text-col essay`, or a label."""
    style = current().options
    if not isinstance(style, str):
        return style.get(name) or _OUT_OF_REACH + name.replace("_", " ")
    if style == "keywords":
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    written = str(value)
    written = f'"{written}"' if re.search(r"[\s<>|&;()]", written) else written
    return f"--{name.replace('_', '-')}" + f" {written}" * (value is not None)


def command(words: str) -> str:
    """Such as `aesfeat anchors`, for a user who has a terminal."""
    return _OUT_OF_REACH * (not isinstance(current().options, str)) + f"`aesfeat {words}`"


def told(message: str, *fixes: str) -> str:
    """The message, then each fix that needs no option or command which this user lacks."""
    within_reach = (fix for fix in fixes if fix and _OUT_OF_REACH not in fix)
    return harmless(" ".join([message.replace(_OUT_OF_REACH, ""), *within_reach]))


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


def notice(message: str, *fixes: str) -> None:
    """Tell the user, once in a run, of something that was decided, skipped or repaired for them."""
    context = current()
    if (message := told(message, *fixes)) not in context.notices:
        context.notices.append(message)
        if context.on_notice:
            context.on_notice(message)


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
