"""Feedback that a student can use: the marks, what went well, and what to do next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

from aesfeat.corpora.corpus import Essay, Prompt
from aesfeat.evaluation.results import Results
from aesfeat.models.final import FinalScore
from aesfeat.models.model import Model
from aesfeat.models.scores import Passages, Score
from aesfeat.models.trained import Trained
from aesfeat.remarks.feedback.draft import Annotation, Draft, Remark, apart, quoted
from aesfeat.remarks.feedback.needs import NEEDS
from aesfeat.remarks.feedback.sentences import sentence_annotations
from aesfeat.remarks.feedback.strengths import strengths
from aesfeat.remarks.feedback.task import task_steps, thesis_annotations, thesis_errors
from aesfeat.remarks.feedback.words import word_annotations
from aesfeat.scorers.subject import sentence_encoder
from aesfeat.support.context import in_context, progress
from aesfeat.text.argument.elements import Element
from aesfeat.text.encoder import Encoder
from aesfeat.text.parts import Part

MOST_STRENGTHS, MOST_STEPS = 2, 3
MOST_EXAMPLES, SHORT_WORD = 3, 5
NO_PROSE = frozenset(("gibberish", "scrambled"))
"""Flags of essays in which only single words can be judged."""


@dataclass(frozen=True)
class Feedback:
    """For one essay. It holds nothing of any other."""

    id: str
    prompt: Prompt
    text: str
    scores: Mapping[str, FinalScore]
    """By target."""
    strengths: tuple[Remark, ...] = ()
    steps: tuple[Remark, ...] = ()
    marks: tuple[Annotation, ...] = ()
    """The annotations on its text."""
    flags: tuple[str, ...] = ()
    """For the teacher only."""
    student: str = ""
    """The writer's name, where the ID is a platform's number."""
    set_aside: tuple[Part, ...] = ()
    passages: Passages = ()
    """For the teacher only: where the writer may be telling of danger."""
    elements: tuple[Element, ...] = ()
    """The parts of its argument, in order. A text that does not argue has none."""

    @property
    def held(self) -> str:
        """For the teacher only: empty, or why a mark may not go out yet."""
        return " ".join(dict.fromkeys(score.held for score in self.scores.values() if score.held))

    def of(
        self, essay: Essay, final: Mapping[str, FinalScore], scores: Sequence[Score]
    ) -> "Feedback":
        """With these marks and flags. A writer who may be in danger gets no automatic remark."""
        flags = tuple(dict.fromkeys(flag.name for score in scores for flag in score.warnings))
        passages = next((score.passages for score in scores), ())
        decided = replace(self, scores=final, flags=flags, passages=passages)
        if not passages:
            return decided
        return replace(decided, text=essay.handed_in, strengths=(), steps=(), marks=(), elements=())

    @property
    def heading(self) -> str:
        return self.student or self.id

    @property
    def comment(self) -> str:
        """The strengths and steps as plain text, a line each, as for a gradebook."""
        lines = [f"Well done: {remark.title} {remark.message}" for remark in self.strengths]
        lines += [f"Next: {remark.title} {remark.message}" for remark in self.steps]
        return "\n".join(lines)

    def as_dict(self) -> dict[str, Any]:
        """A line of `feedback.jsonl`."""
        return {
            "id": self.id,
            "prompt": self.prompt.id,
            "scores": {target: score.released for target, score in self.scores.items()},
            "held": self.held or None,
            **{key: [*map(asdict, getattr(self, key))] for key in ("strengths", "steps", "marks")},
            "elements": [
                {"type": e.type, "start": e.start, "end": e.end, "strength": e.strength}
                for e in self.elements
            ],
            "set_aside": [
                {"kind": p.kind, "start": p.start, "end": p.stop} for p in self.set_aside
            ],
            "text": self.text,
        }


@in_context()
def feedback(results: Results, model: Model | None = None) -> list[Feedback]:
    """Feedback for each essay, in order.

    The `model` that scored them, by default a run's own, adds its keywords, its thesis errors and
    its sentence encoder to the check of the task.
    """
    targets, model = results.targets, model or results.model
    models = list(model.trained.values()) if model else []
    scores = {target: {s.id: s for s in own.scores} for target, own in targets.items()}
    reader = next((m for m in models if m.plan.credit.settings.meaning), None)
    encoder = sentence_encoder(reader.features.encoder) if reader else None
    found = {}
    with progress("Writing feedback", len(results.corpus)) as advance:
        for name, part in results.corpus.by_prompt().items():
            rated = {t: own for t, own in targets.items() if name in own.corpus.prompts}
            prompt = next((own.corpus for own in rated.values()), part).prompts[name]
            known = next((m for m in models if name in m.prompts), models[0] if models else None)
            errors = thesis_errors(replace(part, prompts={name: prompt}), known)
            for essay in part:
                final = {t: own.final[essay.id] for t, own in rated.items()}
                scored = [scores[target][essay.id] for target in rated]
                student = part.students.get(essay.id, "")
                aside = scored[0].set_aside if scored else ()
                bare = Feedback(essay.id, prompt, essay.text, {}, student=student, set_aside=aside)
                bare = bare.of(essay, final, scored)
                found[essay.id] = _with_remarks(bare, scored, errors[essay.id], known, encoder)
                advance(1)
    return [found[essay.id] for essay in results.corpus]


def _with_remarks(
    bare: Feedback,
    scores: list[Score],
    errors: dict[str, float],
    model: Trained | None,
    encoder: Encoder | None,
) -> Feedback:
    text, flags = _blanked(bare.text, bare.set_aside), bare.flags
    if not text.strip() or "not-english" in flags or bare.passages:
        return bare
    draft = Draft(text, bare.prompt, scores[0].discounted if scores else (), encoder)
    annotations, praise, to_do = word_annotations(draft), list[Remark](), list[Remark]()
    if NO_PROSE.isdisjoint(flags):
        annotations += apart([*sentence_annotations(draft), *thesis_annotations(draft, errors)])
        praise += islice(strengths(draft, annotations), MOST_STRENGTHS)
        to_do += task_steps(draft, annotations, "off-topic" in flags, model)
    annotations.sort(key=lambda note: (note.start, -note.end))
    chosen = (*to_do, *_steps(draft, annotations))[:MOST_STEPS]
    return replace(bare, strengths=tuple(praise), steps=chosen, marks=tuple(annotations))


def _blanked(text: str, parts: Sequence[Part]) -> str:
    """Spaces keep the offsets of what follows."""
    for part in parts:
        text = text[: part.start] + " " * (part.stop - part.start) + text[part.stop :]
    return text


def _steps(draft: Draft, annotations: Sequence[Annotation]) -> Iterator[Remark]:
    """One for each kind of annotation, the most pressing first."""
    by_kind: dict[str, list[Annotation]] = {}
    for note in annotations:
        by_kind.setdefault(note.kind, []).append(note)
    for kind in sorted(by_kind, key=lambda kind: -NEEDS[kind].weight * len(by_kind[kind])):
        own = sorted(by_kind[kind], key=_is_unsure)
        first, need = own[0], NEEDS[kind]
        if first.fix:
            told = list(dict.fromkeys(note.message for note in own))[:MOST_EXAMPLES]
            others = sum(note.message not in told for note in own)
        elif kind == "overused":
            told, others = [first.message], 0
        else:
            told = [quoted(draft.written[first.start : first.end], 8), first.message]
            others = len(own) - 1
        more = f"Look for {others} more like this." if others else ""
        message = " ".join(filter(None, [*told, need.advice, more]))
        yield Remark(kind, need.title, message, first.start, first.end)


def _is_unsure(note: Annotation) -> bool:
    """A short misspelling is close to many words, so it makes a poor example."""
    return note.kind == "spelling" and note.end - note.start <= SHORT_WORD
