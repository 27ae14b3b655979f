"""The International Corpus of Learner English, whose files hold codes that no learner wrote."""

import re

from aesfeat.corpora.table import Table

_HEADING = re.compile(r"\s*<\s*ICLE[-_ ][^>\n]*>", re.IGNORECASE)
# These stand for quotations, references and illegible words that the compilers removed.
_MARKER = re.compile(r"[ \t]*<[R*?]>")


def clean_icle(table: Table) -> bool:
    """If a folder's table of IDs and essays is ICLE, takes the codes out and says so."""
    if sum(bool(_HEADING.match(text)) for _, text in table.rows) * 2 <= len(table):
        return False
    for row in table.rows:
        heading = _HEADING.match(row[1])
        row[1] = _MARKER.sub("", row[1][heading.end() if heading else 0 :]).strip()
    # The columns of metadata.csv, which fills them if it is there.
    table.columns[0] = "File name"
    for column in ("Native language", "Title"):
        table.add_column(column, [""] * len(table))
    table.decisions.append("Removed ICLE's first lines and its markers <R>, <*> and <?>.")
    return True
