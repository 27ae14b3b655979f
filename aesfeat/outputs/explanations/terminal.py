"""An explanation as plain text."""

import textwrap
import unicodedata
from collections.abc import Iterator

from aesfeat.evaluation.explain.explanation import Explanation
from aesfeat.outputs.explanations import wording
from aesfeat.outputs.render import shorten

WIDTH = 88
LONGEST_QUOTE = 300


def explanation_text(explanation: Explanation) -> str:
    """With no control characters but line breaks. Print it as it is, not as markup."""
    sections = [_summary(explanation)]
    if explanation.score.score is not None:
        sections += [_parts(explanation), _content(explanation)]
    texts = ("\n".join(map(_harmless, lines)) for lines in sections)
    return "\n\n".join(filter(None, texts))


def _harmless(line: str) -> str:
    """Without what a terminal would obey, such as escape codes and changes of direction."""
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(" " if unicodedata.category(sign) in hidden else sign for sign in line)


def _wrapped(text: str, indent: int = 2) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, WIDTH, initial_indent=margin, subsequent_indent=margin)


def _summary(explanation: Explanation) -> Iterator[str]:
    score = explanation.score
    yield f"Essay {shorten(score.id, 80)}, prompt {shorten(score.prompt)}"
    if score.score is None:
        yield "  No score."
    else:
        name, scale = wording.score_name(explanation, score.score), wording.scale_name(explanation)
        yield f"  Score {name} on a scale of {scale}; 90% interval {wording.interval(explanation)}"
        if not explanation.interval_is_guaranteed:
            yield from _wrapped(wording.interval_note(explanation))
    if score.human is not None:
        yield f"  Human rating {wording.score_name(explanation, score.human)}"
    for flag, meaning in wording.flag_lines(explanation):
        yield from _wrapped(f"Flag: {flag}. {meaning}")


def _parts(explanation: Explanation) -> Iterator[str]:
    parts = explanation.parts
    yield "What raised and lowered the score"
    if parts.additive:
        yield f"  {parts.baseline:z8.3f}  average training essay"
    yield from (f"  {block.part:+z8.3f}  {block.name}" for block in parts.blocks)
    yield f"  {explanation.score.raw_score:z8.3f}  raw score"
    yield from _wrapped(wording.parts_note(explanation))
    for sign, heading in ((1, "raised"), (-1, "lowered")):
        if strongest := explanation.strongest(sign):
            yield from ("", f"Features that most {heading} it")
        for block, feature in strongest:
            yield f"  {feature.part:+z8.3f}  {block}: {shorten(feature.name)} = {feature.value:.3g}"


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
        yield from [""] * bool(explanation.components) + [wording.sentences_heading(explanation)]
    for sentence in explanation.least_relevant:
        quote = shorten(" ".join(sentence.text.split()), LONGEST_QUOTE)
        first, *rest = _wrapped(quote, 12)
        yield from (f"  {sentence.similarity:z8.2f}  {first.lstrip()}", *rest)
