"""Reads the files that students handed in, and chooses each student's essay."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from aesfeat.corpora.corpus import Alternative
from aesfeat.corpora.fields.given_prompts import GivenPrompts
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, REFUSED_SUFFIXES, read_essays
from aesfeat.corpora.formats.files import Member, shared_depth
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.platforms.answers import Answer, tabulate
from aesfeat.corpora.platforms.layouts import Submission
from aesfeat.support.messages import AesfeatError, counted, first_few, notice

LONGEST_NOTE, SHARE_OF_NOTE = 12, 0.25
"""Beside an unreadable file, fewer words or less of a usual essay only say "see the attachment"."""
SHARE_OF_SUPPLEMENT = 1 / 3
"""A later attempt with less of an earlier one's words adds to it, as a list of sources does."""


def read_submissions(
    submissions: Sequence[Submission], name: str, encoding: str | None, unread: list[str]
) -> tuple[Table, GivenPrompts]:
    """The longest text of a student's last attempt is the essay. The other files go to `unread`."""
    shared = shared_depth(submission.folders for submission in submissions)
    questions = ("/".join(filter(None, (*s.folders[shared:], s.question))) for s in submissions)
    handed_in = grouped(((q, s.id), s) for q, s in zip(questions, submissions, strict=True))
    refused = {one.member: cause for one in submissions if (cause := _refusal(one))}
    members = (s.member for s in submissions if s.member not in refused and s.text is None)
    read, unreadable = read_essays(members, encoding)
    read |= {one.member: one.text for one in submissions if one.text}
    refused |= unreadable
    words = {
        s.member: 0 if s.is_wording else len(read.get(s.member, "").split()) for s in submissions
    }
    for member in _handed_out(handed_in.values(), {m: read[m] for m in words if words[m]}):
        words[member] = 0
        unread.append(f"{member.path} (most students have this same file)")
    lengths = (max(words[one.member] for one in own) for own in handed_in.values())
    longest_note = max(LONGEST_NOTE, SHARE_OF_NOTE * median(lengths))
    answers, several, repeated = [], [], []
    for (question, student), own in handed_in.items():
        attempts = _attempts(own)
        last = _counting(attempts, words, refused)
        best = max(last, key=lambda one: words[one.member])
        causes = [refused[one.member] for one in last if one.member in refused]
        wording = next((read.get(one.member, "") for one in own if one.is_wording), "")
        text = read[best.member] if words[best.member] else ""
        answer = Answer(student, best.student, text, best.member.name, question, wording)
        texts = [one for attempt in attempts for one in attempt if words[one.member]]
        answer.handed_in = [Alternative(one.label, read[one.member]) for one in texts]
        answer.note = "\n\n".join(filter(None, (one.note for one in own)))
        if causes and words[best.member] < longest_note:
            answer.text, answer.cause = "", " ".join(causes)
            notice(f"Not scored: {answer}. {answer.cause}")
        else:
            rivals = [one.member.path for one in texts if one in last and one is not best]
            unread += [f"{path} (not the longest)" for path in rivals]
            unread += [cause.rstrip(".") for cause in causes]
            several += [f"{best.label} of {answer}"] * bool(rivals or causes)
            repeated += [f"{best.label} of {answer}"] * (len(attempts) > 1)
        answers.append(answer)
    if all(answer.cause for answer in answers):
        raise AesfeatError(f"No essay in {name} can be read. {answers[0].cause}")
    if repeated:
        notice(f"Of several attempts, the last with an essay is scored: {first_few(repeated, 30)}.")
    if several:
        notice(f"Of a student's several files, the longest is scored: {first_few(several, 30)}.")
    table, given = tabulate(answers, name)
    table.decisions.append(f"Read {counted(len(answers), 'submission')} in {name}.")
    return table, given


def _handed_out(
    students: Collection[Sequence[Submission]], texts: Mapping[Member, str]
) -> list[Member]:
    """The instructions or a reading, which come back unchanged beside a student's own work."""
    files = [[one.member for one in own if one.member in texts] for own in students]
    counts = Counter(text for own in files for text in {texts[member] for member in own})
    common = {text for text, count in counts.items() if count > max(2, len(files) / 2)}
    writers = (own for own in files if any(texts[member] not in common for member in own))
    return [member for own in writers for member in own if texts[member] in common]


def _attempts(own: Sequence[Submission]) -> list[list[Submission]]:
    """The files of each, the last attempt first. Attempts in an unknown order count as one."""
    if any(one.attempt is None for one in own):
        if len(dates := dict.fromkeys(one.parts["date"] for one in own)) > 1:
            notice(f"aesfeat cannot tell which of these is the latest: {first_few(dates)}.")
        return [list(own)]
    attempts = grouped((one.attempt or 0, one) for one in own)
    return [attempts[number] for number in sorted(attempts, reverse=True)]


def _counting(
    attempts: Sequence[list[Submission]], words: Mapping[Member, int], refused: Mapping[Member, str]
) -> list[Submission]:
    """An attempt that cannot be read still counts, so that no earlier draft is scored for it."""
    least = SHARE_OF_SUPPLEMENT * max(words[one.member] for own in attempts for one in own)
    return next(
        own for own in attempts if any(words[s.member] >= least or s.member in refused for s in own)
    )


def _refusal(submission: Submission) -> str:
    member = submission.member
    if member.path.suffix.lower() not in (*DOCUMENT_SUFFIXES, *REFUSED_SUFFIXES, ".md", ""):
        return f"{member.name} is not a document. Ask for the essay as .docx or PDF."
    return submission.refusal and f"{member.name} {submission.refusal}"
