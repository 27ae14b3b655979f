"""The text files that the detector is made of."""

from functools import cache
from importlib.resources import files


def lines_of(name: str) -> list[str]:
    """A file of this package, without its comments and empty lines."""
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def usual_forms() -> dict[str, tuple[str, ...]]:
    """For each way of writing a word or a few, the words that are read."""
    rows = (line.split(" = ") for line in lines_of("forms.txt"))
    return {way: tuple(form.split()) for form, ways in rows for way in ways.split(", ")}


def joined(words: list[str]) -> tuple[str, ...]:
    """With the forms that are written as several words, such as `my self`, put right."""
    forms = usual_forms()
    read: list[str] = []
    for word in words:
        read.append(word)
        for size in (2, 3):
            if len(read) >= size and (form := forms.get(" ".join(read[-size:]))):
                read[-size:] = form
    return tuple(read)
