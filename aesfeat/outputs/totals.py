"""A rubric's total for one essay, and for a class as a gradebook takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.corpora.formats.cells import parse_mark
from aesfeat.corpora.rubric import Rubric
from aesfeat.evaluation.results import Results
from aesfeat.models.final import FinalScore
from aesfeat.models.scores import Score
from aesfeat.support.messages import AesfeatError, first_few

NO_SCORE = "A criterion has no score yet."


@dataclass(frozen=True)
class Total:
    value: float | None
    """None while a row that counts has no score."""
    out_of: float
    mark: str
    """From the teacher's table, if there is one."""
    by_person: bool
    """Whether a person gave every score that counts."""
    held: str
    """Empty, or why it may not go out yet. It waits for each of its rows."""

    @property
    def released(self) -> float | None:
        return None if self.held else self.value

    def __str__(self) -> str:
        value = "–" if self.value is None else f"{round(self.value, 2):zg}"
        return f"{value} out of {round(self.out_of, 2):g}"


def total_of(rubric: Rubric | None, final: Mapping[str, FinalScore]) -> Total | None:
    """From an essay's marks by target. None where one row's score is all there is to say."""
    if not (rubric and rubric.has_total):
        return None
    scores = [final[row.name] for row in rubric.counting if row.name in final]
    value = rubric.total({target: score.value for target, score in final.items()})
    held = " ".join(dict.fromkeys(score.held for score in scores if score.held))
    if value is None:
        return Total(None, rubric.out_of, "", False, held or NO_SCORE)
    by_person = all(score.by_person for score in scores)
    return Total(value, rubric.out_of, rubric.mark(value), by_person, held)


def totalled(results: Results, rubric: Rubric) -> Results:
    """With one target, on the rubric's `mark_scale`: the total, or its mark in the table."""
    targets = results.targets
    if missing := [row.name for row in rubric.counting if row.name not in targets]:
        raise AesfeatError(
            f"The rubric has {first_few(missing)}, and the scores are for {first_few(targets)}. "
            "Give its criteria the names of the targets.",
            option="rubric",
        )
    first = targets[rubric.counting[0].name]
    if not rubric.has_total:
        return first
    scale, scores, held = rubric.mark_scale, [], {}
    for score in first.scores:
        final = {t: own.final[score.id] for t, own in targets.items() if score.id in own.final}
        total = total_of(rubric, final)
        assert total is not None
        value = total.value
        if total.mark:
            value = scale.rating(total.mark) if scale.levels else parse_mark(total.mark)
        human = value if total.by_person else None
        scores.append(
            Score(score.id, score.prompt, value, value, human).with_passages(score.passages)
        )
        held[score.id] = total.held
    essays = zip(first.corpus, scores, strict=True)
    corpus: Corpus = replace(
        first.corpus,
        essays=tuple(replace(essay, human=score.human) for essay, score in essays),
        prompts={name: replace(own, scale=scale) for name, own in first.corpus.prompts.items()},
        target=UNNAMED,
        others={},
    )
    return Results(corpus, tuple(scores), recorded=held)
