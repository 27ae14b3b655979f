"""What is said of an argument: its best parts, and the steps that would raise it most.

`benchmarks/argument_remarks.py` defines when each remark is true by the raters' labels, and
measures how often it is. A remark is made only from the chance in `SURE`.
"""

import re
from collections.abc import Iterator

from aesfeat.remarks.feedback.case import EFFECTIVE, SOUND, Case, Finding
from aesfeat.remarks.feedback.draft import Remark, Span
from aesfeat.remarks.feedback.needs import step
from aesfeat.remarks.feedback.strengths import praise
from aesfeat.remarks.feedback.support import support_steps
from aesfeat.remarks.feedback.task import asks_for_the_other_side
from aesfeat.text.argument.elements import Element

SURE = {
    "convincing": 0.92,
    "objection": 0.95,
    "backed": 0.82,
    "position": 0.85,
    "rounded": 0.85,
    "point": 0.88,
    "other-side": 0.6,
    "conclusion": 0.85,
    "back-up": 0.85,
    "comment": 0.8,
    "develop": 0.8,
    "sharpen": 0.9,
    "ending": 0.9,
    "counter": 0.7,
    "opening": 0.8,
    "stretch": 0.8,
}
STRONG = 0.6
"""The strength from which an essay is ready for more than its task asks."""
DOUBTFUL, CLEAR = 0.25, 0.7
"""An essay should first work on its position from this chance of having no clear one, or if it
gives no reason and has less than that chance of being clear."""
RICH = 6
"""So many specifics make a sentence as good a model as any."""
TERSE, BRIEF = 6, 30
"""In words: the shortest point that can be tested, and a brief conclusion."""
_GIVES_A_REASON = re.compile(r"\b(?:bec\w+|since|due to|so that|reasons?|as (?:it|they))\b", re.I)
# It can only silence a step.
_CONCEDES = re.compile(
    r"\b(?:some|others?|critics|opponents)(?: \w+){0,3} (?:say|argue|claim|object)\b", re.I
)


def sure(findings: Iterator[Finding]) -> list[Remark]:
    return [remark for remark, chance in findings if chance >= SURE[remark.kind]]


def argument_strengths(case: Case) -> Iterator[Finding]:
    """The hardest things to do come first, and the strongest part of each type."""
    draft = case.draft

    def best(kind: str) -> list[Element]:
        return sorted(case.of_type(kind), key=lambda element: -element.strength)

    details = [s for e in best("evidence") for s in draft.most_specific(e)[:2]]
    details.sort(key=lambda sentence: -min(draft.specifics(sentence), RICH))
    for detail in details:
        message = f"Details like this give a reader grounds to agree: {draft.quote(detail, 44)}"
        yield Finding(
            praise("convincing", message, detail), case.chance(detail, "evidence", EFFECTIVE)
        )
    for objection in filter(draft.can_be_praised, best("counterclaim")):
        said = draft.quote(draft.around(objection), 44)
        message = f"This shows that you have weighed the issue: {said}"
        chance = case.chance(objection, "counterclaim rebuttal", SOUND)
        yield Finding(praise("objection", message, objection), chance)
    for detail in details:
        message = f"This gives your reader something to go on: {draft.quote(detail, 44)}"
        yield Finding(praise("backed", message, detail), case.chance(detail, "evidence", SOUND))
    for kind, part, does in (
        ("position", "position", "This tells your reader what you will argue"),
        ("rounded", "conclusion", "This brings your reader back to your case"),
    ):
        for element in filter(draft.can_be_praised, best(part)):
            message = f"{does}: {draft.quote(draft.around(element), 44)}"
            yield Finding(praise(kind, message, element), case.chance(element, part, SOUND))
    for element in filter(draft.can_be_praised, (*best("position"), *best("claim"))):
        message = f"This is something to build on: {draft.quote(draft.around(element), 44)}"
        yield Finding(praise("point", message, element), case.chance(element, "position claim"))


def argument_steps(case: Case) -> Iterator[Finding]:
    """What is missing comes before what could be better."""
    if case.elements and case.draft.sentences:
        for find in (_doubtful_position, _other_side, _conclusion, support_steps):
            yield from find(case)
        for find in (_bare_position, _brief_ending, _further):
            yield from find(case)


def _doubtful_position(case: Case) -> Iterator[Finding]:
    """The reader is too often wrong that there is none, so the step does not say so."""
    if case.lacks("position", SOUND) >= DOUBTFUL:
        yield _sharpen(case)
    elif case.chance(case.opening, "position", SOUND) < CLEAR:
        yield from _bare_position(case)


def _sharpen(case: Case) -> Finding:
    said = case.draft.quote(case.draft.around(case.opening), 20)
    unsure = f"You start {said} Can a reader tell at once which side you are on?"
    lead_in = f"You write {said}" if case.position else unsure
    message = (
        f"{lead_in} Give your reader one sentence here that names the issue, your side and your "
        "main reason. Try: “I believe that … because …”"
    )
    return Finding(step("sharpen", message, case.opening), case.lacks("position", EFFECTIVE))


def _other_side(case: Case) -> Iterator[Finding]:
    if asks_for_the_other_side(case.draft.prompt):
        yield from _objection(case, "other-side", "The task asks for this.")


def _objection(case: Case, kind: str, why: str) -> Iterator[Finding]:
    if case.of_type("counterclaim", "rebuttal") or _CONCEDES.search(case.draft.text):
        return
    ending = case.of_type("conclusion")
    place = ending[0] if ending else case.close
    message = (
        f"{why} What is the best thing that someone who disagrees could say? "
        f"{'Before' if ending else 'After'} {case.draft.quote(place, 8)} give it, and reply. "
        "Try: “Some people argue that … However, …”"
    )
    yield Finding(step(kind, message, place), case.lacks("counterclaim rebuttal"))


def _conclusion(case: Case) -> Iterator[Finding]:
    if not case.of_type("conclusion"):
        message = (
            f"After {case.draft.quote(case.close, 8)} add a last paragraph that gathers your "
            "reasons and says what should happen. Try: “For these reasons, …”"
        )
        yield Finding(step("conclusion", message, case.close), case.lacks("conclusion"))


def _brief_ending(case: Case) -> Iterator[Finding]:
    if sum(map(case.draft.length, case.of_type("conclusion"))) < BRIEF:
        message = (
            f"You end with {case.draft.quote(case.close)} Leave your reader with more: bring your "
            "reasons together in new words, and say what is at stake. Try: “If we …, then …”"
        )
        yield Finding(step("ending", message, case.close), case.lacks("conclusion", EFFECTIVE))


def _bare_position(case: Case) -> Iterator[Finding]:
    """One with no reason in its own sentence or the next."""
    if position := case.position:
        end = [s.end for s in case.draft.sentences if s.end >= position.end][:2][-1:]
        near = Span(position.start, max([position.end, *end]))
        has_claim = any(near.start < claim.start < near.end for claim in case.of_type("claim"))
        if not has_claim and not _GIVES_A_REASON.search(case.draft.text, *near):
            yield _sharpen(case)


def _further(case: Case) -> Iterator[Finding]:
    """For an essay that does what was asked."""
    draft, first = case.draft, case.elements[0]
    if case.strength >= STRONG and not asks_for_the_other_side(draft.prompt):
        yield from _objection(case, "counter", "A strong case gains from facing an objection.")
    # Of two positions, the first often only sets out the issue.
    if case.of_type("position", "lead") == [first] and first.type == "position":
        message = (
            f"You go straight to your view: {draft.quote(first, 12)} Why should a reader care? "
            "Put a short scene or a striking fact before it. Try: “Imagine …”"
        )
        yield Finding(step("opening", message, first), case.lacks("lead"))
    # One who answers the other side has put their position to the test.
    tested = [draft.around(e) for e in case.of_type("position") if case.of_type("rebuttal")]
    for point in sorted(case.of_type("claim", "position"), key=lambda element: element.strength):
        is_tested = any(span.start <= point.start < span.end for span in tested)
        if case.strength >= STRONG and draft.can_be_praised(point, TERSE) and not is_tested:
            message = (
                f"You say {draft.quote(draft.around(point), 35)} For whom, or when, might that "
                "not hold? Name the hardest case, and show why your view survives it. "
                "Try: “Even when …”"
            )
            yield Finding(step("stretch", message, point), case.chance(point, "claim position"))
