"""What the page keeps. All of an assignment lies in one folder, so deleting that leaves nothing."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from urllib.parse import quote

from pydantic import ValidationError

from aesfeat import AesfeatError, workflows
from aesfeat.server.desk.documents import (
    FORMAT,
    Card,
    Document,
    Essays,
    Gradebook,
    Issued,
    Outcome,
    Wellbeing,
    Words,
    from_format_1,
)
from aesfeat.server.desk.shapes import Ratings
from aesfeat.server.errors import Refusal
from aesfeat.support.files import PRIVATE_FILE, TEMPORARY_PREFIX, make_private_folder, partial_path
from aesfeat.support.messages import check_format

SCHEMA = f"""
CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE ratings (
    target TEXT, essay TEXT, value REAL NOT NULL, teaches INTEGER NOT NULL,
    PRIMARY KEY (target, essay)
);
PRAGMA user_version = {FORMAT};
"""
BORROWED = "borrowed"
EDITED = "it was edited"
OUTDATED = -1
"""As `teaches`: the mark was given to a text that has since been replaced."""
Kept = TypeVar("Kept", bound=Document)
_open: ContextVar[tuple[Path, sqlite3.Connection] | None] = ContextVar("open", default=None)


class Missing(Refusal):
    def __init__(self) -> None:
        super().__init__(404, "That is not here any more. It may have been deleted in another tab.")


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
    def has_model(self) -> bool:
        """Whether it is a saved model for one wording, and not a saved rubric."""
        return (self.path / "model").exists()

    @property
    def borrowed(self) -> "Folder | None":
        """An assignment's own copy of the saved model that scores it."""
        return Folder(self.path / BORROWED) if (self.path / BORROWED).exists() else None

    @contextmanager
    def together(self) -> Iterator[None]:
        """All that is done within is kept or none of it, and nobody else writes meanwhile."""
        with self._transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            token = _open.set((self.path, db))
            try:
                yield
            finally:
                _open.reset(token)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if (joined := _open.get()) and joined[0] == self.path:
            yield joined[1]
            return
        if not self.database.exists():
            raise Missing
        # No host in the address: SQLite refuses the one that `as_uri` makes of a network path.
        address = f"file:{quote(os.fsencode(self.database), safe='')}?mode=rw"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=60)) as db, db:
                check_format(self.path, found := _format_of(db), FORMAT)
                db.execute("PRAGMA synchronous = EXTRA")  # "Saved" outlasts a power cut.
                if found < FORMAT:
                    _upgrade(db)
                yield db
        except (sqlite3.DatabaseError, ValidationError) as error:
            cause = error if isinstance(error, sqlite3.Error) else EDITED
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
        with self._transaction() as db:
            _put(db, documents)
            db.execute("DELETE FROM documents WHERE name = ?", [drop and drop.__name__])

    def classroom(self, *, with_removed: bool = False) -> workflows.Classroom:
        card, essays = self.get(Card), self.get(Essays)
        ratings: Ratings = {target: {} for target in card.scales}
        changes: Ratings = {target: {} for target in card.scales}
        for target, essay, value, teaches in self._rows():
            if target in card.scales:
                (ratings if teaches > 0 else changes)[target][essay] = value
        corpus = essays.corpus(card.prompt, () if with_removed else essays.removed)
        return workflows.Classroom(corpus, card.rubric, ratings, changes, essays.notes)

    def _rows(self) -> list[tuple[str, str, float, int]]:
        with self._transaction() as db:
            return db.execute("SELECT * FROM ratings").fetchall()

    def marks(self) -> workflows.Marks:
        outcome, classroom = self.get(Outcome), self.classroom()
        return classroom.marks(
            outcome.scoring(classroom),
            passages=self.wellbeing().passages,
            issued=(self.find(Issued) or Issued()).marks,
            outdated=self.outdated(),
            names=self.roster(classroom).names,
            edits=self.words().edits,
        )

    def outdated(self) -> set[str]:
        return {essay for _, essay, _, teaches in self._rows() if teaches == OUTDATED}

    def words(self) -> Words:
        return self.find(Words) or Words()

    def roster(self, classroom: workflows.Classroom) -> workflows.Roster:
        """Empty without a gradebook that fits. The page of downloads says what is wrong."""
        if given := self.find(Gradebook):
            with suppress(AesfeatError):
                return workflows.Gradebook(self.path / given.file).roster(classroom.essays)
        return workflows.Roster({}, {}, {}, [])

    def wellbeing(self) -> Wellbeing:
        """Looked for when first needed, which is before any rating, and in folders that lack it."""
        if not (found := self.find(Wellbeing)):
            passages = self.classroom(with_removed=True).passages_to_read()
            self.put(found := Wellbeing(passages=passages))
        return found

    def rate(self, ratings: Mapping[str, Mapping[str, float | None]], *, teaches: bool) -> None:
        """None takes a rating back. A rating that taught goes on teaching when it is corrected."""
        rows = [(t, essay, value) for t, own in ratings.items() for essay, value in own.items()]
        with self._transaction() as db:
            db.executemany(
                "INSERT INTO ratings VALUES (?, ?, ?, ?) ON CONFLICT (target, essay) DO UPDATE "
                "SET value = excluded.value, teaches = max(teaches, excluded.teaches)",
                [(*row, teaches) for row in rows if row[2] is not None],
            )
            gone = [row[:2] for row in rows if row[2] is None]
            db.executemany("DELETE FROM ratings WHERE target = ? AND essay = ?", gone)

    def outdate(self, essays: Iterable[str]) -> None:
        with self._transaction() as db:
            rows = [(OUTDATED, essay) for essay in essays]
            db.executemany("UPDATE ratings SET teaches = ? WHERE essay = ?", rows)

    def move_marks(self, moves: Mapping[str, tuple[str, Callable[[float], float]]]) -> None:
        """By new target, the old one and what each of its marks becomes.

        A target that has gone keeps its marks, and has those that still fit if it comes back.
        """
        scales, moved = self.get(Card).rubric.scales, {old for old, _ in moves.values()}
        issued = self.find(Issued) or Issued()
        issued.marks = {
            target: {essay: mark(value) for essay, value in issued.marks.get(old, {}).items()}
            for target, (old, mark) in moves.items()
        }
        rows = [
            (target, essay, mark(value), teaches)
            for own, essay, value, teaches in self._rows()
            for target, (old, mark) in moves.items()
            if own == old
        ]
        spare = [row for row in self._rows() if row[0] not in moved]
        spare = [row for row in spare if row[0] not in scales or scales[row[0]].fits(row[2])]
        with self._transaction() as db:
            db.execute("DELETE FROM ratings")
            db.executemany("REPLACE INTO ratings VALUES (?, ?, ?, ?)", [*spare, *rows])
            _put(db, [issued])

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Within the folder, where a deletion finds whatever a kill has left."""
        with TemporaryDirectory(dir=self.path) as name:
            yield Path(name)

    def borrow(self, model: "Folder") -> None:
        shutil.copytree(model.path, self.path / BORROWED)

    def delete(self) -> None:
        shutil.rmtree(self.path.rename(partial_path(self.path.parent)))


def _format_of(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _put(db: sqlite3.Connection, documents: Iterable[Document]) -> None:
    rows = [(type(document).__name__, document.model_dump_json()) for document in documents]
    db.executemany("REPLACE INTO documents VALUES (?, ?)", rows)


def _upgrade(db: sqlite3.Connection) -> None:
    """In one transaction, so that a kill or a fault leaves the earlier format whole."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        if _format_of(db) == FORMAT:  # Another request was first.
            return
        try:
            _put(db, [from_format_1(*row) for row in db.execute("SELECT * FROM documents")])
        except (LookupError, TypeError, ValueError, AttributeError):
            raise sqlite3.DatabaseError(EDITED) from None
        db.execute("ALTER TABLE ratings RENAME COLUMN trait TO target")
        db.execute(f"PRAGMA user_version = {FORMAT}")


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
