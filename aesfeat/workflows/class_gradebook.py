"""A platform's gradebook: who is in the class, and a copy that holds the new marks."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.platforms.gradebooks import Column, Roster, match_students, read_gradebook
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.outputs.gradebook import Filled, fill_gradebook
from aesfeat.outputs.points import Points, default_table, own_table
from aesfeat.remarks.feedback import Feedback


class Gradebook:
    """As a platform exports it. `assignment` names one of several columns."""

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

    def roster(self, essays: Corpus) -> Roster:
        """Its `names` for the writers, and who is `missing`. Another class's file is refused."""
        return match_students(self._book, essays)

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
        sent: Mapping[str, str] | None = None,
    ) -> Filled:
        """Write the rows that get a new mark. `sent` is what earlier copies have `written`."""
        comments = {one.id: one.comment for one in feedback}
        book, assignment = self._book, self.assignment
        return fill_gradebook(results, book, Path(path), assignment, comments, points, sent)
