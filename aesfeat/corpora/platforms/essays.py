"""The essays found in a platform's files become a table that reads like any other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.prompt_files import GivenPrompts
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import TEXT_KEYS, column_key
from aesfeat.support.messages import first_few, notice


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

    def __str__(self) -> str:
        return f"{self.student} ({self.id})" if self.student.strip() else self.id


def tabulate(
    answers: Sequence[Answer], name: str, *, has_prompts: bool = False
) -> tuple[Table, GivenPrompts]:
    """`has_prompts` says that another column will name the prompts of a lone question."""
    cleaned = {wording: clean_essay(wording) for wording in {a.wording for a in answers}}
    # A question that only says "Essay" sets no task.
    cleaned |= {wording: "" for wording in cleaned if column_key(wording) in TEXT_KEYS}
    wordings = defaultdict(set)
    for answer in answers:
        wordings[answer.question].add(cleaned[answer.wording])
    ids = [f"{a.question}/{a.id}" if len(wordings) > 1 else a.id for a in answers]
    rows = [[essay_id, answer.text] for essay_id, answer in zip(ids, answers, strict=True)]
    table = Table(name, ["id", "essay"], rows, [answer.position for answer in answers])
    table.roles |= {"ID": "id", "essay": "essay"}
    table.add_column("cause", (answer.cause for answer in answers))
    table.roles["cause"] = "cause"
    table.students = {
        i: name for i, a in zip(ids, answers, strict=True) if (name := a.student.strip())
    }
    # A question that is drawn at random is another prompt for each of its wordings.
    drawn = {question for question, found in wordings.items() if len(found - {""}) > 1}
    given = GivenPrompts(name=name)
    if len(wordings) > 1 or drawn:
        prompts = [(a.question in drawn and cleaned[a.wording]) or a.question for a in answers]
        table.add_column("prompt_id", prompts)
        table.roles["prompt"] = "prompt_id"
    if len(wordings) > 1:
        notice(
            f"{name} has several questions or folders. Each is a prompt: "
            f"{first_few(wordings, 10)}. IDs are such as {ids[0]}. --only-prompts keeps some."
        )
    if any(cleaned.values()) and (has_prompts or "prompt" in table.roles):
        table.add_column("prompt_text", (cleaned[answer.wording] for answer in answers))
    elif any(cleaned.values()):
        given.prompts.append(Prompt(LONE_PROMPT, max(cleaned.values(), key=len)))
    if silent := [str(a) for a in answers if not (a.cause or clean_essay(a.text))]:
        notice(f"Not scored, since they gave no text: {first_few(dict.fromkeys(silent), 30)}.")
    return table, given
