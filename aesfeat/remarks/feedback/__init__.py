"""Feedback that a student can use: the marks, what went well, and what to do next."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.evaluation.results import Results
from aesfeat.featurizers.argument_reading import read_arguments
from aesfeat.models.final import FinalScore
from aesfeat.models.model import Model
from aesfeat.models.scores import Passages, Score
from aesfeat.models.trained import Trained
from aesfeat.remarks.feedback.choice import chosen
from aesfeat.remarks.feedback.draft import Annotation, Draft, Remark
from aesfeat.remarks.feedback.review import may_argue, review
from aesfeat.scorers.subject import sentence_encoder
from aesfeat.support.context import in_context, progress
from aesfeat.text.argument.elements import Element, Reading
from aesfeat.text.parts import Part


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
    all_strengths: tuple[Remark, ...] = ()
    all_steps: tuple[Remark, ...] = ()
    """All that is true, best first. `strengths` and `steps` are chosen to agree with the marks."""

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
        if passages:
            said = ("strengths", "steps", "marks", "elements", "all_strengths", "all_steps")
            return replace(decided, text=essay.handed_in, **dict.fromkeys(said, ()))  # type: ignore[arg-type]
        if not (self.all_strengths or self.all_steps):
            return decided
        strengths, steps = chosen(self.all_strengths, self.all_steps, final)
        return replace(decided, strengths=strengths, steps=steps)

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
        levels = {target: own.value for target, own in self.scores.items() if own.is_provisional}
        return {
            "id": self.id,
            "prompt": self.prompt.id,
            "scores": {target: score.released for target, score in self.scores.items()},
            **({"levels": levels} if levels else {}),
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

    The `model` that scored them, by default a run's own, adds its keywords and its sentence
    encoder to the check of the task.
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
            aside = {s.id: s.set_aside for own in list(rated.values())[:1] for s in own.scores}
            own = [replace(e, text=_blanked(e.text, aside.get(e.id, ()))) for e in part]
            read = _readings(replace(part.with_essays(own), prompts={name: prompt}), known)
            for essay, blanked in zip(part, own, strict=True):
                final = {t: own.final[essay.id] for t, own in rated.items()}
                scored = [scores[target][essay.id] for target in rated]
                one = Feedback(essay.id, prompt, essay.text, {}, set_aside=aside.get(essay.id, ()))
                one = replace(one, student=part.students.get(essay.id, "")).of(essay, final, scored)
                if blanked.text.strip() and "not-english" not in one.flags and not one.passages:
                    cut = scored[0].discounted if scored else ()
                    draft = Draft(blanked.text, prompt, cut, encoder)
                    said = review(draft, read.get(essay.id), one.flags, essay.labels, known)
                    one = replace(one, **said._asdict()).of(essay, final, scored)
                found[essay.id] = one
                advance(1)
    return [found[essay.id] for essay in results.corpus]


def _readings(corpus: Corpus, model: Trained | None) -> dict[str, Reading]:
    """Of one prompt's essays, by ID. They are cached only where the model's own work is."""
    if not all(map(may_argue, corpus.prompts.values())):
        return {}
    if not model:
        return read_arguments(corpus)
    return read_arguments(corpus, model.features.workspace, model.features.encoder)


def _blanked(text: str, parts: Sequence[Part]) -> str:
    """Spaces keep the offsets of what follows."""
    for part in parts:
        text = text[: part.start] + " " * (part.stop - part.start) + text[part.stop :]
    return text
