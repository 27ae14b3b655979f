"""The parts of a handed-in text that are not the student's essay."""

from dataclasses import dataclass

PART_NAMES = {"heading": "Heading", "sheet": "The teacher’s sheet", "sources": "List of sources"}


@dataclass(frozen=True, slots=True)
class Part:
    """As offsets into the text as written."""

    start: int
    stop: int
    kind: str
