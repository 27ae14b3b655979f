"""A folder for each student, from a platform whose layout is not known or from a teacher's hand."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.platforms.layouts import Submission
from aesfeat.support.messages import first_few, notice

MOST_FILES_EACH = 5
"""A student's folder usually holds no more, and a prompt's no fewer."""
FOLDERS_TO_A_FILE = 4
"""A class has so many times more students than each has files."""
_ATTEMPT = re.compile(r"(?:^|/)(?:version|revision|attempt|draft|v)[ _-]?(\d{1,4})\b", re.I)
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
    if usual > MOST_FILES_EACH and len(sizes) <= usual:
        return []
    # Files that bear numbers may be students', so it takes more folders to outweigh them.
    is_plain = usual == 1 and not all(member.path.stem.isdigit() for member in documents)
    if usual > MOST_FILES_EACH or (len(sizes) < FOLDERS_TO_A_FILE * usual and not is_plain):
        notice(
            f"Each of the folders {first_few(sizes)} is read as a prompt. If they are students', "
            "leave one essay in each."
        )
        return []
    notice(f"Each of the folders {first_few(sizes)} is read as one student's.", _FIX)
    return [_submission(m, parts, is_parted) for m, parts in paths.items() if _is_work(parts)]


def _is_work(parts: Sequence[str]) -> bool:
    return parts[0].casefold() not in ("index.html", "index.htm")


def _submission(member: Member, parts: Sequence[str], is_parted: bool) -> Submission:
    if not (within := "/".join(parts[1:])):
        return Submission(member, member.path.stem, "", label=member.path.name)
    numbered = _ATTEMPT.search("/".join(parts[1:-1]))
    question, attempt = parts[1] if is_parted else "", int(numbered[1]) if numbered else 0
    return Submission(member, parts[0], "", (), question, attempt, within)
