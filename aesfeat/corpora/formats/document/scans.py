"""An essay that is a photograph, with only a name or a title typed above it."""

import re

from aesfeat.corpora.formats.files import File

FEWEST_WORDS, LONGEST_HEADING, WORDS_OF_SENTENCE = 15, 50, 8
_PICTURE = re.compile(rb"<img\b|\\pict\b", re.IGNORECASE)
_IN_PACKAGE = re.compile(rb"<\w+:(?:blip|imagedata|image)\s")
_BODY = re.compile(r"word/document\d*\.xml|content\.xml")
_SENTENCE_END = re.compile(r"[a-z]{3}[.!](?:\s|$)")


def is_only_a_heading(text: str) -> bool:
    """A title may ask a question, but a heading has no sentence that states something."""
    if len(text.split(maxsplit=LONGEST_HEADING)) > LONGEST_HEADING:
        return False
    lines = (line for line in text.splitlines() if len(line.split()) >= WORDS_OF_SENTENCE)
    return len(text.split()) < FEWEST_WORDS or not any(map(_SENTENCE_END.search, lines))


def has_picture(file: File) -> bool:
    """In its body, and not in a page header. For a file that has been read, and is no PDF."""
    if not file.data.startswith(b"PK"):
        return bool(_PICTURE.search(file.data))
    parts = filter(_BODY.fullmatch, file.archive.namelist())
    return any(_IN_PACKAGE.search(file.archive.read(part)) for part in parts)
