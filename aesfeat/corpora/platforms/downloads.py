"""A download of submissions: each student's files become one essay."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from statistics import median

from aesfeat.corpora.fields.prompt_files import GivenPrompts
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, REFUSED_SUFFIXES, read_essays
from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.platforms.essays import Answer, tabulate
from aesfeat.corpora.platforms.layouts import Submission
from aesfeat.support.messages import AesfeatError, counted, first_few, notice

LONGEST_NOTE, SHARE_OF_NOTE = 12, 0.25
"""Beside an unreadable file, fewer words or less of a usual essay only say "see the attachment"."""


def read_submissions(
    submissions: Sequence[Submission], name: str, encoding: str | None, unread: list[str]
) -> tuple[Table, GivenPrompts]:
    """The longest text that a student handed in is the essay. The other files go to `unread`."""
    levels = zip(*{submission.folders for submission in submissions}, strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    grouped: dict[tuple[str, str], list[Submission]] = defaultdict(list)
    for one in submissions:
        question = "/".join(filter(None, (*one.folders[shared:], one.question)))
        grouped[question, one.id].append(one)
    refused = {one.member: cause for one in submissions if (cause := _refusal(one))}
    read, unreadable = read_essays(
        (s.member for s in submissions if s.member not in refused), encoding
    )
    refused |= unreadable
    longest_note = max(LONGEST_NOTE, SHARE_OF_NOTE * _usual_length(grouped.values(), read))
    answers, several = [], []
    for (question, student), own in grouped.items():
        causes = [refused[one.member] for one in own if one.member in refused]
        texts = {s.member: read[s.member] for s in own if read.get(s.member) and not s.is_wording}
        wording = next((read.get(one.member, "") for one in own if one.is_wording), "")
        best = max(texts, key=lambda member: len(texts[member].split()), default=own[0].member)
        answer = Answer(student, own[0].student, texts.get(best, ""), best.name, question, wording)
        if causes and len(answer.text.split()) < longest_note:
            answer.text, answer.cause = "", " ".join(causes)
            notice(f"Not scored: {answer}. {answer.cause}")
        elif len(texts) + len(causes) > 1:
            several.append(f"{best.path.name} of {answer}")
            unread += [f"{member.path} (not the longest)" for member in texts if member != best]
            unread += [cause.rstrip(".") for cause in causes]
        answers.append(answer)
    if all(answer.cause for answer in answers):
        raise AesfeatError(f"No essay in {name} can be read. {answers[0].cause}")
    if several:
        notice(f"Of a student's several files, the longest is scored: {first_few(several, 30)}.")
    table, given = tabulate(answers, name)
    table.decisions.append(f"Read {counted(len(answers), 'submission')} in {name}.")
    return table, given


def _refusal(submission: Submission) -> str:
    member = submission.member
    if member.path.suffix.lower() not in (*DOCUMENT_SUFFIXES, *REFUSED_SUFFIXES, ".md", ""):
        return f"{member.name} is not a document. Ask for the essay as .docx or PDF."
    return submission.refusal and f"{member.name} {submission.refusal}"


def _usual_length(students: Iterable[Sequence[Submission]], texts: Mapping[Member, str]) -> float:
    return median(max(len(texts.get(one.member, "").split()) for one in own) for own in students)
