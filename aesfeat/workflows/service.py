"""A saved model in use: essays and new prompts in, and rows of plain data out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay, Prompt
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.limits import ESSAY_CHARACTERS
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation import protocols
from aesfeat.evaluation.results import Results
from aesfeat.models.model import Model
from aesfeat.outputs.concerns import concerns
from aesfeat.outputs.run_files import score_table
from aesfeat.remarks.feedback import feedback
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError, first_few, shown

Json = dict[str, Any]
NUMBER_COLUMNS = (
    "score",
    "raw_score",
    "human",
    "low",
    "high",
    "calibrated",
    "override",
    "final_score",
)


@dataclass(frozen=True)
class NewPrompt:
    """An assignment that a cross-prompt model was not trained on."""

    id: str
    text: str
    scale: str
    """Such as 1:6, 1:5:0.5 or low,medium,high."""
    scales: Mapping[str, str] = field(default_factory=dict)
    """For those targets whose scale differs."""
    source: str = ""
    grade: float | None = None


@dataclass(frozen=True)
class Service:
    """Answers for a program, as the HTTP API gives them. Each depends on its own call alone.

    Where there is only one prompt to choose, an essay's `prompt` may be empty. An error's `option`
    is the place to mend, such as `essays[3].prompt`.
    """

    MOST_CHARACTERS: ClassVar[int] = ESSAY_CHARACTERS
    """In one essay, wording or reading passage."""

    model: Model

    def description(self) -> Json:
        """Its scorer, prompts and scales, and each target's model ID and measured agreement."""
        prompts: dict[str, Json] = {}
        for target, trained in self.model.trained.items():
            for prompt in trained.prompts.values():
                blank = {"id": prompt.id, "text": prompt.text, "scales": {}}
                prompts.setdefault(prompt.id, blank)["scales"][target] = str(prompt.scale)
        return {
            "scorer": self.model.plan.scorer.name,
            "protocol": self.model.plan.protocol,
            "targets": list(self.model.trained),
            "ids": self.model.ids,
            "agreement": self.model.agreement,
            "prompts": list(prompts.values()),
        }

    @in_context()
    def scores(self, essays: Sequence[Essay], prompts: Sequence[NewPrompt] = ()) -> list[Json]:
        """The rows of `scores.csv`. An essay to read today also has its `passages`."""
        results = self._scored(essays, prompts)
        header, table = score_table(results)
        rows = [dict(zip(header, map(_value, header, cells), strict=True)) for cells in table]
        urgent = {concern.id: {"passages": concern.passages} for concern in concerns(results)}
        return [row | urgent.get(row["id"], {}) for row in rows]

    @in_context()
    def feedback(self, essays: Sequence[Essay], prompts: Sequence[NewPrompt] = ()) -> list[Json]:
        """The lines of `feedback.jsonl`."""
        return [one.as_dict() for one in feedback(self._scored(essays, prompts), self.model)]

    @property
    def _crosses_prompts(self) -> bool:
        return self.model.plan.protocol == CROSS_PROMPT

    def _scored(self, essays: Sequence[Essay], prompts: Sequence[NewPrompt]) -> Results:
        new, placed = self._new_prompts(prompts), self._placed(essays, prompts)
        unknown = {essay.prompt: Prompt(essay.prompt) for essay in placed}
        targets = {
            target: Corpus((), unknown | known | new[target], target).with_essays(placed)
            for target, known in self.model.prompts_by_target.items()
        }
        return protocols.score(Corpus.of(targets), self.model)

    def _new_prompts(self, prompts: Sequence[NewPrompt]) -> dict[str, dict[str, Prompt]]:
        """By target and ID."""
        if prompts and not self._crosses_prompts:
            raise _fault("prompts", "This model scores only the prompts that it was trained on.")
        _check_distinct([prompt.id for prompt in prompts], "prompts")
        found: dict[str, dict[str, Prompt]] = {target: {} for target in self.model.trained}
        for number, new in enumerate(prompts):
            place = f"prompts[{number}]"
            text, source = _text(new.text, f"{place}.text"), _text(new.source, f"{place}.source")
            for target in new.scales:
                if target not in found:
                    raise _not_among(list(found), "target", target, f"{place}.scales")
            for target, own in found.items():
                scale = self._scale(new, target, place)
                own[new.id] = Prompt(new.id, text, source, scale, grade=new.grade)
        return found

    def _scale(self, new: NewPrompt, target: str, place: str) -> Scale:
        stored = [prompt.known_scale for prompt in self.model.trained[target].prompts.values()]
        try:
            return Scale.parse(new.scales.get(target, new.scale), stored)
        except AesfeatError as error:
            name = "scales" if target in new.scales else "scale"
            raise _fault(f"{place}.{name}", str(error)) from None

    def _placed(self, essays: Sequence[Essay], prompts: Sequence[NewPrompt]) -> list[Essay]:
        """Cleaned, and each with a prompt that the model can score."""
        _check_distinct([essay.id for essay in essays], "essays")
        new, known = [prompt.id for prompt in prompts], list(self.model.prompts)
        choices, lone = list(dict.fromkeys(new + known)), ""
        if len(new or known) == 1:
            lone = choices[0]
        elif self._crosses_prompts and not new and self._has_one_rubric:
            lone = LONE_PROMPT  # As for a file without a prompt column.
        if not choices:  # A model that knows no prompt takes each name for another assignment.
            choices = [essay.prompt for essay in essays]
        hint = " Or describe a new one in `prompts`." if self._crosses_prompts else ""
        placed = []
        for number, essay in enumerate(essays):
            text = clean_essay(_text(essay.text, f"essays[{number}].text"))
            if essay.prompt not in choices and (essay.prompt or not lone):
                raise _not_among(choices, "prompt", essay.prompt, f"essays[{number}].prompt", hint)
            placed.append(Essay(essay.id, essay.prompt or lone, text))
        return placed

    @property
    def _has_one_rubric(self) -> bool:
        by_target = self.model.prompts_by_target.values()
        return all(len({prompt.scale for prompt in own.values()}) <= 1 for own in by_target)


def _value(column: str, cell: str) -> Any:
    if column == "flags":
        return cell.split(";") if cell else []
    return float(cell) if cell and column in NUMBER_COLUMNS else cell or None


def _text(given: str, place: str) -> str:
    if len(text := clean_text(given)) > Service.MOST_CHARACTERS:
        raise _fault(place, f"This is over {Service.MOST_CHARACTERS:,} characters. Shorten it.")
    return text


def _check_distinct(ids: Sequence[str], name: str) -> None:
    first: dict[str, int] = {}
    for number, own in enumerate(ids):
        if first.setdefault(own, number) < number:
            message = f"{name}[{first[own]}] has the same ID. Give each its own."
            raise _fault(f"{name}[{number}].id", message)


def _not_among(
    choices: Sequence[str], kind: str, given: str, place: str, hint: str = ""
) -> AesfeatError:
    cause = f"Unknown {kind} {shown(given)}" if given else f"Name the {kind}"
    return _fault(place, f"{cause}. Choose from: {first_few(choices, 40)}.{hint}")


def _fault(place: str, message: str) -> AesfeatError:
    return AesfeatError(f"{place}: {message}", option=place)
