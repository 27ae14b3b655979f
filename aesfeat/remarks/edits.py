"""The teacher's changes to feedback, as plain data that outlasts another scoring.

One essay's edits map keys to the teacher's text, and no text removes a remark. A key names the
words that its remark is about, since a remark's number and even its offsets may change.
"""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from aesfeat.corpora.formats.cells import clean_text
from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback.draft import Annotation, Draft, Remark, quoted
from aesfeat.remarks.feedback.needs import NEEDS
from aesfeat.remarks.feedback.review import annotation_steps
from aesfeat.support.messages import AesfeatError, counted, shown, unknown

Edits = Mapping[str, str]
STRENGTH, STEP, MARK, COMMENT = "strength", "step", "mark", "comment"
OWN = "teacher"
"""The kind of a remark that the teacher added."""
LONGEST_TEXT, LONGEST_FIX = 5000, 25
_KEY = re.compile(rf"({STRENGTH}|{STEP}|{MARK}|{COMMENT})~([\w%.-]*)~(\d{{1,6}})~([\w%.~-]*)", re.A)


@dataclass(frozen=True)
class TeachersRemark(Remark):
    by_teacher: bool = True


@dataclass(frozen=True)
class TeachersAnnotation(Annotation):
    by_teacher: bool = True

    @property
    def is_on_a_sentence(self) -> bool:
        return not self.fix


@dataclass(frozen=True)
class EditedFeedback(Feedback):
    teachers_comments: tuple[str, ...] = ()
    """On the essay as a whole."""

    @property
    def comment(self) -> str:
        lines = (re.sub(": +", ": ", line, count=1) for line in super().comment.splitlines())
        return "\n\n".join(filter(None, [*self.teachers_comments, "\n".join(lines)]))

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"teachers_comments": list(self.teachers_comments)}


class Editable(NamedTuple):
    key: str
    part: str
    """`strength`, `step`, `mark` (a correction in the text) or `comment`."""
    quote: str
    """The student's words that it is about."""
    original: str
    """The machine's text, which is empty if only the teacher says this."""
    text: str
    """As it stands, which is empty if it is removed."""


class _Key(NamedTuple):
    part: str
    kind: str
    earlier: int
    """How often its words stand in the text before it."""
    words: str

    def __str__(self) -> str:
        kind = quote(self.kind, safe="").replace("~", "%7E")
        return f"{self.part}~{kind}~{self.earlier}~{quote(self.words, '', errors='replace')}"

    @classmethod
    def parse(cls, key: str) -> "_Key":
        if not (found := _KEY.fullmatch(key)):
            raise AesfeatError(f"{shown(key)} names no remark. Take keys from `editable`.")
        return cls(found[1], unquote(found[2]), int(found[3]), unquote(found[4]))

    @classmethod
    def of(cls, part: str, said: Remark | Annotation, text: str) -> "_Key":
        if said.start is None:
            return cls(part, said.kind, 0, said.message)
        words = text[said.start : said.end]
        return cls(part, said.kind, sum(at < said.start for at in _places(words, text)), words)

    def place(self, text: str) -> tuple[int, int] | None:
        found = _places(self.words, text)[self.earlier :] if self.kind != OWN else []
        return (found[0], found[0] + len(self.words)) if found else None


def _places(words: str, text: str) -> list[int]:
    pattern = rf"(?<!\w){re.escape(words)}(?!\w)"
    return [found.start() for found in re.finditer(pattern, text)] if words else []


class _Entry(NamedTuple):
    key: str
    part: str
    said: Remark | Annotation | None
    """What the machine says, if it still does."""
    text: str | None
    """The teacher's, if there is any."""


def own_key(part: str) -> str:
    """For a new `strength`, `step` or `comment`. One key may serve for a whole class."""
    if part not in (STRENGTH, STEP, COMMENT):
        raise unknown("part", part, (STRENGTH, STEP, COMMENT))
    return str(_Key(part, OWN, 0, secrets.token_hex(4)))


def _entries(feedback: Feedback, edits: Edits) -> Iterator[_Entry]:
    """Each edit with its remark. One that has moved is known by being alone of its kind."""
    texts = {_Key.parse(key): _checked(text) for key, text in edits.items()}
    parts: dict[str, Sequence[Remark | Annotation]] = {
        STRENGTH: feedback.strengths,
        STEP: feedback.steps,
        MARK: feedback.marks,
    }
    said = [(_Key.of(part, x, feedback.text), x) for part, own in parts.items() for x in own]
    keys = {key for key, _ in said}
    loose = [key for key in texts if key not in keys]
    for key, one in said:
        if key not in texts and key.part != MARK:
            alike = [other for other in loose if other[:2] == key[:2]]
            rivals = [other for other in keys if other[:2] == key[:2] and other not in texts]
            if len(alike) == len(rivals) == 1:
                loose.remove(key := alike[0])
        yield _Entry(str(key), key.part, one, texts.get(key))
    yield from (_Entry(str(key), key.part, None, texts[key]) for key in loose if texts[key])


def _checked(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        size = counted(len(text), "character")
        raise AesfeatError(f"A comment has {size}, and the limit is {LONGEST_TEXT:,}. Shorten it.")
    return clean_text(text).strip()


def _wording(said: Remark | Annotation) -> str:
    if isinstance(said, Annotation):
        return said.fix or said.message
    return f"{said.title} {said.message}".strip()


def editable(feedback: Feedback, edits: Edits | None = None) -> list[Editable]:
    """All that the teacher can change or restore. `feedback` is the machine's, without edits."""
    entries = list(_entries(feedback, edits or {}))
    marks, found = _marks(feedback, entries), []
    for key, part, said, text in entries:
        named = _Key.parse(key)
        if said is None:
            words = named.words if part == MARK else ""
        else:
            words = "" if said.start is None else feedback.text[said.start : said.end]
        if part == STEP and isinstance(said, Remark):
            said = _in_step(said, feedback, marks)
            if said is None and text is None:
                continue
        original = _wording(said) if said else ""
        found.append(Editable(key, part, words, original, original if text is None else text))
    return found


def edited(feedback: Feedback, edits: Edits) -> Feedback:
    """Apply them last. What the teacher wrote stays, even if its remark is gone."""
    if not edits:
        return feedback
    entries = list(_entries(feedback, edits))
    marks = _marks(feedback, entries)
    remarks: dict[str, list[Remark]] = {STRENGTH: [], STEP: []}
    comments = []
    for key, part, said, text in entries:
        named = _Key.parse(key)
        if part == COMMENT and text:
            comments.append(text)
        elif part == MARK:
            # Its words are gone, or the page does not show the essay.
            if text and (feedback.passages or not (said or named.place(feedback.text))):
                comments.append(text if feedback.passages else f"{quoted(named.words)}: {text}")
        elif text:
            place = (said.start, said.end) if said else named.place(feedback.text) or (None, None)
            remarks[part].append(TeachersRemark(named.kind, "", text, *place))
        elif text is None and isinstance(said, Remark):
            remarks[part] += filter(
                None, [_in_step(said, feedback, marks) if part == STEP else said]
            )
    for own in remarks.values():  # What the teacher added comes first.
        own.sort(key=lambda remark: remark.kind != OWN)
    kept = {field.name: getattr(feedback, field.name) for field in fields(Feedback)}
    kept.update(strengths=tuple(remarks[STRENGTH]), steps=tuple(remarks[STEP]), marks=marks)
    return EditedFeedback(**kept, teachers_comments=tuple(comments))


def _marks(feedback: Feedback, entries: Sequence[_Entry]) -> tuple[Annotation, ...]:
    """A step that is removed takes the mark on the sentence that it quotes with it."""
    removed = {_where(e.said) for e in entries if e.part == STEP and e.said and e.text == ""}
    marks: list[Annotation] = []
    for key, _, said, text in (entry for entry in entries if entry.part == MARK):
        if text is None and isinstance(said, Annotation):
            marks += [] if said.is_on_a_sentence and _where(said) in removed else [said]
        elif text and not feedback.passages:
            named = _Key.parse(key)
            if place := _where(said)[1:] if said else named.place(feedback.text):
                is_a_fix = max(len(text), len(named.words)) <= LONGEST_FIX and "\n" not in text
                message = f"Change “{named.words}” to “{text}”." if is_a_fix else text
                marks.append(TeachersAnnotation(named.kind, *place, message, text * is_a_fix))
    return tuple(sorted(marks, key=lambda note: (note.start, -note.end)))


def _where(said: Remark | Annotation) -> tuple[str, int, int]:
    return said.kind, said.start or 0, said.end or 0


def _in_step(step: Remark, feedback: Feedback, marks: Sequence[Annotation]) -> Remark | None:
    """A step that sums up corrections must not repeat one that the teacher has changed."""
    before, after = ([x for x in own if x.kind == step.kind] for own in (feedback.marks, marks))
    if before == after or _where(step) not in map(_where, before):
        return step
    known = after if step.kind in NEEDS else []
    return next(annotation_steps(Draft(feedback.text, feedback.prompt), known), None)
