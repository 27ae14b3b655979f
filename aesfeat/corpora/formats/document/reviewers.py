"""Whose tracked changes are not the writer's own. Where nothing shows it, they are the writer's."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from aesfeat.support.messages import counted, first_few, notice, shown

HEADING_CHARACTERS = 200
_TITLE = r"(?:mrs?|ms|mx|miss|dr|prof|professor|coach)\b\.?"
_STAFF = re.compile(rf"^{_TITLE}|teacher|instructor|tutor|reviewer|grader|\bmarker", re.IGNORECASE)
_NOBODY = re.compile(
    r"^$|\b(?:user|author|unknown|owner|admin\w*|student|guest|un-?named)\b|docx|microsoft|apache",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"^\W{0,3}(?:(?:teacher|instructor|tutor)\S* )?(?:comments?|feedback|grade|score|note) ?:|"
    r"\b(?:good|great|nice|excellent|strong) (?:job|work|start|effort|thesis|essay)[,.!]|"
    r"\bwell done[,.!]|\bsee me\b|\byour (?:\w+ )?(?:essay|thesis|paragraphs?|argument|evidence|"
    r"introduction|conclusion|claims?|draft|writing|spelling|sentences?)\b|^\W?(?:awk|frag|sp)\b",
    re.IGNORECASE,
)
_SHEET = re.compile(
    r"___|\b(?:directions|instructions|prompt|rubric) ?:|\byour (?:essay|response|answer)\b|"
    r"\bwrite an? (?:\S+ ){0,3}(?:essay|letter|story)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Change:
    author: str
    text: str
    is_insertion: bool


@dataclass(frozen=True)
class Tracked:
    """What a document says of who wrote it."""

    file_name: str
    changes: Sequence[Change]
    untracked: str
    """The text that nobody's insertion holds."""
    creator: str
    commenters: Collection[str]

    def reviewers(self) -> set[str]:
        """The authors whose changes are to be undone, of which the user is told."""
        pieces: dict[str, list[str]] = {change.author: [] for change in self.changes}
        for change in self.changes:
            pieces[change.author] += [change.text] * change.is_insertion
        inserted = {author: " ".join(own) for author, own in pieces.items()}
        sizes = Counter({author: len(text.split()) for author, text in inserted.items()})
        ((busiest, most),), base = sizes.most_common(1), len(self.untracked.split())
        share = most / max(most + base, 1)
        verdicts = {
            a: self._is_writer(a, text, share * (a == busiest)) for a, text in inserted.items()
        }
        # On the teacher's template, the creator is the teacher.
        knows_creator = not (
            _NOBODY.search(self.creator)
            or self._is_staff(self.creator)
            or _SHEET.search(self.untracked)
        )
        is_known = knows_creator or True in verdicts.values()
        found = {
            author
            for author, verdict in verdicts.items()
            if verdict is False
            or (verdict is None and self._is_outsider(author, is_known, knows_creator))
        }
        self._tell(found)
        return found

    def _is_writer(self, author: str, inserted: str, share: float) -> bool | None:
        """By their name and what they inserted, which is this `share` of the text."""
        if _is_remark(inserted) and (share < 1 or self._is_staff(author)):
            return False
        if self._is_staff(author):
            return share > 0.75  # A student may write on a parent's computer.
        # The folder's name may be the teacher's.
        named = f"{PurePath(self.file_name).name} {self.untracked[:HEADING_CHARACTERS]}"
        return True if share > 0.5 or _is_named(author, named) else None

    def _is_outsider(self, author: str, is_known: bool, knows_creator: bool) -> bool:
        """`is_known` says that the file names its writer."""
        if knows_creator and (_is_named(author, self.creator) or _is_named(self.creator, author)):
            return False
        return not _NOBODY.search(author) and (is_known or author in self.commenters)

    def _is_staff(self, name: str) -> bool:
        """By the name itself, or by a title before it in the heading."""
        heading = self.untracked[:HEADING_CHARACTERS].lower()
        titled = re.findall(rf"\b{_TITLE} ?(\w+)(?: (\w+))?", heading)
        surname = name.lower().split()[-1:]
        return bool(_STAFF.search(name)) or any(s in pair for pair in titled for s in surname)

    def _tell(self, reviewers: Collection[str]) -> None:
        said = []
        for is_insertion, done in ((True, "inserted, left out"), (False, "deleted, kept")):
            own = (c for c in self.changes if c.author in reviewers)
            if words := " ".join(c.text for c in own if c.is_insertion == is_insertion).split():
                said.append(f"{counted(len(words), 'word')} {done}: {shown(' '.join(words))}")
        if said:
            names = first_few(map(shown, sorted(reviewers)))
            notice(
                f"{self.file_name} is read without the tracked changes of {names}, who does not "
                f"seem to be its writer ({'; '.join(said)}). If they are the student's own, accept "
                "them in the file."
            )


def _is_remark(inserted: str) -> bool:
    """Whether it speaks to the writer about the essay, and does so throughout."""
    return 60 * len(_REMARK.findall(inserted)) >= len(inserted.split()) > 0


def _is_named(person: str, text: str) -> bool:
    """Each part of the name is in the text, perhaps run together, as in a file's name."""
    parts = re.findall(r"[^\W\d_]{2,}", person[:HEADING_CHARACTERS].lower())
    words = re.findall(r"[^\W\d_]+", text[: 2 * HEADING_CHARACTERS].lower())
    is_run_together = len(parts) > 1 and all(part in "".join(words) for part in parts)
    return bool(parts) and (is_run_together or set(parts) <= set(words))
