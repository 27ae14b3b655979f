"""A folder or archive of essays: a subfolder for each prompt, and perhaps a sheet of scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from aesfeat.corpora import limits, names
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.labels import join_labels, match_rows
from aesfeat.corpora.fields.prompt_files import GivenPrompts, prompts_from_table
from aesfeat.corpora.formats.cells import counted
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, Member
from aesfeat.corpora.formats.streams import UnreadableFile
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.tables import TABLE_SUFFIXES, read_stream
from aesfeat.corpora.known import clean_icle
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, first_few

NAMED_IN_NOTICE = 30
_SHEET_STEMS = ("scores", "ratings", "marks", "grades", "labels", "metadata", "prompts")
_NOT_ESSAYS = ("readme", "read me", "license", "licence", "rubric")


@dataclass
class _Contents:
    essays: list[Member] = field(default_factory=list)
    sheets: list[Member] = field(default_factory=list)
    prompt_sheets: list[Member] = field(default_factory=list)
    prompt_texts: list[Member] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def read_folder(
    entries: Sequence[Member],
    name: str,
    encoding: str | None,
    delimiter: str | None,
    sheet: str | None,
) -> tuple[Table, GivenPrompts]:
    contents = _sort_out(entries)

    def read_sheet(entry: Member) -> Table:
        with entry.open() as stream:
            return read_stream(
                stream, entry.name, encoding=encoding, delimiter=delimiter, sheet=sheet
            )

    depth = _wrapping_depth(contents.essays)
    if contents.essays:
        table = _read_essays(contents, name, depth, encoding)
        for entry in contents.sheets:
            if not _join_sheet(table, read_sheet(entry)):
                contents.unread.append(f"{entry.path} (it has no ID of these essays)")
    elif len(contents.sheets) == 1:
        table = read_sheet(contents.sheets[0])
    else:
        files = first_few(entry.path for entry in entries if not entry.is_hidden) or "nothing"
        raise AesfeatError(
            f"{name} holds no .txt or .docx essays, but {files}. Save the essays in one of those "
            "forms, or give the path of one table."
        )
    given = GivenPrompts(name=f"The prompt file in {name}")
    for entry in contents.prompt_sheets:
        listed = prompts_from_table(read_sheet(entry), None)
        given.prompts += listed.prompts
        given.decisions += listed.decisions
    for entry in contents.prompt_texts:
        given.prompts.append(Prompt(_prompt_named(entry, depth), entry.text(encoding)))
        given.decisions.append(f"Read a prompt's text from {entry.name}.")
    announce_unread(table, contents.unread)
    return table, given


def announce_unread(table: Table, unread: Sequence[str]) -> None:
    if unread:
        table.decisions += [f"Not read: {file}." for file in unread]
        rest = " `aesfeat inspect` names them all." if len(unread) > NAMED_IN_NOTICE else ""
        notice(f"Not read in {table.name}: {first_few(unread, NAMED_IN_NOTICE)}.{rest}")


def _sort_out(entries: Sequence[Member]) -> _Contents:
    contents = _Contents()
    for entry in entries:
        stem = entry.path.stem.casefold()
        is_sheet = entry.suffix in TABLE_SUFFIXES or (
            entry.suffix == ".txt" and stem in _SHEET_STEMS
        )
        if entry.is_hidden or stem in _NOT_ESSAYS:
            contents.unread.append(str(entry.path))
        elif is_sheet:
            (contents.prompt_sheets if stem == "prompts" else contents.sheets).append(entry)
        elif entry.suffix not in DOCUMENT_SUFFIXES:
            contents.unread.append(f"{entry.path} (not .txt or .docx)")
        elif stem == "prompt" or entry.path.parent.name.casefold() == "prompts":
            contents.prompt_texts.append(entry)
        else:
            contents.essays.append(entry)
    return contents


def _wrapping_depth(essays: Sequence[Member]) -> int:
    """How many folders only wrap the prompts' subfolders, as after unpacking an archive."""
    depth = 0
    while essays and all(len(entry.path.parts) > depth + 2 for entry in essays):
        if len({entry.path.parts[depth] for entry in essays}) > 1:
            break
        depth += 1
    return depth


def _subfolder(entry: Member, depth: int) -> str:
    return next(iter(entry.path.parts[depth:-1]), LONE_PROMPT)


def _prompt_named(entry: Member, depth: int) -> str:
    return _subfolder(entry, depth) if entry.path.stem.casefold() == "prompt" else entry.path.stem


def _read_essays(contents: _Contents, name: str, depth: int, encoding: str | None) -> Table:
    read, texts = [], []
    for entry in contents.essays:
        try:
            texts.append(entry.text(encoding))
        except UnreadableFile as error:
            if len(contents.essays) == 1:
                raise
            contents.unread.append(str(error).rstrip("."))
        else:
            limits.check_essay_length(len(texts[-1]), f"The essay in {entry.name}")
            read.append(entry)
    if not read:
        raise AesfeatError(f"No essay in {name} can be read: {contents.unread[-1]}.")
    rows = [list(pair) for pair in zip(_essay_ids(read, depth), texts, strict=True)]
    table = Table(name, ["id", "essay"], rows, [entry.name for entry in read])
    table.decisions.append(f"Read {counted(len(read), 'document')} in {name}; file names are IDs.")
    subfolders = [_subfolder(entry, depth) for entry in read]
    if not clean_icle(table) and set(subfolders) != {LONE_PROMPT}:
        table.add_column("prompt_id", subfolders)
        table.decisions.append("Each subfolder is a prompt.")
        if loose := [e.path.name for e in read if len(e.path.parts) == depth + 1]:
            notice(f"Outside any subfolder, so on the prompt {LONE_PROMPT!r}: {first_few(loose)}.")
    return table


def _essay_ids(entries: Sequence[Member], depth: int) -> list[str]:
    """The name without its extension; with its subfolder, then its extension, if it is shared."""
    paths = [entry.path.relative_to("/".join(entry.path.parts[:depth])) for entry in entries]
    spellings = [(path.stem.strip(), str(path.with_suffix("")), str(path)) for path in paths]
    counts = [Counter(level) for level in zip(*spellings, strict=True)]
    return [
        next((s for s, count in zip(own, counts, strict=True) if s and count[s] == 1), own[-1])
        for own in spellings
    ]


def _join_sheet(table: Table, sheet: Table) -> bool:
    ids = table.column(table.columns[0])
    try:
        _, rows = match_rows(sheet, ids, None)
    except AesfeatError:
        return False
    if all(row is None for row in rows):
        return False
    protected = [*table.columns[:2], table.find(names.PROMPT_ID[:1])]
    join_labels(table, ids, [sheet], None, [c for c in protected if c not in table.cell_places])
    return True
