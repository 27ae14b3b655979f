"""How each platform names the files that students hand in."""

import re
from collections.abc import Sequence
from dataclasses import replace

from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES
from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.platforms import blackboard, canvas, moodle
from aesfeat.corpora.platforms.layouts import Download, Submission
from aesfeat.corpora.platforms.moments import moment

LONGEST_PATH = 1000
_PART = r"(?:(?! - )[^/])*"
"""Of a name whose parts are joined by dashes."""


def _one_name_each(found: list[Submission]) -> list[Submission]:
    """A number that several students bear is not theirs, and would make them attempts of one."""
    is_own = len({one.id for one in found}) == len({(one.id, one.student) for one in found})
    return found if is_own else [replace(one, id=one.student) for one in found]


def _by_student_first(found: list[Submission]) -> list[Submission]:
    """A teacher's own folder of that name may have the assignments outside, and students inside."""
    is_turned = len({one.question for one in found}) > len({one.id for one in found})
    return [] if is_turned and not any(one.attempt for one in found) else found


BRIGHTSPACE = Download(
    "Brightspace",
    [rf"(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- (?P<date>{_PART}\d{{4}}{_PART})(?:/| - )"],
    _one_name_each,
    own_files=r"index\.html$",
)
SCHOOLOGY = Download(
    "Schoology",
    [
        rf"(?P<name>[^/]+?)(?: - ?(?P<id>{_PART}))?/"
        r"(?i:revis|révis)\w+ (?P<attempt>\d+) - [^/]+/"
    ],
)
TEAMS = Download(
    "Teams",
    [
        r"(?i:submitted files)[^/]*/(?P<name>[^/]+)/(?P<question>(?!Version \d)[^/]+)/"
        r"(?:Version (?P<attempt>\d+)/)?"
    ],
    _by_student_first,
    own_files=r"(?i:working files)/",
)
# Canvas is last, since a student's own name for a file may look like one of Canvas's.
DOWNLOADS = (moodle.DOWNLOAD, blackboard.DOWNLOAD, BRIGHTSPACE, SCHOOLOGY, TEAMS, canvas.DOWNLOAD)


def find_submissions(members: Sequence[Member]) -> tuple[str, list[Submission], list[Member]]:
    """The platform that named most of the documents, what was handed in, and its own files."""
    paths = {member: _path(member) for member in members if not member.is_hidden}
    for download in DOWNLOADS:
        patterns = [re.compile(f"(?:^|/){pattern}") for pattern in download.paths]
        found = list(filter(None, (_submission(m, path, patterns) for m, path in paths.items())))
        if not (found := found and download.refine(found)):
            continue
        others = paths.keys() - {one.member for one in found}
        own = [m for m in paths if m in others and re.search(f"/{download.own_files}", paths[m])]
        documents = sum(m.path.suffix.lower() in DOCUMENT_SUFFIXES for m in paths.keys() - own)
        if 2 * len(found) > documents:
            return download.name, found, own
    return "", [], []


def _path(member: Member) -> str:
    """With the folder above it, since a lone student's passes for one that wraps the archive."""
    parts = member.name.replace("\\", "/").split("/")
    above = parts[-len(member.path.parts) - 1 : -len(member.path.parts)]
    return "/".join([*above, *member.path.parts])[:LONGEST_PATH]


def _submission(
    member: Member, path: str, patterns: Sequence[re.Pattern[str]]
) -> Submission | None:
    if not (found := next(filter(None, (pattern.search(path) for pattern in patterns)), None)):
        return None
    parts = found.groupdict("")
    attempt = moment(parts["date"]) if "date" in parts else float(parts.get("attempt") or 0)
    # What tells a student's files apart begins with the attempt.
    begins = [found.start(part) for part in ("date", "attempt") if parts.get(part)]
    start = path.rfind("/", 0, begins[0]) + 1 if "attempt" in parts and begins else sum(begins)
    return Submission(
        member,
        parts.get("id", "").strip() or parts["name"],
        parts.get("name", ""),
        tuple(path[: found.start()].split("/")),
        parts.get("question", ""),
        attempt,
        path[start:] if begins else member.path.name,
        parts,
    )
