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
    """With the forms that are written as two words, such as `my self`, put right."""
    forms = usual_forms()
    read: list[str] = []
    for word in words:
        if read and (form := forms.get(f"{read[-1]} {word}")):
            read[-1:] = form
        else:
            read.append(word)
    return tuple(read)
