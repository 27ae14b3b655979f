"""What a platform's module says of its files. The rules that follow from it are shared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from aesfeat.corpora.formats.files import Member


@dataclass(frozen=True)
class Submission:
    """One of the files that a student handed in."""

    member: Member
    id: str
    student: str
    folders: tuple[str, ...] = ()
    """Those above the platform's own, which part assignments."""
    question: str = ""
    attempt: float | None = 0
    """Higher for later ones. None where its date cannot be read."""
    label: str = ""
    """What tells it from the student's other files."""
    parts: Mapping[str, str] = field(default_factory=dict)
    """The groups of the pattern that its path fits."""
    is_wording: bool = False
    """It holds the question, not an answer."""
    refusal: str = ""
    text: str | None = None
    """What the student typed, where the file holds more than that."""
    note: str = ""


@dataclass(frozen=True)
class Download:
    """A folder or zip of submissions."""

    name: str
    paths: Sequence[str]
    """Patterns that begin at a folder's or a file's name. The first that fits counts.

    Their groups are the student's `id` or `name`, and any `question`, `attempt` or `date`.
    """
    refine: Callable[[list[Submission]], list[Submission]] = list
    """For what names cannot say. It gives nothing if the files only look like this platform's."""
    own_files: str = "$"
    """The pattern of files that the platform adds."""


@dataclass(frozen=True)
class Question:
    """A column of answers. Each sequence has a cell for each row, or is empty."""

    column: int
    wordings: Sequence[str] = ()
    name: str = ""
    ratings: Sequence[str] = ()
    out_of: str = ""
    """The most points, or the levels from lowest to highest with < between."""


@dataclass(frozen=True)
class Export:
    """A table with a row for each attempt and a column for each question."""

    kind: str
    questions: list[Question]
    ids: Sequence[str] = ()
    names: Sequence[str] = ()
    students: Sequence[str] = ()
    """What proves two rows to be attempts of one student, as a name does not."""
    order: Sequence[float] = ()
    """Higher for later attempts, where the file's order may not show it."""
    spent: Sequence[int | None] = ()
    """Columns, such as a quiz's total, that must not pass for an essay's rating."""
    unmarked_is_zero: bool = False
    asked: Sequence[str] = ()
    """Each row's question, where one column holds the answers to all."""


@dataclass(frozen=True)
class Gradebook:
    """Where the marks go. Columns and rows are counted from 0, below the header."""

    students: dict[int, str]
    """Each student's row and ID."""
    names: Sequence[str]
    out_of: dict[int, str]
    """Each assignment's column, with its points or levels as in `Question`."""
    other_ids: Sequence[int | None] = ()
    comment: int | None = None
    closed: dict[int, str] = field(default_factory=dict)
    """The rows that take no mark, and why."""
    levels: Sequence[str] = ()
    """Those of a scale in words, spelled as the importer wants them."""
    groups: Sequence[str] | None = None
    """Each row's group, where the platform numbers a group's work as it does a student's."""
    essay: int | None = None
    identity: Sequence[int] | None = None
    """The columns that go back beside the assignment's. None for all."""
    headings: Sequence[int] = ()
    """The rows that go back above the students'."""
    undated: set[int] = field(default_factory=set)
    """The rows that the platform has no grading of. What they hold was typed into the file."""
    titles: dict[int, str] = field(default_factory=dict)
    """The assignments' names, where their headers hold more than that."""
    unmarked: str = ""
    """The pattern of what stands in a cell that waits for its mark."""
    comment_format: int | None = None
    """The column that has to say that a comment is HTML."""
