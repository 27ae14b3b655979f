"""What students wrote on a platform becomes a table that reads like any other."""

from collections.abc import Sequence
from dataclasses import dataclass

from aesfeat.corpora.corpus import LONE_PROMPT, Alternative, Prompt
from aesfeat.corpora.fields.given_prompts import GivenPrompts
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import TEXT_KEYS, column_key
from aesfeat.support.messages import first_few, notice, option, shown


@dataclass
class Answer:
    """What one student wrote for one question."""

    id: str
    student: str
    text: str
    position: int | str
    question: str = ""
    wording: str = ""
    cause: str = ""
    """Why what was handed in gave no text."""
    handed_in: Sequence[Alternative] = ()
    """All the student's files or attempts, the latest first."""
    note: str = ""

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        """None where there is nothing but the essay to choose."""
        if all(one.text == self.text for one in self.handed_in):
            return ()
        names = {clean_essay(one.text): one.name for one in reversed(self.handed_in)}
        texts = dict.fromkeys(clean_essay(one.text) for one in self.handed_in)
        found = tuple(Alternative(names[text], text) for text in texts if text)
        return found if set(texts) - {"", clean_essay(self.text)} else ()

    @property
    def unscored(self) -> str:
        others = (one.text for one in self.handed_in if one.text != self.text)
        return "\n\n".join(map(clean_essay, (*others, self.note))).strip()

    def __str__(self) -> str:
        return (
            f"{self.student} ({self.id})" if self.student.strip() not in ("", self.id) else self.id
        )


def tabulate(
    answers: Sequence[Answer], name: str, *, has_prompts: bool = False
) -> tuple[Table, GivenPrompts]:
    """`has_prompts` says that another column will name the prompts of a lone question."""
    cleaned = {wording: clean_essay(wording) for wording in {a.wording for a in answers}}
    # A question that only says "Essay" sets no task.
    cleaned |= {wording: "" for wording in cleaned if column_key(wording) in TEXT_KEYS}
    wordings = grouped((answer.question, cleaned[answer.wording]) for answer in answers)
    ids = [f"{a.question}/{a.id}" if len(wordings) > 1 else a.id for a in answers]
    rows = [[essay_id, answer.text] for essay_id, answer in zip(ids, answers, strict=True)]
    table = Table(name, ["id", "essay"], rows, [answer.position for answer in answers])
    table.roles |= {"ID": "id", "essay": "essay"}
    table.add_column("cause", (answer.cause for answer in answers), role="cause")
    table.add_column("unscored text", (answer.unscored for answer in answers), role="unscored")
    students = (" ".join(answer.student.split()) for answer in answers)
    table.students = {i: student for i, student in zip(ids, students, strict=True) if student}
    choices = zip(ids, (answer.alternatives for answer in answers), strict=True)
    table.alternatives = {essay_id: own for essay_id, own in choices if own}
    # A question that is drawn at random is another prompt for each of its wordings.
    drawn = {question for question, found in wordings.items() if len(set(found) - {""}) > 1}
    given = GivenPrompts(name=name)
    if len(wordings) > 1 or drawn:
        prompts = [(a.question in drawn and cleaned[a.wording]) or a.question for a in answers]
        table.add_column("prompt_id", prompts, role="prompt")
    if len(wordings) > 1:
        worded = ((question, max(own, key=len)) for question, own in wordings.items())
        listed = (f"{question} ({shown(text)})" if text else question for question, text in worded)
        notice(
            f"{name} has several questions or folders. Each is a prompt: {first_few(listed, 10)}.",
            f"IDs are such as {ids[0]}, and {option('only_prompts')} keeps some.",
        )
    if any(cleaned.values()) and (has_prompts or "prompt" in table.roles):
        table.add_column("prompt_text", (cleaned[answer.wording] for answer in answers))
    elif any(cleaned.values()):
        given.prompts.append(Prompt(LONE_PROMPT, max(cleaned.values(), key=len)))
    if silent := [str(a) for a in answers if not (a.cause or clean_essay(a.text))]:
        notice(f"Not scored, since they gave no text: {first_few(dict.fromkeys(silent), 30)}.")
    return table, given
