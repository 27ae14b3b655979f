"""A platform's gradebook file, and the copy of it that holds a class's new marks."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.platforms.gradebooks import Column, match_students, read_gradebook
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.outputs.gradebook import Filled, counting, fill_gradebook
from aesfeat.outputs.points import Points, default_table, own_table
from aesfeat.remarks.feedback import Feedback


class Gradebook:
    """Moodle's grading worksheet or Canvas's export. `assignment` names one of several columns."""

    def __init__(self, file: str | Path, assignment: str | None = None) -> None:
        self._book, self.assignment = read_gradebook(file), assignment

    @property
    def assignments(self) -> list[str]:
        return list(self._book.assignments.values())

    @property
    def column(self) -> Column:
        """The assignment's `title`, and the points or `levels` that it is `out_of`."""
        return self._book.column(self.assignment)

    @property
    def takes_comments(self) -> bool:
        return self._book.layout.comment is not None

    def check_students(self, essays: Corpus) -> None:
        """Refuse a file that lists another class."""
        match_students(self._book, essays)

    @staticmethod
    def scale_of(scales: Mapping[str, Scale]) -> Scale | None:
        """The scale of a table of points. Targets that count and differ in scale have none."""
        first, *others = set(counting(scales))
        return None if others else first

    def usual_points(self, scale: Scale) -> dict[str, str]:
        """What each level is worth unless the teacher says otherwise, as a table to edit."""
        return default_table(scale, self.column)

    def check_points(self, scale: Scale, points: Points) -> None:
        own_table(scale, self.column, points)

    def fill(
        self,
        results: Results,
        path: str | Path,
        feedback: Iterable[Feedback] = (),
        points: Points | None = None,
    ) -> Filled:
        """Write the rows that get a new mark. Gives their number, and the students left out."""
        comments = {one.id: one.comment for one in feedback}
        return fill_gradebook(results, self._book, Path(path), self.assignment, comments, points)
