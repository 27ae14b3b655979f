"""LaTeX tables that need no package and fit an article's page, however many or long the names."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PureWindowsPath

from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import ALL_RATINGS
from aesfeat.support.messages import counted, shorten

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # Braces keep these from joining a neighbour, or being read as an option of a row's end.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
# Lengths are in ems of the table's type, and a page is the narrowest of LaTeX's own.
PAGE = {"footnotesize": 38.8, "scriptsize": 42.2}
GAP, LEAST_FOR_NAMES, MOST_FOR_NAMES, LEAST_FOR_HEADINGS, LONGEST_WORD = 0.7, 11.0, 20.0, 7.0, 11.0
INDENT = "\N{EM SPACE}"
BOLD = "\N{WORD JOINER}"
"""Put before a cell's text, it sets its first line in bold."""
WIDTHS = {
    BOLD: 0.4,
    **dict.fromkeys(" .,:;'[]ijlI", 0.3),
    **dict.fromkeys("frst()", 0.4),
    **dict.fromkeys("0123456789acegovxyz", 0.5),
    **dict.fromkeys("bdhknpquS", 0.56),
    **dict.fromkeys("+-<&%#mwABCDEFGHJKLNOPQRTUVXYZ", 0.8),
}
WIDEST = 1.03
MOST_LINES = 34
LONGEST_NAME, LONGEST_IN_CAPTION = 80, 30

Lines = list[str]


def escaped(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"-(?=-)", "-{}", printable.translate(ESCAPES))


def table(header: Sequence[str], rows: Sequence[Sequence[str]], caption: str, label: str) -> str:
    """All is plain text. The first column names the rows, and other cells may have two lines.

    A wide table gets smaller type and no leading zeros. What still does not fit is continued.
    """
    size, names = "footnotesize", [header[0], *(row[0] for row in rows)]
    cells = [[*row[1:], *[""] * (len(header) - len(row))] for row in rows]
    columns, widths = _columns(header[1:], cells)
    if sum(widths) + min(max(map(_width, names)), MOST_FOR_NAMES) > PAGE[size]:
        bare = [[re.sub(r"\b0\.", ".", cell) for cell in row] for row in cells]
        size, (columns, widths) = "scriptsize", _columns(header[1:], bare)
    room = min(max(PAGE[size] - sum(widths), LEAST_FOR_NAMES), MOST_FOR_NAMES)
    first = [_wrapped(name, room, indent=INDENT) for name in names]
    room = PAGE[size] - max(_width(line) for name in first for line in name)

    parts, lengths = [], []
    for beside in _fitting(widths, room):
        top, *body = zip(first, *columns[beside], strict=True)
        heights, used = [max(map(len, row)) for row in body], max(map(len, top)) + 2
        for below in _fitting(heights, MOST_LINES - used):
            parts.append(_tabular(top, body[below]))
            lengths.append(used + sum(heights[below]))
    lines: Lines = []
    label = "tab:" + re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")
    closing = f"\\caption{{{_breakable(caption)}}}\n\\label{{{label}}}"
    for together in _fitting(lengths, MOST_LINES):
        lines += [
            r"\begin{table}",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{{GAP / 2}em}}",
            "\n\\par\\medskip\n".join(parts[together]),
            rf"\par\smallskip Table~\ref{{{label}}}, continued." if lines else closing,
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _columns(header: Sequence[str], rows: list[list[str]]) -> tuple[list[list[Lines]], list[float]]:
    """Each column's cells, the heading first, and its width."""
    room = max((PAGE["footnotesize"] - LEAST_FOR_NAMES) / len(header), LEAST_FOR_HEADINGS)
    columns = [
        [_wrapped(name, room), *(cell.split("\n") for cell in cells)]
        for name, *cells in zip(header, *rows, strict=True)
    ]
    return columns, [GAP + max(map(_width, chain(*column))) for column in columns]


def corpus_name(results: Results) -> str:
    """A run that was read from its folder has `scores.csv` for its source, so the record leads."""
    paths = [*results.record.get("inputs", ()), *results.corpus.sources, "the corpus"]
    return PureWindowsPath(paths[0]).name  # It reads either kind of slash.


def describe_corpus(results: Results, essays: int, prompts: int) -> str:
    target = results.record.get("corpus", {}).get("target")
    rated = f", rated for {shorten(target, LONGEST_IN_CAPTION)}" if target else ""
    name = shorten(corpus_name(results), LONGEST_IN_CAPTION)
    return f"{name} ({counted(essays, 'essay')}, {counted(prompts, 'prompt')}{rated})"


def describe_method(results: Results) -> str:
    """The scorer, the protocol and the folds."""
    record = results.record
    if not results.protocol:
        return "scores from a file, with unknown folds"
    scorer = shorten(record.get("plan", {}).get("model", "a scorer"), LONGEST_IN_CAPTION)
    rounds = len(record.get("tuning", {}).keys() - {ALL_RATINGS})
    folds = counted(rounds, "fold")
    if not rounds:
        folds = "a fixed split" if "tuning" in record else "a saved model"
    elif results.protocol == "cross-prompt":
        folds += " of whole prompts"
    seeds = f", mean of {record['seeds']} seeds" if record.get("seeds", 1) > 1 else ""
    return f"{scorer}, {results.protocol}, adapt {results.adapt}, {folds}{seeds}"


def _breakable(text: str) -> str:
    words = (_wrapped(word, LONGEST_WORD) for word in text.split())
    return _in_math(" ".join(r"\allowbreak{}".join(map(escaped, pieces)) for pieces in words))


def _width(text: str) -> float:
    return sum(WIDTHS.get(character, WIDEST) for character in text)


def _wrapped(name: str, room: float, indent: str = "") -> Lines:
    name = shorten(name, LONGEST_NAME)
    tries = (textwrap.wrap(name, n, subsequent_indent=indent) for n in range(len(name) + 2, 1, -1))
    return next(lines for lines in tries if max(map(_width, lines), default=0) <= room) or [""]


def _fitting(sizes: Sequence[float], room: float) -> Iterator[slice]:
    """Runs of neighbours that fit together."""
    start = 0
    for at in range(1, len(sizes)):
        if sum(sizes[start : at + 1]) > room:
            yield slice(start, at)
            start = at
    yield slice(start, None)


def _tabular(header: Sequence[Lines], rows: Sequence[Sequence[Lines]]) -> str:
    def line(cells: Sequence[Lines], anchor: str) -> str:
        set_out = []
        for at, cell in enumerate(cells):
            text = r"\\".join(_set(own, is_figure=at > 0 and anchor == "t") for own in cell)
            opening = rf"\begin{{tabular}}[{anchor}]{{@{{}}{'r' if at else 'l'}@{{}}}}"
            set_out.append(rf"{opening}{text}\end{{tabular}}" if cell[1:] else text)
        return " & ".join(set_out) + r" \\"

    body = [line(header, "b"), r"\hline", *(line(row, "t") for row in rows)]
    opening = rf"\begin{{tabular}}{{@{{}}l{'r' * (len(header) - 1)}@{{}}}}"
    return "\n".join([opening, r"\hline", *body, r"\hline", r"\end{tabular}"])


def _set(line: str, *, is_figure: bool) -> str:
    text = escaped(line.lstrip().removeprefix(BOLD))
    if not is_figure:
        return rf"\quad {text}" if line.startswith(INDENT) else text
    return rf"\textbf{{\boldmath{_in_math(text)}}}" if line.startswith(BOLD) else _in_math(text)


def _in_math(text: str) -> str:
    number = r"(?<![\w.])(< )?[-+]?\d*\.\d{3}\b"
    return re.sub(number, r"$\g<0>$", re.sub(r"\\textless{} (?=0?\.001)", "< ", text))
