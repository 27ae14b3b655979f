"""Steps on how an argument is supported: bare reasons, bare quotations and weak evidence."""

import re
from collections.abc import Iterator
from itertools import pairwise

from aesfeat.remarks.feedback.case import IMPROVABLE, Case, Finding
from aesfeat.remarks.feedback.draft import SHORTEST, Draft, Span
from aesfeat.remarks.feedback.needs import step
from aesfeat.scorers.assignments import sets_a_reading
from aesfeat.text.argument.elements import Element

FRAGMENT, BARE_CLAIM, CITATION = 12, 4, 3
"""In words: evidence and a claim that are too short to judge, and a note of a source."""
_HAS_A_CASE = re.compile(
    r"\b(?:examples?|instance|states|paragraph|my|I (?:was|had|have))\b|\d", re.I
)
_NEW_LINE = re.compile(r"[^\w\n]*\n")


def support_steps(case: Case) -> Iterator[Finding]:
    yield from _bare_claims(case)
    weakest_first = sorted(case.of_type("evidence"), key=lambda element: element.strength)
    for find in (_closing_quotation, _undeveloped):
        for evidence in weakest_first:
            yield from find(case, evidence)


def _bare_claims(case: Case) -> Iterator[Finding]:
    """Where reasons take more words than all their evidence. One claim alone is often misread."""
    draft = case.draft
    claimed, shown = (sum(map(draft.length, case.of_type(kind))) for kind in ("claim", "evidence"))
    starts = {sentence.start for sentence in draft.sentences}
    backed = [element for element, after in pairwise(case.elements) if after.type == "evidence"]
    for claim in case.of_type("claim") if claimed > shown else ():
        if claim not in backed and claim.start in starts and draft.length(claim) >= BARE_CLAIM:
            message = (
                f"You say {draft.quote(draft.around(claim), 25)} Why should a reader believe it? "
                f"{_give_a_case(draft)}"
            )
            chance = case.chance(claim, "claim evidence", IMPROVABLE)
            yield Finding(step("back-up", message, claim), chance)


def _closing_quotation(case: Case, evidence: Element) -> Iterator[Finding]:
    draft = case.draft
    for quotation in draft.quotations_in(evidence, SHORTEST)[-1:]:
        is_last = draft.length(Span(quotation.end, evidence.end)) <= CITATION
        if is_last and _NEW_LINE.match(draft.text + "\n", max(quotation.end, evidence.end)):
            message = (
                f"Your paragraph stops at the quotation {draft.quote(quotation, 10)} What does it "
                "prove about your view? Add a sentence of your own. Try: “This shows that …”"
            )
            chance = case.chance(quotation, "evidence", IMPROVABLE)
            yield Finding(step("comment", message, quotation), chance)


def _undeveloped(case: Case, evidence: Element) -> Iterator[Finding]:
    draft = case.draft
    start = next((s.start for s in draft.sentences if s.start >= evidence.start), evidence.end)
    if draft.length(part := Span(start, evidence.end)) >= FRAGMENT:
        message = f"The part that starts {draft.quote(part)} could be more convincing. "
        remark = step("develop", message + _how_to_develop(draft, evidence), part)
        yield Finding(remark, case.chance(part, "claim evidence", IMPROVABLE))


def _how_to_develop(draft: Draft, evidence: Element) -> str:
    if sets_a_reading(draft.prompt) and draft.quotations_in(evidence, SHORTEST):
        return "What does your quotation prove about your view? Try: “This shows that …”"
    if _HAS_A_CASE.search(draft.text, evidence.start, evidence.end):
        return (
            "What do these details prove? Stay with the best one, and say how it supports your "
            "view. Try: “This matters because …”"
        )
    return _give_a_case(draft)


def _give_a_case(draft: Draft) -> str:
    has_reading = sets_a_reading(draft.prompt)
    detail = "one exact fact or quotation from the text" if has_reading else "one real case"
    return f"Give {detail}, and say what it proves. Try: “For example, … This shows that …”"
