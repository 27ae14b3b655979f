"""What the page keeps. All of an assignment lies in one folder, so deleting that leaves nothing."""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from aesfeat import AesfeatError, Corpus, Feedback, Prompt, Scale, Score
from aesfeat.models.scores import Passages
from aesfeat.server.errors import Refusal
from aesfeat.support.files import PRIVATE_FILE, TEMPORARY_PREFIX, make_private_folder, partial_path
from aesfeat.support.messages import check_format

FORMAT = 1
SCHEMA = f"""
CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE ratings (
    trait TEXT, essay TEXT, value REAL NOT NULL, teaches INTEGER NOT NULL,
    PRIMARY KEY (trait, essay)
);
PRAGMA user_version = {FORMAT};
"""
Ratings = dict[str, dict[str, float]]
"""By trait and essay ID."""
JobKind = Literal["pick", "learn", "reuse"]
BORROWED = "borrowed"


class Missing(Refusal):
    def __init__(self) -> None:
        super().__init__(404, "That is not here any more. It may have been deleted in another tab.")


class Document(BaseModel):
    """Stored as JSON under its class's name, so names of classes and fields are the format."""

    model_config = ConfigDict(ser_json_inf_nan="constants")


class Accuracy(Document):
    """On the teacher's ratings, each against a model that had not seen it."""

    essays: int
    exact: float
    adjacent: float
    qwk: float | None
    qwk_low: float | None
    given: tuple[float, float] | None = None
    """The lowest and the highest of the ratings."""


class Card(Document):
    """What a list shows of an assignment or a saved model."""

    title: str
    prompt: Prompt
    scales: dict[str, Scale]
    created: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    is_sample: bool = False
    accuracy: dict[str, Accuracy] = {}


class Essays(Document):
    corpus: Corpus
    notes: list[str]


class Wellbeing(Document):
    """By essay ID, the passages to read today, and the essays that the teacher says are read."""

    passages: dict[str, Passages]
    read: list[str] = []

    @property
    def unread(self) -> list[str]:
        return [essay for essay in self.passages if essay not in self.read]


class Picks(Document):
    """The essays to rate, in order."""

    ids: list[str] = []
    strays: dict[str, str] = {}
    """By essay ID, why it was passed over."""


class Job(Document):
    kind: JobKind
    stage: str = "Starting"
    done: int = 0
    total: int = 0
    is_resumed: bool = False
    error: str = ""


class Outcome(Document):
    run: str
    """The folder of its report and model, and that model's key once it is saved."""
    scores: dict[str, list[Score]]
    feedback: list[Feedback]
    doubts: dict[str, list[str]] = {}
    """In early folders only. What is held is decided from the scores."""
    accuracy: dict[str, Accuracy]
    warnings: list[str]
    ratings: Ratings
    """Those that it learned from or was tested on."""
    borrowed: Card | None = None


class Gradebook(Document):
    file: str
    """The teacher's upload, within the assignment's folder."""
    column: str | None
    points: dict[str, str] = {}
    """The teacher's own table from levels to marks."""
    out_of: str = ""
    """The points or levels of the column that this table was made for."""


Kept = TypeVar("Kept", bound=Document)


@dataclass(frozen=True)
class Folder:
    """An assignment or a saved model."""

    path: Path

    @property
    def key(self) -> str:
        return self.path.name

    @property
    def database(self) -> Path:
        return self.path / "desk.sqlite"

    @property
    def borrowed(self) -> "Folder | None":
        """An assignment's own copy of the saved model that scores it."""
        return Folder(self.path / BORROWED) if (self.path / BORROWED).exists() else None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not self.database.exists():
            raise Missing
        # No host in the address: SQLite refuses the one that `as_uri` makes of a network path.
        address = f"file:{quote(os.fsencode(self.database), safe='')}?mode=rw"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=60)) as db, db:
                check_format(self.path, db.execute("PRAGMA user_version").fetchone()[0], FORMAT)
                db.execute("PRAGMA synchronous = EXTRA")  # "Saved" outlasts a power cut.
                yield db
        except (sqlite3.DatabaseError, ValidationError) as error:
            cause = error if isinstance(error, sqlite3.Error) else "it was edited"
            raise AesfeatError(
                f"{self.database} cannot be used: {cause}. Check that the disk has room. "
                "If the file is damaged, restore it from a backup, or delete its whole folder."
            ) from None

    def find(self, kind: type[Kept]) -> Kept | None:
        with self._transaction() as db:
            found = db.execute("SELECT json FROM documents WHERE name = ?", [kind.__name__])
            return kind.model_validate_json(row[0]) if (row := found.fetchone()) else None

    def get(self, kind: type[Kept]) -> Kept:
        if (found := self.find(kind)) is None:
            raise Missing
        return found

    def put(self, *documents: Document, drop: type[Document] | None = None) -> None:
        """All or nothing."""
        rows = [(type(document).__name__, document.model_dump_json()) for document in documents]
        with self._transaction() as db:
            db.executemany("REPLACE INTO documents VALUES (?, ?)", rows)
            db.execute("DELETE FROM documents WHERE name = ?", [drop and drop.__name__])

    def ratings(self, *, teaching: bool = False) -> Ratings:
        """Only those given without sight of the machine's score teach it."""
        found: Ratings = {trait: {} for trait in self.get(Card).scales}
        with self._transaction() as db:
            for row in db.execute("SELECT * FROM ratings WHERE teaches >= ?", [teaching]):
                found[row[0]][row[1]] = row[2]
        return found

    def rate(self, ratings: Mapping[str, Mapping[str, float | None]], *, teaches: bool) -> None:
        """None takes a rating back. A rating that taught goes on teaching when it is corrected."""
        rows = [(t, essay, value) for t, own in ratings.items() for essay, value in own.items()]
        with self._transaction() as db:
            db.executemany(
                "INSERT INTO ratings VALUES (?, ?, ?, ?) ON CONFLICT (trait, essay) DO UPDATE "
                "SET value = excluded.value, teaches = max(teaches, excluded.teaches)",
                [(*row, teaches) for row in rows if row[2] is not None],
            )
            gone = [row[:2] for row in rows if row[2] is None]
            db.executemany("DELETE FROM ratings WHERE trait = ? AND essay = ?", gone)

    def borrow(self, model: "Folder") -> None:
        shutil.copytree(model.path, self.path / BORROWED)

    def delete(self) -> None:
        shutil.rmtree(self.path.rename(partial_path(self.path.parent)))


class Shelf:
    """Folders by key. A hidden one is half made or half deleted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        make_private_folder(path)
        for leftover in path.glob(f"{TEMPORARY_PREFIX}*"):
            shutil.rmtree(leftover)

    def __iter__(self) -> Iterator[Folder]:
        return (Folder(file.parent) for file in self.path.glob("[!.]*/desk.sqlite"))

    def __getitem__(self, key: str) -> Folder:
        """A request's key is looked up, and never joined to a path."""
        if found := next((folder for folder in self if folder.key == key), None):
            return found
        raise Missing

    @contextmanager
    def adding(self, key: str) -> Iterator[Folder]:
        """The folder appears whole, unless that key has one already."""
        new, place = Folder(partial_path(self.path)), self.path / key
        make_private_folder(new.path)
        try:
            new.database.touch(PRIVATE_FILE)  # SQLite gives its journal the same mode.
            with closing(sqlite3.connect(new.database)) as connection:
                connection.executescript(SCHEMA)
            yield new
            if not place.exists():
                new.path.rename(place)
        finally:
            shutil.rmtree(new.path, ignore_errors=True)
