"""Feedback as pages to print, a page and a table for the teacher, and `feedback.jsonl`."""

import csv
import io
import json
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from aesfeat.corpora.formats.cells import guarded
from aesfeat.corpora.formats.table import grouped
from aesfeat.corpora.rubric import Rubric
from aesfeat.models.final import FinalScore
from aesfeat.outputs.concerns import Concern, quoted
from aesfeat.outputs.render import page_name, render, students_file, write_page
from aesfeat.outputs.totals import Total, total_of
from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback.needs import MECHANICS, NEEDS, Need
from aesfeat.support.messages import AesfeatError, shown
from aesfeat.support.output_folders import Output

ALL, CLASS, LINES = "all.html", "class.html", "feedback.jsonl"
FEEDBACK = Output("feedback", ("essay-*.html", ALL, CLASS, LINES))
MOST_WORDS, MOST_LESSONS = 12, 3
LESSON_SHARE = 0.15
"""Fewer students than this are better helped one by one."""
_GIVERS = {(True,): "You", (False,): "The machine", (False, True): "You and the machine"}


class Shared(NamedTuple):
    """A kind of step, and who has it."""

    need: Need
    having: list[Feedback]
    is_mechanics: bool


@dataclass(frozen=True)
class Handouts:
    """A class's feedback in each form that leaves. `title` is the assignment's."""

    feedback: Sequence[Feedback]
    rubric: Rubric | None = None
    title: str = ""

    def page(self, essay_id: str) -> str:
        """One student's, with nothing of any other."""
        if essay_id not in self._by_id:
            raise AesfeatError(f"There is no feedback for the essay {shown(essay_id)}.")
        return self._render("feedback.html", feedback=[self._by_id[essay_id]])

    def to_print(self) -> str:
        """Every student's page. Each starts on a sheet of its own, and every side has the name."""
        return self._render("feedback.html", feedback=self.feedback)

    def file_name(self, essay_id: str) -> str:
        """The student's name, with the ID where two share it."""
        return self._file_names[essay_id]

    def zipped(self) -> bytes:
        """The students' pages and nothing else, so that it is safe to hand out file by file."""
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for essay_id, name in self._file_names.items():
                archive.writestr(name, self.page(essay_id).encode(errors="replace"))
        return packed.getvalue()

    def class_page(self, files: Mapping[str, str] | None = None) -> str:
        """For the teacher alone. Names link to the `files` of those essay IDs."""
        urgent = [one for one in self.feedback if one.passages]
        others = [one for one in self.feedback if not one.passages]
        provisional = any(s.is_provisional for one in others for s in one.scores.values())
        shared = _shared(self.feedback)
        return self._render(
            "class.html",
            feedback=urgent + (sorted(others, key=_highest_first) if provisional else others),
            files=files or {},
            concerns=[Concern(x.id, x.heading, quoted(x.text, x.passages)) for x in urgent],
            provisional=provisional,
            to_check=grouped((why, one) for one in others if (why := _reason_to_check(one))),
            shared=shared,
            lessons=_lessons(shared, len(self.feedback)),
            words=_misspelt(self.feedback),
        )

    def lines(self) -> str:
        """As `feedback.jsonl`."""
        return "".join(json.dumps(self._line(one)) + "\n" for one in self.feedback)

    def marks_csv(self) -> bytes:
        """For the teacher's own records. A mark that is held is left empty, with its reason."""
        rows = [self._marks_of(one) for one in self.feedback]
        header = max(rows, key=len, default=[("Name", "")])
        table = [[name for name, _ in header], *([cell for _, cell in row] for row in rows)]
        csv.writer(text := io.StringIO()).writerows(map(guarded, row) for row in table)
        # A byte order mark tells Excel that names are in UTF-8.
        return text.getvalue().encode("utf-8-sig", "replace")

    def total(self, one: Feedback) -> Total | None:
        return total_of(self.rubric, one.scores)

    @cached_property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(target for one in self.feedback for target in one.scores))

    @cached_property
    def _by_id(self) -> dict[str, Feedback]:
        return {one.id: one for one in self.feedback}

    @cached_property
    def _file_names(self) -> dict[str, str]:
        counts, taken = Counter(one.heading for one in self.feedback), set[str]()
        return {
            one.id: students_file(one.heading, one.id * (counts[one.heading] > 1), taken)
            for one in self.feedback
        }

    def _render(self, template: str, **context: Any) -> str:
        return render(template, handouts=self, needs=NEEDS, **context)

    def _line(self, one: Feedback) -> dict[str, Any]:
        if not (total := self.total(one)):
            return one.as_dict()
        mark = None if total.held else total.mark or None
        return one.as_dict() | {
            "total": {"value": total.released, "out_of": total.out_of, "mark": mark}
        }

    def _marks_of(self, one: Feedback) -> list[tuple[str, str]]:
        """Each column's heading and cell."""
        names = [row.name for row in self.rubric.counting] if self.rubric else self.targets
        counting = [one.scores[name] for name in names if name in one.scores]
        total, is_out = self.total(one), all(score.released is not None for score in counting)
        points = (
            f"{round(total.value, 2):zg}" if total and total.value is not None and is_out else ""
        )
        mark = (total.mark or points) if total else _named(counting[0]) * (len(counting) == 1)
        givers = _GIVERS.get(tuple(sorted({score.by_person for score in counting})), "")
        cells = [("Name", one.heading), ("Mark", mark * is_out), ("Given by", givers * is_out)]
        if total:
            cells.append((f"Total out of {round(total.out_of, 2):g}", points))
        if total or len(self.targets) > 1:
            cells += [(target, _named(one.scores.get(target))) for target in self.targets]
        return [*cells, ("Held because", one.held), ("ID", one.id)]


def _named(score: FinalScore | None) -> str:
    """With the minus sign that a spreadsheet knows."""
    if score is None or score.released is None:
        return ""
    return score.scale.level_of(score.released) or score.scale.name_of(score.released).replace(
        "−", "-"
    )


def write_feedback(
    feedback: Sequence[Feedback],
    folder: str | Path,
    *,
    inputs: Iterable[Path] = (),
    rubric: Rubric | None = None,
) -> Path:
    """Write a page for each essay, all of them in one, and the teacher's, whose path is returned.

    `inputs` are files that must not be replaced.
    """
    handouts, taken = Handouts(feedback, rubric), set[str]()
    files = {one.id: page_name(one.id, taken) for one in feedback}
    with FEEDBACK.writing(Path(folder), inputs) as staging:
        for essay_id, name in files.items():
            write_page(handouts.page(essay_id), staging / name)
        write_page(handouts.to_print(), staging / ALL)
        write_page(handouts.class_page(files), staging / CLASS)
        (staging / LINES).write_text(handouts.lines(), encoding="utf-8")
    return Path(folder) / CLASS


def _highest_first(one: Feedback) -> float:
    scores = [s for s in one.scores.values() if s.by_person or s.is_provisional]
    return -sum(1 + float(s.scale.to_unit(s.value)) for s in scores if s.value is not None)


def _reason_to_check(one: Feedback) -> str:
    """Why a mark is held, or else what a flag says."""
    scores = [score for score in one.scores.values() if not score.is_provisional]
    held = " ".join(dict.fromkeys(score.held for score in scores if score.held))
    return held or next((score.doubt for score in scores if one.flags), "")


def _shared(feedback: Sequence[Feedback]) -> list[Shared]:
    """The commonest first, and those on mechanics last."""
    kinds = ((kind, one) for one in feedback for kind in dict.fromkeys(s.kind for s in one.steps))
    found = (
        Shared(NEEDS[kind], having, kind in MECHANICS)
        for kind, having in grouped(kinds).items()
        if kind in NEEDS
    )
    return sorted(found, key=lambda one: (one.is_mechanics, -len(one.having)))


def _lessons(shared: Sequence[Shared], size: int) -> list[Shared]:
    """What enough of the class needs. One lesson at most is on mechanics."""
    common = [one for one in shared if len(one.having) >= max(2, LESSON_SHARE * size)]
    # A spare step is given where nothing else was found, so it shows no need.
    common = [one for one in common if one.need.degree != "spare"]
    mechanics = [one for one in common if one.is_mechanics][:1]
    return [*(one for one in common if not one.is_mechanics), *mechanics][:MOST_LESSONS]


def _misspelt(feedback: Sequence[Feedback]) -> list[tuple[str, int]]:
    """The words that several students misspell, and how many do."""
    each = ({a.fix.lower() for a in one.marks if a.kind == "spelling"} for one in feedback)
    counts = Counter(word for words in each for word in sorted(words) if word and "/" not in word)
    return [(word, count) for word, count in counts.most_common(MOST_WORDS) if count > 1]
