"""A download of submissions: each student's files become one essay."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from aesfeat.corpora import limits
from aesfeat.corpora.fields.prompt_files import GivenPrompts
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, REFUSED_SUFFIXES, read_member
from aesfeat.corpora.formats.files import Member, UnreadableFile
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.platforms.essays import Answer, tabulate
from aesfeat.corpora.platforms.layouts import Submission
from aesfeat.support.messages import AesfeatError, counted, first_few, notice

LONGEST_NOTE = 12
"""So few words beside a file that cannot be read only say "see the attachment"."""
MOST_OVERSIZED = 3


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
    answers, several, oversized = [], [], 0
    for (question, student), own in grouped.items():
        texts, causes, wording = dict[Member, str](), [], ""
        for one in own:
            try:
                text = _read(one, encoding)
            except AesfeatError as error:
                # One student's book doesn't stop the class, but an archive of them does.
                oversized += not isinstance(error, UnreadableFile)
                if oversized > MOST_OVERSIZED:
                    raise
                causes.append(str(error))
            else:
                wording = text if one.is_wording else wording
                texts |= {one.member: text} if text and not one.is_wording else {}
        best = max(texts, key=lambda member: len(texts[member].split()), default=own[0].member)
        answer = Answer(student, own[0].student, texts.get(best, ""), best.name, question, wording)
        if causes and len(answer.text.split()) < LONGEST_NOTE:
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


def _read(submission: Submission, encoding: str | None) -> str:
    member = submission.member
    if submission.refusal:
        raise UnreadableFile(f"{member.name} {submission.refusal}")
    if member.path.suffix.lower() not in (*DOCUMENT_SUFFIXES, *REFUSED_SUFFIXES, ".md", ""):
        raise UnreadableFile(f"{member.name} is not a document. Ask for the essay as .docx or PDF.")
    text = read_member(member, encoding)
    limits.check_essay_length(len(text), f"The essay in {member.name}")
    return text
