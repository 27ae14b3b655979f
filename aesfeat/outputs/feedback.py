"""Feedback as pages to print, a page for the teacher, and `feedback.jsonl`."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from aesfeat.outputs.concerns import Concern, quoted
from aesfeat.outputs.render import page_name, render, write_page
from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback.needs import NEEDS
from aesfeat.support.output_folders import Output

ALL, CLASS, LINES = "all.html", "class.html", "feedback.jsonl"
FEEDBACK = Output("feedback", ("essay-*.html", ALL, CLASS, LINES))
MOST_WORDS = 12


def write_feedback(
    feedback: Sequence[Feedback], folder: str | Path, *, inputs: Iterable[Path] = ()
) -> Path:
    """Write a page for each essay, all of them in one, and the teacher's, whose path is returned.

    `inputs` are files that must not be replaced.
    """
    taken: set[str] = set()
    files = {one.id: page_name(one.id, taken) for one in feedback}
    concerns = [
        Concern(one.id, one.heading, quoted(one.text, one.passages))
        for one in feedback
        if one.passages
    ]
    teachers_page = render(
        "class.html",
        feedback=sorted(feedback, key=lambda one: not one.passages),
        files=files,
        concerns=concerns,
        to_check=_to_check([one for one in feedback if not one.passages]),
        needs=NEEDS,
        by_need=_by_need(feedback),
        words=_misspelt(feedback),
    )
    with FEEDBACK.writing(Path(folder), inputs) as staging:
        for one in feedback:
            write_page(render("feedback.html", feedback=[one]), staging / files[one.id])
        write_page(render("feedback.html", feedback=feedback), staging / ALL)
        write_page(teachers_page, staging / CLASS)
        lines = (json.dumps(one.as_dict()) + "\n" for one in feedback)
        (staging / LINES).write_text("".join(lines), encoding="utf-8")
    return Path(folder) / CLASS


def _to_check(feedback: Sequence[Feedback]) -> dict[str, list[Feedback]]:
    """Held marks and flagged essays, by their reason."""
    found: dict[str, list[Feedback]] = {}
    for one in feedback:
        doubt = next((score.doubt for score in one.scores.values() if one.flags), "")
        if reason := one.held or doubt:
            found.setdefault(reason, []).append(one)
    return found


def _by_need(feedback: Sequence[Feedback]) -> list[tuple[str, list[Feedback]]]:
    """Each kind of step and who has it, the commonest first."""
    found: dict[str, list[Feedback]] = {}
    for one in feedback:
        for step in one.steps:
            found.setdefault(step.kind, []).append(one)
    return sorted(found.items(), key=lambda need: -len(need[1]))


def _misspelt(feedback: Sequence[Feedback]) -> list[tuple[str, int]]:
    """The words that several students misspell, and how many do."""
    each = ({a.fix.lower() for a in one.marks if a.kind == "spelling"} for one in feedback)
    counts = Counter(word for words in each for word in sorted(words) if "/" not in word)
    return [(word, count) for word, count in counts.most_common(MOST_WORDS) if count > 1]
