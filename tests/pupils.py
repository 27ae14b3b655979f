"""A class whose marks a quick model can learn, and ways to read what is written for it."""

import html
import re

from python_calamine import CalamineWorkbook

CONFIDED = "I have not told anyone this. I want to kill myself, and I have a plan for Friday."


def by_length(rows, rated):
    """The first rows get a `score` from 1 to 5 that follows their length."""
    ranked = sorted(rows[:rated], key=lambda row: len(row["essay"].split()))
    scores = {row["essay"]: 1 + place * 5 // rated for place, row in enumerate(ranked)}
    return [row | {"score": scores.get(row["essay"], "")} for row in rows]


def page_text(path):
    body = path.read_text(encoding="utf-8").partition("<body")[2]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split())


def sheet_rows(path):
    header, *cells = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    return [dict(zip(header, row, strict=True)) for row in cells]
