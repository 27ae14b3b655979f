"""Feedback as pages to print, a page for the teacher, and `feedback.jsonl`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from aesfeat.evaluation.feedback import Feedback
from aesfeat.evaluation.feedback.draft import Mark
from aesfeat.evaluation.feedback.steps import NEEDS
from aesfeat.outputs.render import page_name, render, write_page
from aesfeat.outputs.scores_file import level_name
from aesfeat.support.output_folders import Output

ALL, CLASS, LINES = "all.html", "class.html", "feedback.jsonl"
FEEDBACK = Output("feedback", ("essay-*.html", ALL, CLASS, LINES))
MOST_WORDS = 12


class Piece(NamedTuple):
    """A stretch of the essay over which the marks stay the same."""

    text: str
    word: Mark | None
    passage: Mark | None
    opens_passage: bool


def write_feedback(
    feedback: Sequence[Feedback], folder: str | Path, *, inputs: Iterable[Path] = ()
) -> Path:
    """Write a page for each essay, all of them in one, and the teacher's, whose path is returned.

    `inputs` are files that must not be replaced.
    """
    taken: set[str] = set()
    files = {one.id: page_name(one.id, taken) for one in feedback}
    shared = {"needs": NEEDS, "pieces": _pieces, "level_name": level_name}
    with FEEDBACK.writing(Path(folder), inputs) as staging:
        for name, shown in [*((files[one.id], [one]) for one in feedback), (ALL, feedback)]:
            write_page(render("feedback/essays.html", feedback=shown, **shared), staging / name)
        summary = {"by_need": _by_need(feedback), "words": _misspelt(feedback), "files": files}
        page = render("feedback/class.html", feedback=feedback, **summary, **shared)
        write_page(page, staging / CLASS)
        lines = (json.dumps(one.as_dict()) + "\n" for one in feedback)
        (staging / LINES).write_text("".join(lines), encoding="utf-8")
    return Path(folder) / CLASS


def _pieces(one: Feedback) -> Iterator[Piece]:
    words = [mark for mark in one.marks if not mark.is_on_a_sentence]
    passages = [mark for mark in one.marks if mark.is_on_a_sentence]
    edges = {0, len(one.text), *(at for mark in one.marks for at in (mark.start, mark.end))}
    for start, end in pairwise(sorted(edges)):
        word, passage = (
            next((mark for mark in marks if mark.start <= start < mark.end), None)
            for marks in (words, passages)
        )
        yield Piece(one.text[start:end], word, passage, bool(passage and passage.start == start))


def _by_need(feedback: Sequence[Feedback]) -> list[tuple[str, list[Feedback]]]:
    """Each kind of step and who has it, the commonest first."""
    found: dict[str, list[Feedback]] = {}
    for one in feedback:
        for step in one.steps:
            found.setdefault(step.kind, []).append(one)
    return sorted(found.items(), key=lambda need: -len(need[1]))


def _misspelt(feedback: Sequence[Feedback]) -> list[tuple[str, int]]:
    """The words that several students misspell, and how many do."""
    each = ({m.fix.lower() for m in one.marks if m.kind == "spelling"} for one in feedback)
    counts = Counter(word for words in each for word in sorted(words) if "/" not in word)
    return [(word, count) for word, count in counts.most_common(MOST_WORDS) if count > 1]
