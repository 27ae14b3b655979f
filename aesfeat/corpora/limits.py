"""How much aesfeat will read. Each limit is far above real use."""

from aesfeat.support.messages import AesfeatError

ESSAY_CHARACTERS = 100_000
CELL_CHARACTERS = 2_000_000
"""Any one cell, such as a reading passage; it also bounds the search for a closing quote."""
LINE_CHARACTERS = 20_000_000
DOCUMENT_BYTES = 100_000_000
"""One essay's file, with its pictures."""
MARKUP_BYTES = 50_000_000
"""The unpacked text and markup of one Word or OpenDocument file."""
TEXT_BYTES = 2_000_000
"""One essay as plain text, or as HTML or RTF without its pictures."""
TAGS = 1_000_000
CHUNKS = 20
PDF_PAGES = 200
PDF_CHARACTERS = 150_000
"""An essay at its limit, with headers and line ends."""
PDF_MEMORY = 600_000_000
PDF_SECONDS = 8
ARCHIVE_BYTES = 2_000_000_000
"""What a zip file or a workbook unpacks to."""
ARCHIVE_FILES = 500_000
SHEET_CELLS = 50_000_000
"""The rectangle from A1 to the last used cell, once long gaps are closed."""
EMPTY_CELLS = 10_000_000
HEADER_ROWS = 40
COLUMNS = 100_000
SCALE_POINTS = 1_001


class PastLimit(AesfeatError):
    """Input that is larger than aesfeat reads."""


def check_limit(size: int, limit: int, what: str, unit: str, fix: str) -> None:
    if size > limit:
        raise PastLimit(f"{what} has {size:,} {unit}, and the limit is {limit:,}. {fix}")


def check_essay_length(characters: int, what: str) -> None:
    fix = "Check that it is one essay, then shorten it or leave it out."
    check_limit(characters, ESSAY_CHARACTERS, what, "characters", fix)


def check_document(size: int, limit: int, what: str, unit: str) -> None:
    check_limit(size, limit, what, unit, "Check that it is one essay.")
