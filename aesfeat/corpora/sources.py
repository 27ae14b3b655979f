"""Any source of essays becomes one table, with whatever prompts came along with it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aesfeat.corpora import formats, limits, public
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.labels import find_id_column, join_labels
from aesfeat.corpora.fields.prompt_files import GivenPrompts, prompts_from_table
from aesfeat.corpora.formats import FileOptions, files, read_file, read_table
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, read_document, read_member
from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.formats.table import Table
from aesfeat.support.messages import AesfeatError, counted, first_few, notice

NAMED_IN_NOTICE = 30
_SHEET_STEMS = ("scores", "ratings", "marks", "grades", "labels", "metadata", "prompts")
_NOT_ESSAYS = ("readme", "read me", "license", "licence", "rubric")


def read_source(source: Any, options: FileOptions, *, is_table: bool) -> tuple[Table, GivenPrompts]:
    """`is_table` says that the user named a column, so a .txt file is not one essay."""
    if not files.is_path(source):
        return read_table(source), GivenPrompts()
    path = Path(source).expanduser()
    if path.name == public.TOEFL_INDEX and files.is_folder(path.parent / public.TOEFL_RESPONSES):
        source = path = path.parent
    if files.is_folder(source):
        return _read_folder(files.list_folder(path), str(source), [path], options)
    file = files.load(source)
    if file.kind == "zip":
        return _read_folder(files.list_archive(file), file.name, file.paths, options)
    if is_table or options.delimiter or not formats.is_document(file, options.encoding):
        return read_file(file, options), GivenPrompts()
    notice(f"{file.name} is read as one essay. If it is a table, name its --text-col.")
    row = [Path(file.name).stem, read_document(file, options.encoding)]
    table = Table(file.name, ["id", "essay"], [row], [file.name], sources=list(file.paths))
    table.decisions.append(f"Read {file.name} as one essay.")
    return table, GivenPrompts()


def _read_folder(
    members: list[Member], name: str, paths: Sequence[Path], options: FileOptions
) -> tuple[Table, GivenPrompts]:
    if toefl11 := public.read_toefl11(members, name):
        table, prompts, unread = toefl11
        given = GivenPrompts(prompts, f"{name}/prompts")
    else:
        table, given, unread = _read_class(members, name, options)
    table.sources[:0] = paths
    if unread:
        table.decisions += [f"Not read: {file}." for file in unread]
        rest = " `aesfeat inspect` names them all." if len(unread) > NAMED_IN_NOTICE else ""
        notice(f"Not read in {table.name}: {first_few(unread, NAMED_IN_NOTICE)}.{rest}")
    return table, given


def _read_class(
    members: list[Member], name: str, options: FileOptions
) -> tuple[Table, GivenPrompts, list[str]]:
    """Documents, with a subfolder for each prompt, and perhaps sheets of scores and prompts."""
    given = GivenPrompts(name=f"The prompt file in {name}")
    essays, prompt_texts, sheets, unread = [], [], [], []
    for member in members:
        stem, suffix = member.path.stem.casefold(), member.path.suffix.lower()
        if member.is_hidden or stem in _NOT_ESSAYS:
            unread.append(str(member.path))
        elif suffix in formats.TABLE_SUFFIXES or (suffix == ".txt" and stem in _SHEET_STEMS):
            sheet = read_file(member.load(), options)
            if stem == "prompts":
                listed = prompts_from_table(sheet, None)
                given.prompts += listed.prompts
                given.decisions += listed.decisions
            else:
                sheets.append((member.path, sheet))
        elif suffix not in DOCUMENT_SUFFIXES:
            unread.append(f"{member.path} (not .txt or .docx)")
        elif stem == "prompt" or member.path.parent.name.casefold() == "prompts":
            prompt_texts.append(member)
        else:
            essays.append(member)
    depth = _wrapping_depth(essays)
    for member in prompt_texts:
        stem = member.path.stem
        prompt = _subfolder(member, depth) if stem.casefold() == "prompt" else stem
        given.prompts.append(Prompt(prompt, read_member(member, options.encoding)))
        given.decisions.append(f"Read a prompt's text from {member.name}.")
    if not essays and len(sheets) == 1:
        return sheets[0][1], given, unread
    if not essays:
        held = first_few(member.path for member in members if not member.is_hidden) or "nothing"
        raise AesfeatError(
            f"{name} holds no .txt or .docx essays, but {held}. Save the essays in one of those "
            "forms, or give the path of one table."
        )
    table = _read_essays(essays, name, depth, options.encoding, unread)
    ids = table.column(table.columns[0])
    for path, sheet in sheets:
        try:
            find_id_column(sheet)
        except AesfeatError:
            unread.append(f"{path} (it has no column of IDs)")
            continue
        if not join_labels(table, ids, sheet):
            unread.append(f"{path} (it has no ID of these essays)")
    return table, given, unread


def _wrapping_depth(essays: Sequence[Member]) -> int:
    """How many folders only wrap the prompts' subfolders, as after unpacking an archive."""
    depth = 0
    while essays and all(len(member.path.parts) > depth + 2 for member in essays):
        if len({member.path.parts[depth] for member in essays}) > 1:
            break
        depth += 1
    return depth


def _subfolder(member: Member, depth: int) -> str:
    return next(iter(member.path.parts[depth:-1]), LONE_PROMPT)


def _read_essays(
    essays: list[Member], name: str, depth: int, encoding: str | None, unread: list[str]
) -> Table:
    read, texts = [], []
    for member in essays:
        try:
            texts.append(read_member(member, encoding))
        except files.UnreadableFile as error:
            unread.append(str(error).rstrip("."))
        else:
            limits.check_essay_length(len(texts[-1]), f"The essay in {member.name}")
            read.append(member)
    if not read:
        raise AesfeatError(f"No essay in {name} can be read: {unread[-1]}.")
    rows = [list(pair) for pair in zip(_essay_ids(read, depth), texts, strict=True)]
    table = Table(name, ["id", "essay"], rows, [member.name for member in read])
    table.decisions.append(f"Read {counted(len(read), 'document')} in {name}; file names are IDs.")
    subfolders = [_subfolder(member, depth) for member in read]
    if not public.clean_icle(table) and set(subfolders) != {LONE_PROMPT}:
        table.add_column("prompt_id", subfolders)
        table.roles["prompt"] = "prompt_id"
        table.decisions.append("Each subfolder is a prompt.")
        if loose := [m.path.name for m in read if len(m.path.parts) == depth + 1]:
            notice(f"Outside any subfolder, so on the prompt {LONE_PROMPT!r}: {first_few(loose)}.")
    table.roles |= {"ID": table.columns[0], "essay": "essay"}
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
