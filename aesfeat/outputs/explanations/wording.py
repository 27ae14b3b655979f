"""An explanation in words: as plain text, and in the sentences that its page shares."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

from aesfeat.evaluation.explain import Explanation
from aesfeat.evaluation.explain.parts import FEWEST_PEERS
from aesfeat.models.scores import REASONS, describe_flags
from aesfeat.outputs.render import plain
from aesfeat.outputs.report import FLAG_MEANINGS
from aesfeat.outputs.scores_file import level_name
from aesfeat.support.messages import harmless, shorten

ATTENTION_NOTE = " The effect of {} is that of its pooled columns, without prompt attention."
WIDTH = 88
LONGEST_QUOTE = 300


def explanation_text(explanation: Explanation) -> str:
    """With no control characters but line breaks. Print it as it is, not as markup."""
    sections = [_summary(explanation)]
    if explanation.score.score is not None:
        sections += [_parts(explanation), _discounted(explanation), _content(explanation)]
    texts = ("\n".join(map(harmless, lines)) for lines in sections)
    return "\n\n".join(filter(None, texts))


def score_name(explanation: Explanation, score: float | None) -> str:
    return level_name(explanation.prompt.known_scale, score) or plain(score and round(score, 2))


def scale_name(explanation: Explanation) -> str:
    scale = explanation.prompt.known_scale
    return " to ".join(score_name(explanation, end) for end in (scale.minimum, scale.maximum))


def interval(explanation: Explanation) -> str:
    score = explanation.score
    return " to ".join(score_name(explanation, end) for end in (score.low, score.high))


def interval_note(explanation: Explanation) -> str:
    if explanation.interval_is_guaranteed:
        return "Nine in ten human ratings fall in such an interval."
    return "The prompt is new to the model, so the interval’s coverage is not guaranteed."


def flag_lines(explanation: Explanation) -> list[tuple[str, str]]:
    flags = explanation.score.flags
    return [(describe_flags((flag,)), FLAG_MEANINGS.get(flag.name, "")) for flag in flags]


def parts_note(explanation: Explanation) -> str:
    parts = explanation.parts
    if parts.additive:
        return (
            "The average training essay’s raw score and the parts add up to this essay’s. "
            "Calibration then puts the raw score on the scale."
        )
    if parts.compared_with:
        return (
            f"The {explanation.scorer} scorer is not linear, so these effects do not add up. Each "
            f"is the raw score less what it would be with that block at the mean of "
            f"{parts.compared_with} essays on this prompt in the same file."
        ) + ATTENTION_NOTE.format(parts.prompt_match) * bool(parts.prompt_match)
    return (
        f"The {explanation.scorer} scorer is not linear, so its score has no exact parts. With "
        f"{FEWEST_PEERS} or more essays on this prompt in the file, each block’s effect is shown."
    )


def sentences_heading(explanation: Explanation) -> str:
    if explanation.prompt.text.strip():
        return "Sentences least relevant to the prompt"
    return "Sentences least like the rest of the essay (the prompt has no text)"


def _wrapped(text: str, indent: int = 2) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, WIDTH, initial_indent=margin, subsequent_indent=margin)


def _summary(explanation: Explanation) -> Iterator[str]:
    score = explanation.score
    yield f"Essay {shorten(score.id, 80)}, prompt {shorten(score.prompt)}"
    if score.score is None:
        yield "  No score."
    else:
        name, scale = score_name(explanation, score.score), scale_name(explanation)
        yield f"  Score {name} on a scale of {scale}; 90% interval {interval(explanation)}"
        if not explanation.interval_is_guaranteed:
            yield from _wrapped(interval_note(explanation))
    if score.human is not None:
        yield f"  Human rating {score_name(explanation, score.human)}"
    for flag, meaning in flag_lines(explanation):
        yield from _wrapped(f"Flag: {flag}. {meaning}")


def _parts(explanation: Explanation) -> Iterator[str]:
    parts = explanation.parts
    yield "What raised and lowered the score"
    if parts.additive:
        yield f"  {parts.baseline:z8.3f}  average training essay"
    yield from (f"  {block.part:+z8.3f}  {block.name}" for block in parts.blocks)
    yield f"  {explanation.score.raw_score:z8.3f}  raw score"
    yield from _wrapped(parts_note(explanation))
    for sign, heading in ((1, "raised"), (-1, "lowered")):
        if strongest := explanation.strongest(sign):
            yield from ("", f"Features that most {heading} it")
        for block, feature in strongest:
            yield f"  {feature.part:+z8.3f}  {block}: {shorten(feature.name)} = {feature.value:.3g}"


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
