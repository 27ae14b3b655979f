"""Explanations in words: as self-contained pages, and as plain text."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path

from aesfeat.evaluation.issued import SAME_RAW_SCORE
from aesfeat.models.scores import FLAG_MEANINGS, REASONS, describe_flags
from aesfeat.outputs.concerns import Concern, quoted
from aesfeat.outputs.render import page_name, render, write_page
from aesfeat.remarks.explain import MACHINE, OVERRIDE, RATER, Explanation
from aesfeat.remarks.explain.parts import FEWEST_PEERS, Column, Parts, Reason
from aesfeat.support.context import progress
from aesfeat.support.messages import harmless, shorten
from aesfeat.support.output_folders import Output
from aesfeat.text.parts import PART_NAMES

INDEX = "index.html"
PAGES = Output("other", ("essay-*.html", INDEX))
WIDTH = 88
LONGEST_QUOTE = 300
GIVERS = {OVERRIDE: "a person, on review", RATER: "a person", MACHINE: "the machine"}
CLOSE_CALL = 0.1
"""In steps of the scale."""
STRENGTHS = {0.06: " a great deal", 0.02: "", 0.005: " a little"}
"""From which share of the scale. A smaller reason is not worth giving."""
REASONS_PRINTED, COLUMNS_PRINTED = 4, 3


class Wording:
    """The sentences that an explanation's page and its plain text share."""

    def __init__(self, explanation: Explanation) -> None:
        self.explanation, self.mark = explanation, explanation.mark
        self.scale = explanation.prompt.known_scale
        self.name = self.scale.name_of
        self.giver = GIVERS.get(self.mark.given_by or "", "nobody")

    @property
    def interval(self) -> str:
        return f"{self.name(self.mark.machine.low)} to {self.name(self.mark.machine.high)}"

    @property
    def interval_note(self) -> str:
        if self.explanation.interval_is_guaranteed:
            return "Nine in ten human ratings fall in such an interval."
        return "The prompt is new to the model, so the interval’s coverage is not guaranteed."

    @property
    def flag_lines(self) -> Iterator[tuple[str, str]]:
        for flag in self.explanation.score.flags:
            passages = quoted(self.explanation.essay.handed_in, flag.passages)
            quotes = (f"“{shorten(passage, 600)}”" for passage in passages)
            yield describe_flags((flag,)), " ".join([FLAG_MEANINGS.get(flag.name, ""), *quotes])

    @property
    def mark_note(self) -> str:
        """Why the machine's mark is held, or what a person's took the place of."""
        mark, machine = self.mark, self.mark.machine
        if mark.held:
            return f"It is held until a person gives a mark. {mark.held}"
        if not mark.by_person:
            return ""
        note = ""
        if mark.is_override and machine.human is not None:
            note = f"The first reader gave {self.name(machine.human)}. "
        if machine.score is None:
            return f"{note}The machine gave no score."
        if machine.score == mark.value:
            note += "The machine agreed."
        else:
            note += f"The machine gave {self.name(machine.score)}, which does not count."
        return f"{note} The reasons below are the machine’s, not the person’s."

    @property
    def is_close(self) -> bool:
        margin = self.mark.margin
        return margin is not None and margin / (self.scale.step or 1) < CLOSE_CALL

    @property
    def closeness(self) -> str:
        machine, margin, neighbour = self.mark.machine, self.mark.margin, self.mark.neighbour
        if margin is None or neighbour is None or machine.score is None:
            return ""
        distance = f"{margin:.3f}" if margin >= 0.001 else "less than 0.001"
        if self.scale.levels:
            place = f"lay {distance} of a level"
        else:
            place = f"was {machine.calibrated:z.3f}, and lay {distance}"
        verb = "was" if self.is_close else "was not"
        way = "falling" if neighbour < machine.score else "rising"
        return (
            f"The machine’s {self.name(machine.score)} {verb} a close call: before rounding it "
            f"{place} from {way} to {self.name(neighbour)}."
        )

    @property
    def other_model_note(self) -> str:
        given, now = self.mark.machine.raw_score, self.explanation.score
        if given is None or now.raw_score is None or abs(given - now.raw_score) < SAME_RAW_SCORE:
            return ""
        return (
            "The run scored this essay with another fit, as it does for a rated essay or with "
            "several seeds. The reasons are those of the saved model, which gives it "
            f"{self.name(now.score)}."
        )

    def reasons(self, sign: int) -> Iterator[tuple[Reason, str]]:
        """The chief reasons for (1) or against (-1), each with its sentences."""
        parts, span = self.explanation.parts, self.scale.span
        others = "marked essays" if parts.against_training else "essays beside it"
        for reason in parts.reasons:
            reached = [
                words for least, words in STRENGTHS.items() if sign * reason.part >= least * span
            ]
            if reached:
                text = f"This {'raised' if sign > 0 else 'lowered'} the score{reached[0]}."
                facts = ", and ".join(_fact(fact, others) for fact in reason.facts)
                yield reason, f"{text} The essay has {facts}." if facts else text

    @property
    def parts_note(self) -> str:
        parts = self.explanation.parts
        opening = f"The {self.explanation.scorer} scorer is not linear, so"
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
        if name := parts.prompt_match:
            note += f" The part of {name} is that of its pooled columns, without prompt attention."
        return note

    @property
    def sentences_heading(self) -> str:
        if self.explanation.prompt.text.strip():
            return "Sentences least relevant to the prompt"
        return "Sentences least like the rest of the essay (the prompt has no text)"


def _fact(column: Column, others: str) -> str:
    share = "nearly all" if abs(column.standing) > 0.9 else f"{abs(column.standing):.0%}"
    side = "more" if column.standing > 0 else "fewer"
    return f"{side} {column.words} than {share} of the {others}"


def write_explanations(
    explanations: Iterable[Explanation],
    folder: str | Path,
    *,
    inputs: Iterable[Path] = (),
    total: int = 0,
) -> Path:
    """Write a page for each essay, and return the path of their index.

    `inputs` are files that must not be replaced. `total` is the length of the progress bar.
    """
    entries, concerns, taken = list[tuple[str, Wording]](), [], set[str]()
    with PAGES.writing(Path(folder), inputs) as staging, progress("Explaining", total) as advance:
        for name, group in groupby(explanations, key=lambda explanation: explanation.essay.id):
            own, file = list(group), page_name(name, taken)
            write_page(explanation_page(*own), staging / file)
            # The index needs no parts, which for a large corpus would fill the memory.
            entries += [(file, Wording(replace(one, parts=Parts()))) for one in own]
            if passages := quoted(own[0].essay.handed_in, own[0].score.passages):
                concerns.append(Concern(name, name, passages))
            advance(1)
        entries.sort(key=lambda entry: not entry[1].explanation.score.passages)
        write_page(render("explanations.html", entries=entries, concerns=concerns), staging / INDEX)
    return Path(folder) / INDEX


def explanation_page(*targets: Explanation) -> str:
    """One essay's page, with an explanation for each of its targets."""
    wordings = list(map(Wording, targets))
    return render("explanation.html", targets=wordings, reasons=REASONS, part_names=PART_NAMES)


def explanation_text(*explanations: Explanation) -> str:
    """With no control characters but line breaks. Print it as it is, not as markup.

    An essay with several targets has all of its marks first, and what they share once.
    """
    sections: list[Iterable[str]] = []
    for _, group in groupby(explanations, key=lambda explanation: explanation.essay.id):
        first, *others = targets = list(map(Wording, group))
        score = first.explanation.score
        title = f"Essay {shorten(score.id, 80)}, prompt {shorten(score.prompt)}"
        sections.append(chain([title], *(_mark(one, bool(others)) for one in targets)))
        for one in targets:
            sections.append(_summary(one, bool(others)))
            if one.explanation.score.score is not None:
                sections += [_reasons(one, 1), _reasons(one, -1), _parts(one)]
        sections += [
            _set_aside(first.explanation),
            _discounted(first.explanation),
            _components(first.explanation),
            _least_relevant(first),
        ]
    return "\n\n".join(filter(None, ("\n".join(map(harmless, lines)) for lines in sections)))


def _wrapped(text: str, indent: int = 2) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, WIDTH, initial_indent=margin, subsequent_indent=margin)


def _mark(wording: Wording, is_named: bool) -> Iterator[str]:
    target = f" for {shorten(wording.explanation.target)}" if is_named else ""
    if wording.mark.value is None:
        yield f"  No mark{target}."
        return
    yield (
        f"  Final mark{target}: {wording.name(wording.mark.value)} on a scale of "
        f"{wording.scale.in_words()}, given by {wording.giver}"
    )
    yield from _wrapped(wording.mark_note, 4)
    yield from _wrapped(wording.closeness, 4)


def _summary(wording: Wording, is_named: bool) -> Iterator[str]:
    opening = f"{shorten(wording.explanation.target)}: the" if is_named else "The"
    yield f"{opening} machine’s reading"
    if (score := wording.mark.machine.score) is None:
        yield "  No score."
    else:
        name, scale = wording.name(score), wording.scale.in_words()
        yield f"  Score {name} on a scale of {scale}; 90% interval {wording.interval}"
        if not wording.explanation.interval_is_guaranteed:
            yield from _wrapped(wording.interval_note)
    yield from _wrapped(wording.other_model_note)
    for flag, meaning in wording.flag_lines:
        yield from _wrapped(f"Flag: {flag}. {meaning}")


def _reasons(wording: Wording, sign: int) -> Iterator[str]:
    if found := list(wording.reasons(sign))[:REASONS_PRINTED]:
        yield f"What counted {'for' if sign > 0 else 'against'} the essay"
    for reason, sentences in found:
        yield f"  {shorten(reason.aspect, 100)} ({reason.part:+z.2f})"
        yield from _wrapped(sentences, 4)
        for column in reason.columns[:COLUMNS_PRINTED]:
            part = " " * 8 if column.part is None else f"{column.part:+z8.3f}"
            value = "" if column.value is None else f" = {column.value:.3g}"
            named = f"{column.block}: {shorten(column.name)}{value}"
            yield f"    {part}  {f'{shorten(column.words)} ({named})' if column.words else named}"


def _parts(wording: Wording) -> Iterator[str]:
    parts = wording.explanation.parts
    yield "How the score adds up"
    if parts.additive:
        yield f"  {parts.baseline:z8.3f}  average essay"
    yield from (f"  {block.part:+z8.3f}  {block.name}" for block in parts.blocks)
    yield f"  {wording.explanation.score.raw_score:z8.3f}  raw score"
    yield from _wrapped(wording.parts_note)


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


def _components(explanation: Explanation) -> Iterator[str]:
    if explanation.components:
        yield "Prompt components, by their keywords"
    for coverage in explanation.components:
        yield from _wrapped(f"[{coverage.verdict}] {shorten(coverage.component, LONGEST_QUOTE)}")
        for label, keywords in (("uses", coverage.found), ("lacks", coverage.missing)):
            if keywords:
                yield from _wrapped(f"{label}: {', '.join(keywords)}", 6)
        if coverage.closest and coverage.verdict != "covered":
            yield from _wrapped(f"closest sentence: {shorten(coverage.closest, LONGEST_QUOTE)}", 6)


def _least_relevant(wording: Wording) -> Iterator[str]:
    if wording.explanation.least_relevant:
        yield wording.sentences_heading
    for sentence in wording.explanation.least_relevant:
        quote = shorten(" ".join(sentence.text.split()), LONGEST_QUOTE)
        first, *rest = _wrapped(quote, 12)
        yield from (f"  {sentence.similarity:z8.2f}  {first.lstrip()}", *rest)
