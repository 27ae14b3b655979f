"""Any source of essays becomes one table, with whatever prompts came along with it."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from aesfeat.corpora import formats, names, platforms, public
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.columns import is_prose, named_columns
from aesfeat.corpora.fields.given_prompts import GivenPrompts, prompts_from_table
from aesfeat.corpora.fields.labels import find_id_column, join_labels
from aesfeat.corpora.formats import FileOptions, files, read_file, read_table
from aesfeat.corpora.formats.document import (
    DOCUMENT_SUFFIXES,
    REFUSED_SUFFIXES,
    read_document,
    read_essays,
    read_member,
)
from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.limits import PastLimit
from aesfeat.corpora.platforms import student_folders
from aesfeat.corpora.platforms.downloads import find_submissions
from aesfeat.corpora.platforms.submissions import read_submissions
from aesfeat.support.messages import AesfeatError, command, counted, first_few, notice, option

NAMED_IN_NOTICE = 30
_SHEET_STEMS = ("scores", "ratings", "marks", "grades", "labels", "metadata", "index", "prompts")
_PLAIN_FOLDERS = ("essays", "texts", "files", "documents", "submissions", "responses")
_SUBFOLDERS = "Each subfolder is a prompt."
_BLANK_BYTES = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n,;"
_NOT_ESSAYS = ("readme", "read me", "license", "licence", "rubric")
PromptNames = Callable[[], list[str]]


def read_source(
    source: Any, options: FileOptions, prompt_names: PromptNames = list, *, is_table: bool
) -> tuple[Table, GivenPrompts]:
    """`is_table` says that the user named a column, so a .txt file is not one essay.

    `prompt_names` gives those that are known, which a subfolder may bear.
    """
    if not files.is_path(source):
        return read_table(source), GivenPrompts()
    path = Path(source).expanduser()
    if path.name == public.TOEFL_INDEX and files.is_folder(path.parent / public.TOEFL_RESPONSES):
        source = path = path.parent
    if files.is_folder(source):
        return _read_folder(files.list_folder(path), str(source), [path], options, prompt_names)
    file = files.load(source)
    is_document = formats.is_document(file, options.encoding)
    if file.kind == "zip" and not is_document:
        return _read_folder(files.list_archive(file), file.name, file.paths, options, prompt_names)
    if is_table or options.delimiter or not is_document:
        return read_file(file, options), GivenPrompts()
    row = [Path(file.name).stem, read_document(file, options.encoding, is_essay=True)]
    notice(
        f"{file.name} is read as one essay.",
        f"If it is a table, name the essays' column with {option('text_col')}.",
    )
    table = Table(file.name, ["id", "essay"], [row], [file.name], sources=list(file.paths))
    table.decisions.append(f"Read {file.name} as one essay.")
    return table, GivenPrompts()


def _read_folder(
    members: list[Member],
    name: str,
    paths: Sequence[Path],
    options: FileOptions,
    prompt_names: PromptNames,
) -> tuple[Table, GivenPrompts]:
    if toefl11 := public.read_toefl11(members, name):
        table, prompts, unread = toefl11
        given = GivenPrompts(prompts, f"{name}/prompts")
    else:
        table, given, unread = _read_class(members, name, options, prompt_names)
    table.sources[:0] = paths
    if unread:
        table.decisions += [f"Not read: {file}." for file in unread]
        rest = f"{command('inspect')} names them all." if len(unread) > NAMED_IN_NOTICE else ""
        notice(f"Not read in {table.name}: {first_few(unread, NAMED_IN_NOTICE)}.", rest)
    return table, given


def _read_class(
    members: list[Member], name: str, options: FileOptions, prompt_names: PromptNames
) -> tuple[Table, GivenPrompts, list[str]]:
    """Documents, with a subfolder for each prompt, and perhaps sheets of scores and prompts."""
    given = GivenPrompts(name=f"The prompt file in {name}")
    platform, submissions, added = find_submissions(members)
    # Whatever a student's file is called, it is never a sheet of scores or a prompt.
    handed_in = {submission.member.name for submission in submissions} | {m.name for m in added}
    essays, refused, prompt_texts, sheets, unread, faults = [], [], [], [], [], list[str]()
    for member in (member for member in members if member.name not in handed_in):
        stem, suffix = member.path.stem.casefold(), member.path.suffix.lower()
        if member.is_hidden or stem in _NOT_ESSAYS:
            unread.append(str(member.path))
        elif suffix in formats.TABLE_SUFFIXES or (suffix == ".txt" and stem in _SHEET_STEMS):
            if (sheet := _read_sheet(member, options, faults)) is None:
                continue
            if stem == "prompts":
                listed = prompts_from_table(sheet, None)
                given.prompts += listed.prompts
                given.decisions += listed.decisions
            else:
                sheets.append((member.path, sheet))
        elif suffix in REFUSED_SUFFIXES:
            refused.append(member)
        elif suffix not in DOCUMENT_SUFFIXES:
            unread.append(f"{member.path} (not a document)")
        elif stem == "prompt" or member.path.parent.name.casefold() == "prompts":
            prompt_texts.append(member)
        else:
            essays.append(member)
    if faults and not (submissions or essays or refused or sheets):
        raise AesfeatError(f"{name} holds no essays: {faults[0]}.")
    unread += faults
    depth, wanted = _wrapping_depth(essays), {*essays, *refused}
    documents = [member for member in members if member in wanted]
    for member in prompt_texts:
        stem = member.path.stem
        prompt = _subfolder(member, depth) if stem.casefold() == "prompt" else stem
        given.prompts.append(Prompt(prompt, read_member(member, options.encoding)))
        given.decisions.append(f"Read a prompt's text from {member.name}.")
    if submissions:
        unread += [f"{m.path} (not named as {platform} names them)" for m in (*essays, *refused)]
    elif essays and not _are_explained(essays, depth, sheets, given, prompt_names):
        platform = "a folder for each student"
        submissions = student_folders.as_submissions(documents, depth)
    if submissions:
        table, asked = read_submissions(submissions, name, options.encoding, unread)
        table.decisions.append(f"The layout is that of {platform}.")
        table.decisions += [f"Not read: {member.path} (not handed in)." for member in added]
        given = given if given.prompts else asked
    elif len(sheets) == 1 and _holds_the_essays(sheets[0][1], essays):
        return sheets[0][1], given, [*unread, *(str(m.path) for m in (*essays, *refused))]
    elif essays or refused:
        table = _tabulate(documents, name, options.encoding, unread)
        _settle_lone_subfolder(table, [sheet for _, sheet in sheets], given)
    else:
        held = first_few(member.path for member in members if not member.is_hidden)
        problem = f"holds no essays, only {held}" if held else "is empty"
        raise AesfeatError(
            f"{name} {problem}. Put each essay in it as a Word, PDF or text file, or give one "
            "table of essays instead."
        )
    ids = table.column(table.columns[0])
    for path, sheet in sheets:
        sheet = platforms.as_ratings(sheet, ids, table.students)
        try:
            key = _column_of_files(sheet, essays) or find_id_column(sheet)
        except AesfeatError:
            unread.append(f"{path} (it has no column of IDs)")
            continue
        if platforms.find_gradebook(sheet):
            unread.append(f"{path} (a gradebook, which is given apart from the essays)")
        elif not join_labels(table, ids, sheet, key):
            unread.append(f"{path} (it has no ID of these essays)")
    return table, given, unread


def _read_sheet(member: Member, options: FileOptions, unread: list[str]) -> Table | None:
    """A stray file stops no class, but a damaged sheet of scores or prompts does."""
    file = member.load()
    try:
        if file.data.strip(_BLANK_BYTES) and len(sheet := read_file(file, options)):
            return sheet
        unread.append(f"{member.path} (it has no rows)")
    except AesfeatError as error:
        is_needed = member.path.stem.casefold() in _SHEET_STEMS or error.option
        if is_needed or isinstance(error, PastLimit):
            raise
        unread.append(str(error).rstrip("."))
    return None


def _are_explained(
    essays: Sequence[Member],
    depth: int,
    sheets: Sequence[tuple[object, Table]],
    given: GivenPrompts,
    prompt_names: PromptNames,
) -> bool:
    """Whether any subfolders are known to be prompts, or an index lists the files in them."""
    folders = {names.name_key(_subfolder(member, depth)) for member in essays} - {LONE_PROMPT}
    stems = {member.path.stem for member in essays}
    listed = (row[0] for _, sheet in sheets for row in sheet.rows)
    if len(folders) < 2 or any(_column_of_files(sheet, essays) for _, sheet in sheets):
        return True
    known = (*(prompt.id for prompt in given.prompts), *prompt_names())
    return not (folders.isdisjoint(map(names.name_key, known)) and stems.isdisjoint(listed))


def _column_of_files(sheet: Table, essays: Sequence[Member]) -> str | None:
    """An index may have IDs of its own, and name the files in another column."""
    files = {member.path.name for member in essays}
    for at, column in enumerate(sheet.columns):
        if any(PureWindowsPath(row[at][-300:].strip()).name in files for row in sheet.rows[:20]):
            return column if len({row[at] for row in sheet.rows}) == len(sheet) else None
    return None


def _holds_the_essays(sheet: Table, documents: Sequence[Member]) -> bool:
    """A table of essays may come with a few documents about them."""
    has_prose = any(is_prose(sheet, c) for c in named_columns(sheet, names.TEXT))
    listed = {cell for row in sheet.rows for cell in row}
    is_index = any(not listed.isdisjoint((m.path.stem, m.path.name)) for m in documents)
    return not documents or (has_prose and len(sheet) > len(documents) and not is_index)


def _settle_lone_subfolder(table: Table, sheets: Sequence[Table], given: GivenPrompts) -> None:
    """It is no prompt if an index names the prompts, or if it is only called essays."""
    if "prompt" not in table.roles or len(found := set(table.column("prompt_id"))) > 1:
        return
    is_indexed = any(sheet.find((*names.PROMPT_ID, *names.PROMPT_EITHER)) for sheet in sheets)
    is_named = any(prompt.id in found for prompt in given.prompts)
    if is_indexed or (found.pop().casefold() in _PLAIN_FOLDERS and not is_named):
        table.keep_columns([at for at, name in enumerate(table.columns) if name != "prompt_id"])
        del table.roles["prompt"]
        table.decisions.remove(_SUBFOLDERS)


def _wrapping_depth(essays: Sequence[Member]) -> int:
    """How many folders only wrap the prompts' subfolders, as after unpacking an archive."""
    return files.shared_depth(member.path.parts[:-2] for member in essays)


def _subfolder(member: Member, depth: int) -> str:
    return next(iter(member.path.parts[depth:-1]), LONE_PROMPT)


def _tabulate(essays: list[Member], name: str, encoding: str | None, unread: list[str]) -> Table:
    found, causes = read_essays(essays, encoding)
    unread += [cause.rstrip(".") for cause in causes.values()]
    if not found:
        raise AesfeatError(f"No essay in {name} can be read: {unread[-1]}.")
    # A file that cannot be read keeps its row, unless it was saved again or lies among pictures.
    stems, folders = {m.path.with_suffix("") for m in found}, {m.path.parent for m in found}
    lost = {m for m in causes if m.path.parent in folders and m.path.with_suffix("") not in stems}
    read = [member for member in essays if member in found or member in lost]
    depth = _wrapping_depth(read)
    rows = [[i, found.get(m, "")] for i, m in zip(_essay_ids(read, depth), read, strict=True)]
    table = Table(name, ["id", "essay"], rows, [member.name for member in read])
    table.decisions.append(f"Read {counted(len(found), 'document')} in {name}; file names are IDs.")
    subfolders = [_subfolder(member, depth) for member in read]
    if not public.clean_icle(table) and set(subfolders) != {LONE_PROMPT}:
        table.add_column("prompt_id", subfolders, role="prompt")
        table.decisions.append(_SUBFOLDERS)
        if loose := [m.path.name for m in read if len(m.path.parts) == depth + 1]:
            notice(f"Outside any subfolder, so on the prompt {LONE_PROMPT!r}: {first_few(loose)}.")
    table.roles |= {"ID": table.columns[0], "essay": "essay"}
    if lost:
        table.add_column("cause", (causes.get(member, "") for member in read), role="cause")
    return table


def _essay_ids(members: Sequence[Member], depth: int) -> list[str]:
    """The name without its extension; with its subfolder, then its extension, if it is shared."""
    paths = [m.path.relative_to("/".join(m.path.parts[:depth])) for m in members]
    spellings = [(path.stem.strip(), str(path.with_suffix("")), str(path)) for path in paths]
    counts = [Counter(level) for level in zip(*spellings, strict=True)]
    return [
        next((s for s, count in zip(own, counts, strict=True) if s and count[s] == 1), own[-1])
        for own in spellings
    ]
