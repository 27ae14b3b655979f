"""What is said of an argument: its best parts, and the steps that would raise it most.

`benchmarks/argument_remarks.py` defines when each remark is true by the raters' labels, and
measures how often it is. A remark is made only from the chance in `SURE`.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from aesfeat.remarks.feedback.case import EFFECTIVE, IMPROVABLE, SOUND, Case
from aesfeat.remarks.feedback.draft import Remark
from aesfeat.remarks.feedback.needs import step
from aesfeat.remarks.feedback.strengths import praise
from aesfeat.remarks.feedback.task import asks_for_the_other_side
from aesfeat.scorers.assignments import sets_a_reading
from aesfeat.text.argument.elements import Element

SURE = {
    "convincing": 0.7,
    "answered": 0.7,
    "backed": 0.7,
    "position": 0.7,
    "reason": 0.7,
    "rounded": 0.7,
    "lead": 0.7,
    "thesis": 0.7,
    "other-side": 0.7,
    "reasons": 0.7,
    "evidence": 0.7,
    "rebuttal": 0.7,
    "explain": 0.7,
    "conclusion": 0.7,
    "develop": 0.7,
    "sharpen": 0.7,
    "ending": 0.7,
    "counter": 0.7,
    "opening": 0.7,
    "stretch": 0.7,
}
STRONG = 0.6
"""The strength from which an essay is ready for more than its task asks."""
THIN, BRIEF = 45, 30
"""In words: of evidence, and of a conclusion."""
_GIVES_A_REASON = re.compile(r"\b(?:bec\w+|since|due to|so that|reasons?|as (?:it|they))\b", re.I)


class Finding(NamedTuple):
    remark: Remark
    chance: float


def sure(findings: Iterator[Finding]) -> list[Remark]:
    return [remark for remark, chance in findings if chance >= SURE[remark.kind]]


def argument_strengths(case: Case) -> Iterator[Finding]:
    """The hardest things to do come first, and the strongest part of each type."""
    draft = case.draft

    def best(kind: str) -> list[Element]:
        return sorted(case.of_type(kind), key=lambda element: -element.strength)

    details = [s for e in best("evidence") for s in draft.most_specific(e)[:1]]
    for detail in details:
        message = f"Details like this give a reader grounds to agree: {draft.quote(detail, 44)}"
        yield Finding(
            praise("convincing", message, detail), case.chance(detail, "evidence", EFFECTIVE)
        )
    for objection in best("counterclaim"):
        reply = case.after(objection)
        if (
            reply
            and reply.type == "rebuttal"
            and draft.is_own(both := replace(objection, end=reply.end))
        ):
            message = f"You raise {draft.quote(objection, 20)} and reply {draft.quote(reply, 20)}"
            chance = case.chance(both, "counterclaim rebuttal", SOUND)
            yield Finding(praise("answered", message, both), chance)
    for detail in details:
        message = f"This gives your reader something to go on: {draft.quote(detail, 44)}"
        yield Finding(praise("backed", message, detail), case.chance(detail, "evidence", SOUND))
    for kind, part, does in (
        ("position", "position", "This tells your reader what you will argue"),
        ("reason", "claim", "This tells your reader why they should agree"),
        ("rounded", "conclusion", "This brings your reader back to your case"),
        ("lead", "lead", "This brings your reader to the issue"),
    ):
        for element in filter(draft.can_be_praised, best(part)):
            message = f"{does}: {draft.quote(element, 35)}"
            yield Finding(praise(kind, message, element), case.chance(element, part, SOUND))


def argument_steps(case: Case) -> Iterator[Finding]:
    """What is missing comes before what could be better."""
    if case.elements and case.draft.sentences:
        for find in (_position, _other_side, _reasons, _unsupported, _unanswered, _unexplained):
            yield from find(case)
        for find in (_conclusion, _undeveloped, _bare_position, _brief_ending, _further):
            yield from find(case)


def _position(case: Case) -> Iterator[Finding]:
    place = next(iter(case.of_type("position")), case.draft.sentences[0])
    message = (
        f"A reader needs to know early which side you take. Near {case.draft.quote(place, 8)} "
        "answer the task in one sentence. Try: “I believe that … because …”"
    )
    yield Finding(step("thesis", message, place), case.lacks("position", SOUND))


def _other_side(case: Case) -> Iterator[Finding]:
    if asks_for_the_other_side(case.draft.prompt):
        yield from _objection(case, "other-side", "The task asks for this.")


def _objection(case: Case, kind: str, why: str) -> Iterator[Finding]:
    if case.of_type("counterclaim", "rebuttal"):
        return
    ending = case.of_type("conclusion")
    place = ending[-1] if ending else case.draft.sentences[-1]
    message = (
        f"{why} What is the best thing that someone who disagrees could say? "
        f"{'Before' if ending else 'After'} {case.draft.quote(place, 8)} give it, and reply. "
        "Try: “Some people argue that … However, …”"
    )
    yield Finding(step(kind, message, place), case.lacks("counterclaim rebuttal"))


def _reasons(case: Case) -> Iterator[Finding]:
    if len(case.of_type("claim")) < 2:
        place = next(iter(case.of_type("position")), case.draft.sentences[0])
        message = (
            f"Why should a reader agree with you? After {case.draft.quote(place, 8)} give two or "
            "three different reasons, and start a paragraph with each. Try: “One reason is that …”"
        )
        yield Finding(step("reasons", message, place), 1 / (1 + case.count("claim", SOUND) ** 2))


def _unsupported(case: Case) -> Iterator[Finding]:
    """Reasons that come before any evidence may only announce what follows."""
    first = next((e.start for e in case.of_type("evidence")), 0)
    for claim in case.of_type("claim"):
        following = case.after(claim)
        if claim.start >= first and not (following and following.type == "evidence"):
            message = (
                f"You say {case.draft.quote(claim, 20)} and move on. How do you know? "
                f"Add {_a_detail(case)}. Try: “For example, …”"
            )
            chance = case.chance(claim, "claim")
            chance *= 1 - case.chance(following, "evidence") if following else 1
            yield Finding(step("evidence", message, claim), chance)


def _unanswered(case: Case) -> Iterator[Finding]:
    for objection in () if case.of_type("rebuttal") else case.of_type("counterclaim"):
        message = (
            f"You give the other side in {case.draft.quote(objection, 20)} Why does your view "
            "still stand? Try: “That may be true, but …”"
        )
        chance = case.chance(objection, "counterclaim") * case.lacks("rebuttal")
        yield Finding(step("rebuttal", message, objection), chance)


def _unexplained(case: Case) -> Iterator[Finding]:
    for evidence in case.of_type("evidence"):
        quotation = case.draft.closing_quotation(evidence)
        if quotation and case.draft.ends_a_paragraph(evidence):
            message = (
                f"Your paragraph stops at the quotation {case.draft.quote(quotation, 10)} What "
                "does it prove? Add a sentence of your own. Try: “This shows that …”"
            )
            chance = case.chance(quotation, "evidence", IMPROVABLE)
            yield Finding(step("explain", message, quotation), chance)


def _conclusion(case: Case) -> Iterator[Finding]:
    if not case.of_type("conclusion"):
        last = case.draft.sentences[-1]
        message = (
            f"After {case.draft.quote(last, 8)} add a last paragraph that gathers your reasons and "
            "says what should happen. Try: “For these reasons, …”"
        )
        yield Finding(step("conclusion", message, last), case.lacks("conclusion"))


def _undeveloped(case: Case) -> Iterator[Finding]:
    draft = case.draft
    for evidence in sorted(case.of_type("evidence"), key=lambda element: element.strength):
        if draft.length(evidence) < THIN:
            advice = (
                f"Add {_a_detail(case)}, and say what it proves. "
                "Try: “For example, … This shows that …”"
            )
        else:
            advice = (
                "Which one detail here would best persuade a doubter? Make it exact, and say how "
                "it supports your view. Try: “This matters because …”"
            )
        message = f"The part from {draft.quote(evidence, 12)} could be more convincing. {advice}"
        yield Finding(
            step("develop", message, evidence), case.chance(evidence, "evidence", IMPROVABLE)
        )


def _bare_position(case: Case) -> Iterator[Finding]:
    for position in case.of_type("position")[:1]:
        following = case.after(position)
        goes_on = (
            following and following.type == "claim" and not case.draft.ends_a_paragraph(position)
        )
        if not goes_on and not _GIVES_A_REASON.search(
            case.draft.text, position.start, position.end
        ):
            message = (
                f"You write {case.draft.quote(position, 25)} Make one sentence name the issue, "
                "your side and your main reason. Try: “… should … because …”"
            )
            chance = case.chance(position, "position", IMPROVABLE)
            yield Finding(step("sharpen", message, position), chance)


def _brief_ending(case: Case) -> Iterator[Finding]:
    endings = case.of_type("conclusion")
    if endings and sum(map(case.draft.length, endings)) < BRIEF:
        message = (
            f"Your ending, {case.draft.quote(endings[-1], 10)} is brief. Bring your reasons "
            "together in new words, and say what is at stake. Try: “If we …, then …”"
        )
        chance = case.chance(endings[-1], "conclusion", IMPROVABLE)
        yield Finding(step("ending", message, endings[-1]), chance)


def _further(case: Case) -> Iterator[Finding]:
    """For an essay that does what was asked."""
    draft, first = case.draft, case.elements[0]
    if case.strength >= STRONG and not asks_for_the_other_side(draft.prompt):
        yield from _objection(case, "counter", "A strong case gains from facing an objection.")
    if first.type == "position" and not case.of_type("lead"):
        message = (
            f"You go straight to your view: {draft.quote(first, 12)} Why should a reader care? "
            "Put a short scene or a striking fact before it. Try: “Imagine …”"
        )
        yield Finding(step("opening", message, first), case.lacks("lead"))
    for point in sorted(case.of_type("claim", "position"), key=lambda element: element.strength):
        if draft.can_be_praised(point):
            message = (
                f"You say {draft.quote(point, 25)} For whom, or when, might that not hold? Name "
                "the hardest case, and show why your view survives it. Try: “Even when …”"
            )
            yield Finding(step("stretch", message, point), case.chance(point, "claim position"))


def _a_detail(case: Case) -> str:
    if sets_a_reading(case.draft.prompt):
        return "a fact or a short quotation from the text"
    return "a fact, or something that really happened"
