"""An explanation in words: as plain text, and in the sentences that its page shares."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from aesfeat.evaluation.issued import SAME_RAW_SCORE
from aesfeat.models.scores import FLAG_MEANINGS, REASONS, describe_flags
from aesfeat.outputs.concerns import quoted
from aesfeat.outputs.render import plain
from aesfeat.remarks.explain import Explanation
from aesfeat.remarks.explain.mark import MACHINE, OVERRIDE, RATER
from aesfeat.remarks.explain.parts import FEWEST_PEERS
from aesfeat.remarks.explain.reasons import Column, Reason
from aesfeat.support.messages import harmless, shorten
from aesfeat.text.parts import PART_NAMES

ATTENTION_NOTE = " The part of {} is that of its pooled columns, without prompt attention."
WIDTH = 88
LONGEST_QUOTE = 300
GIVERS = {
    OVERRIDE: "a person, on review",
    RATER: "a person",
    MACHINE: "the machine",
    None: "nobody",
}
CLOSE_CALL = 0.1
"""In steps of the scale."""
STRENGTHS = {0.06: " a great deal", 0.02: "", 0.005: " a little"}
"""From which share of the scale. A smaller reason is not worth giving."""
REASONS_PRINTED, COLUMNS_PRINTED = 4, 3


def essays_text(explanations: Sequence[Explanation]) -> str:
    """An essay with several targets has all of its marks first, and what they share once."""
    texts = []
    for _, group in groupby(explanations, key=lambda explanation: explanation.essay.id):
        first, *others = own = list(group)
        sections = [[_title(first), *(line for e in own for line in _mark(e, bool(others)))]]
        for e in own:
            heading = f"{shorten(e.target)}: the" if others else "The"
            sections.append([f"{heading} machine’s reading", *_summary(e)])
            if e.score.score is not None:
                sections += [list(_reasons(e, 1)), list(_reasons(e, -1)), list(_parts(e))]
        sections += [list(_set_aside(first)), list(_discounted(first)), list(_content(first))]
        texts += ["\n".join(map(harmless, lines)) for lines in sections if lines]
    return "\n\n".join(texts)


def explanation_text(explanation: Explanation) -> str:
    """With no control characters but line breaks. Print it as it is, not as markup."""
    return essays_text([explanation])


def score_name(explanation: Explanation, score: float | None) -> str:
    return explanation.prompt.known_scale.level_of(score) or plain(score and round(score, 2))


def scale_name(explanation: Explanation) -> str:
    scale = explanation.prompt.known_scale
    return " to ".join(score_name(explanation, end) for end in (scale.minimum, scale.maximum))


def interval(explanation: Explanation) -> str:
    score = explanation.mark.machine
    return " to ".join(score_name(explanation, end) for end in (score.low, score.high))


def interval_note(explanation: Explanation) -> str:
    if explanation.interval_is_guaranteed:
        return "Nine in ten human ratings fall in such an interval."
    return "The prompt is new to the model, so the interval’s coverage is not guaranteed."


def flag_lines(explanation: Explanation) -> list[tuple[str, str]]:
    lines = []
    for flag in explanation.score.flags:
        passages = (f"“{shorten(p, 600)}”" for p in quoted(explanation.essay.text, flag.passages))
        meaning = " ".join([FLAG_MEANINGS.get(flag.name, ""), *passages])
        lines.append((describe_flags((flag,)), meaning))
    return lines


def mark_note(explanation: Explanation) -> str:
    """Why the machine's mark is held, or what a person's took the place of."""
    mark, machine = explanation.mark, explanation.mark.machine
    if mark.held:
        return f"It is held until a person gives a mark. {mark.held}"
    if mark.value is None or mark.given_by == MACHINE:
        return ""
    note = ""
    if mark.given_by == OVERRIDE and mark.rating is not None:
        note = f"The first reader gave {score_name(explanation, mark.rating)}. "
    if machine.score is None:
        return f"{note}The machine gave no score."
    note += "The machine agreed." * (machine.score == mark.value) or (
        f"The machine gave {score_name(explanation, machine.score)}, which does not count."
    )
    return f"{note} The reasons below are the machine’s, not the person’s."


def is_close(explanation: Explanation) -> bool:
    margin, step = explanation.mark.margin, explanation.prompt.known_scale.step or 1
    return margin is not None and margin / step < CLOSE_CALL


def closeness(explanation: Explanation) -> str:
    mark, scale = explanation.mark, explanation.prompt.known_scale
    if mark.margin is None or mark.neighbour is None or mark.machine.score is None:
        return ""
    opening = "was a close call" if is_close(explanation) else "was not a close call"
    distance = f"{mark.margin:.3f}" if mark.margin >= 0.001 else "less than 0.001"
    return (
        f"The machine’s {score_name(explanation, mark.machine.score)} {opening}: before rounding "
        f"it {'' if scale.levels else f'was {mark.machine.calibrated:z.3f}, and '}lay {distance}"
        f"{' of a level' * bool(scale.levels)} from "
        f"{'falling' if mark.neighbour < mark.machine.score else 'rising'} to "
        f"{score_name(explanation, mark.neighbour)}."
    )


def other_model_note(explanation: Explanation) -> str:
    given, now = explanation.mark.machine.raw_score, explanation.score
    if given is None or now.raw_score is None or abs(given - now.raw_score) < SAME_RAW_SCORE:
        return ""
    return (
        "The run scored this essay with another fit, as it does for a rated essay or with several "
        f"seeds. The reasons are those of the saved model, which gives it "
        f"{score_name(explanation, now.score)}."
    )


def reasons(explanation: Explanation, sign: int) -> list[tuple[Reason, str]]:
    """The chief reasons for (1) or against (-1), each with its sentences."""
    span, found = explanation.prompt.known_scale.span, []
    others = "marked essays" if explanation.parts.against_training else "essays beside it"
    for reason in explanation.parts.reasons:
        if reached := [w for least, w in STRENGTHS.items() if sign * reason.part >= least * span]:
            text = f"This {'raised' if sign > 0 else 'lowered'} the score{reached[0]}."
            facts = ", and ".join(_fact(fact, others) for fact in reason.facts)
            found.append((reason, f"{text} The essay has {facts}." if facts else text))
    return found


def _fact(column: Column, others: str) -> str:
    share = "nearly all" if abs(column.standing) > 0.9 else f"{abs(column.standing):.0%}"
    side = "more" if column.standing > 0 else "fewer"
    return f"{side} {column.words} than {share} of the {others}"


def parts_note(explanation: Explanation) -> str:
    parts, opening = explanation.parts, f"The {explanation.scorer} scorer is not linear, so"
    if not parts.additive:
        return (
            f"{opening} its score has no exact parts, and this model has not kept its average "
            f"essay. Train it again, or give {FEWEST_PEERS} or more essays on the prompt."
        )
    note = (
        "The average essay’s raw score and the parts add up to this essay’s. "
        "Calibration then puts the raw score on the scale."
    )
    if parts.compared_with:
        where = "that the model learned from" if parts.against_training else "in the same file"
        note += (
            f" {opening} each part is an estimate, against the average of "
            f"{parts.compared_with:,} essays {where}."
        )
    return note + ATTENTION_NOTE.format(parts.prompt_match) * bool(parts.prompt_match)


def sentences_heading(explanation: Explanation) -> str:
    if explanation.prompt.text.strip():
        return "Sentences least relevant to the prompt"
    return "Sentences least like the rest of the essay (the prompt has no text)"


def _wrapped(text: str, indent: int = 2) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, WIDTH, initial_indent=margin, subsequent_indent=margin)


def _title(explanation: Explanation) -> str:
    return f"Essay {shorten(explanation.score.id, 80)}, prompt {shorten(explanation.score.prompt)}"


def _mark(explanation: Explanation, is_named: bool) -> Iterator[str]:
    mark, name = explanation.mark, f" for {shorten(explanation.target)}" * is_named
    if mark.value is None:
        yield f"  No mark{name}."
        return
    yield (
        f"  Final mark{name}: {score_name(explanation, mark.value)} on a scale of "
        f"{scale_name(explanation)}, given by {GIVERS[mark.given_by]}"
    )
    for note in (mark_note(explanation), closeness(explanation)):
        yield from _wrapped(note, 4)


def _summary(explanation: Explanation) -> Iterator[str]:
    if (score := explanation.mark.machine.score) is None:
        yield "  No score."
    else:
        name, scale = score_name(explanation, score), scale_name(explanation)
        yield f"  Score {name} on a scale of {scale}; 90% interval {interval(explanation)}"
        if not explanation.interval_is_guaranteed:
            yield from _wrapped(interval_note(explanation))
    yield from _wrapped(other_model_note(explanation))
    for flag, meaning in flag_lines(explanation):
        yield from _wrapped(f"Flag: {flag}. {meaning}")


def _reasons(explanation: Explanation, sign: int) -> Iterator[str]:
    if found := reasons(explanation, sign)[:REASONS_PRINTED]:
        yield f"What counted {'for' if sign > 0 else 'against'} the essay"
    for reason, sentences in found:
        yield f"  {shorten(reason.aspect, 100)} ({reason.part:+z.2f})"
        yield from _wrapped(sentences, 4)
        for column in reason.columns[:COLUMNS_PRINTED]:
            part = " " * 8 if column.part is None else f"{column.part:+z8.3f}"
            value = "" if column.value is None else f" = {column.value:.3g}"
            named = f"{column.block}: {shorten(column.name)}{value}"
            yield f"    {part}  {f'{shorten(column.words)} ({named})' if column.words else named}"


def _parts(explanation: Explanation) -> Iterator[str]:
    parts = explanation.parts
    yield "How the score adds up"
    if parts.additive:
        yield f"  {parts.baseline:z8.3f}  average essay"
    yield from (f"  {block.part:+z8.3f}  {block.name}" for block in parts.blocks)
    yield f"  {explanation.score.raw_score:z8.3f}  raw score"
    yield from _wrapped(parts_note(explanation))


def _set_aside(explanation: Explanation) -> Iterator[str]:
    if explanation.set_aside:
        yield "Set aside as no part of the essay"
    for text, kind in explanation.set_aside:
        yield from _wrapped(f"{PART_NAMES[kind]}: {shorten(text, LONGEST_QUOTE)}")


def _discounted(explanation: Explanation) -> Iterator[str]:
    if explanation.discounted:
        yield "Sentences that earned no credit"
    for reason, run in groupby(explanation.discounted, key=lambda pair: pair[1]):
        yield from _wrapped(f"[{reason}] {REASONS[reason]}")
        for sentence, _ in run:
            yield from _wrapped(shorten(" ".join(sentence.split()), LONGEST_QUOTE), 6)


def _content(explanation: Explanation) -> Iterator[str]:
    if explanation.components:
        yield "Prompt components, by their keywords"
    for coverage in explanation.components:
        yield from _wrapped(f"[{coverage.verdict}] {shorten(coverage.component, LONGEST_QUOTE)}")
        for label, keywords in (("uses", coverage.found), ("lacks", coverage.missing)):
            if keywords:
                yield from _wrapped(f"{label}: {', '.join(keywords)}", 6)
        if coverage.closest and coverage.verdict != "covered":
            yield from _wrapped(f"closest sentence: {shorten(coverage.closest, LONGEST_QUOTE)}", 6)
    if explanation.least_relevant:
        yield from [""] * bool(explanation.components) + [sentences_heading(explanation)]
    for sentence in explanation.least_relevant:
        quote = shorten(" ".join(sentence.text.split()), LONGEST_QUOTE)
        first, *rest = _wrapped(quote, 12)
        yield from (f"  {sentence.similarity:z8.2f}  {first.lstrip()}", *rest)
