"""TOEFL11: an index of ratings, a folder of responses, and lists of the official split."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.fields.prompt_files import GivenPrompts
from aesfeat.corpora.folders import announce_unread
from aesfeat.corpora.formats.document import Member
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.tables import read_stream
from aesfeat.support.errors import AesfeatError

INDEX = "index.csv"
RESPONSES = "responses/original"
_COLUMNS = ["Filename", "Prompt", "Language", "Score Level"]
_PARTS = {"index-training.csv": "train", "index-dev.csv": "tune", "index-test.csv": "test"}


def find_toefl11(entries: Sequence[Member]) -> PurePosixPath | None:
    """The folder that holds the index and the responses, if this is TOEFL11."""
    folders = {entry.path.parent for entry in entries}
    indexes = (entry.path for entry in entries if entry.path.name in (INDEX, *_PARTS))
    return next((path.parent for path in indexes if path.parent / RESPONSES in folders), None)


def read_toefl11(
    entries: Sequence[Member], root: PurePosixPath, name: str
) -> tuple[Table, GivenPrompts]:
    unread = {entry.path: entry for entry in entries}
    listed: dict[str, list[str]] = {}
    places: dict[str, str] = {}
    for file, part in {INDEX: "", **_PARTS}.items():
        if entry := unread.pop(root / file, None):
            index = _read_index(entry)
            for row, given in enumerate(zip(*map(index.column, _COLUMNS), strict=True)):
                response = given[0].strip()
                listed.setdefault(response, [*given, ""])[-1] = part
                places.setdefault(response, index.place(row))
    table = Table(name, [*_COLUMNS, "split", "essay"], list(listed.values()), list(places.values()))
    for response, cells in listed.items():
        entry = unread.pop(root / RESPONSES / response, None)
        if entry is None:
            raise AesfeatError(
                f"{places[response]} lists {response}, which is not in {RESPONSES}. "
                "Restore the file, or delete the line."
            )
        cells[0] = entry.path.stem
        cells.append(entry.text())
    table.decisions.append(f"Read {name} by its index. Its official split is --split-col split.")
    prompts = [unread.pop(p) for p in list(unread) if p.match(str(root / "prompts/*.txt"))]
    # The release holds every response a second time, tokenised.
    copies = root / "responses/tokenized"
    announce_unread(
        table, list(dict.fromkeys(str(copies if p.parent == copies else p) for p in unread))
    )
    return table, GivenPrompts([Prompt(e.path.stem, e.text()) for e in prompts], f"{name}/prompts")


def _read_index(entry: Member) -> Table:
    with entry.open() as stream:
        index = read_stream(stream, entry.name, delimiter=",")
    if index.find(_COLUMNS[:1]) is None and len(index.columns) in (3, 4):
        index.name_columns([c for c in _COLUMNS if c != "Language" or len(index.columns) == 4])
    if index.find(["Language"]) is None:
        index.add_column("Language", [""] * len(index))
    return index
