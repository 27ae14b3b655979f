"""A folder for each student, from a platform whose layout is not known or from a teacher's hand."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.formats.table import grouped
from aesfeat.corpora.platforms.layouts import Submission
from aesfeat.support.messages import first_few, notice

MOST_FILES_EACH = 5
"""A student's folder usually holds no more, and a prompt's no fewer."""
FOLDERS_TO_A_FILE = 4
"""A class has so many times more students than each has files."""
_ATTEMPT = re.compile(r"(?:^|/)(?:version|revision|attempt|draft|v)[ _-]?(\d{1,4})\b", re.I)
_PROMPT = re.compile(r"(?:prompt|topic|question|task|q)[\W_]*(?:\d{1,3}|\b[a-z])\b", re.I)
_OWN_FILE = re.compile(
    r"(?:my )?(?:essay|draft|final|submission|comments?|timestamp|works cited|references)", re.I
)
_FIX = "If they are prompts, put a file prompt.txt in each, with the prompt's wording."


def as_submissions(documents: Sequence[Member], depth: int) -> list[Submission]:
    """Nothing if the subfolders below `depth` are the likelier to be prompts."""
    paths = {member: member.path.parts[depth:] for member in documents}
    sizes = Counter(parts[0] for parts in paths.values() if parts[1:])
    loose = len(paths) - sizes.total()
    if len(sizes) <= max(loose, 1):
        return []
    # Folders that most students have within their own are assignments.
    inner = {parts[:2] for parts in paths.values() if parts[2:] and not _ATTEMPT.match(parts[1])}
    is_parted = all(parts[:2] in inner for parts in paths.values() if parts[1:])
    is_parted = is_parted and 2 * len({folder for _, folder in inner}) <= len(inner)
    attempts = Counter(parts[:-1] for parts in paths.values() if parts[1:])
    usual = median(attempts.values() if is_parted else sizes.values())
    if (usual > MOST_FILES_EACH and len(sizes) <= usual) or all(map(_PROMPT.match, sizes)):
        return []
    # Files that bear numbers may be students', so it takes more folders to outweigh them.
    is_numbered = all(member.path.stem.isdigit() for member in documents)
    is_a_class = len(sizes) >= FOLDERS_TO_A_FILE * usual and not (is_numbered and usual > 2)
    telling = {parts[0] for parts in paths.values() if _is_a_students(parts)}
    is_plain = (usual == 1 and not is_numbered) or 2 * len(telling) > len(sizes)
    # Of a folder that holds a whole class, all essays but one would be lost.
    is_crowded = max(attempts.values()) > max(MOST_FILES_EACH, FOLDERS_TO_A_FILE * usual)
    is_crowded = is_crowded and max(attempts.values()) > len(sizes)
    if usual > MOST_FILES_EACH or is_crowded or not (is_a_class or is_plain):
        notice(
            f"Each of the folders {first_few(sizes)} is read as a prompt. If they are students', "
            "leave one essay in each."
        )
        return []
    notice(f"Each of the folders {first_few(sizes)} is read as one student's.", _FIX)
    found = [_submission(m, parts, is_parted) for m, parts in paths.items() if _is_work(parts)]
    return _drafts_first(found)


def _is_a_students(parts: Sequence[str]) -> bool:
    """A file that is only called essay, or one of several versions, is not named for its writer."""
    name, within = parts[-1].rpartition(".")[0], "/".join(parts[1:-1])
    return bool(_ATTEMPT.match(within) or (len(parts) == 2 and _OWN_FILE.fullmatch(name)))


def _is_work(parts: Sequence[str]) -> bool:
    is_teachers = any(folder.casefold().startswith("feedback") for folder in parts[1:-1])
    return not is_teachers and parts[0].casefold() not in ("index.html", "index.htm")


def _stage(member: Member) -> int | None:
    """Of a file that is called a draft, or final."""
    found = re.findall(r"(?<![a-z])(final|draft)(?![a-z])[ _-]?(\d?)", member.path.stem.casefold())
    return max((10 if word == "final" else int(n or 0) for word, n in found), default=None)


def _drafts_first(found: list[Submission]) -> list[Submission]:
    """A draft beside a later one is an earlier attempt, though it may be the longer."""
    stages = {one.member: n for one in found if (n := _stage(one.member)) is not None}
    beside = grouped((member.path.parent, n) for member, n in stages.items())
    earlier = {member for member, n in stages.items() if n < max(beside[member.path.parent])}
    return [replace(s, attempt=(s.attempt or 0) - 0.5) if s.member in earlier else s for s in found]


def _submission(member: Member, parts: Sequence[str], is_parted: bool) -> Submission:
    if not (within := "/".join(parts[1:])):
        return Submission(member, member.path.stem, "", label=member.path.name)
    numbered = _ATTEMPT.search("/".join(parts[1:-1]))
    question, attempt = parts[1] if is_parted else "", int(numbered[1]) if numbered else 0
    return Submission(member, parts[0], "", (), question, attempt, within)
