"""The mark that an essay was given, by whom, and how near the machine came to another."""

from dataclasses import dataclass

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.models.model import Model
from aesfeat.models.scores import Score
from aesfeat.models.trained import text_marks
from aesfeat.support.files import input_hashes
from aesfeat.support.messages import first_few, notice

OVERRIDE, RATER, MACHINE = "override", "rater", "machine"
SAME_RAW_SCORE = 1e-5


@dataclass(frozen=True)
class Mark:
    """`final_score` of `scores.csv`, and where it came from."""

    value: float | None
    given_by: str | None
    """`override`, `rater` or `machine`; None if there is no mark."""
    rating: float | None
    machine: Score
    """As the run gave it, or else as the model gives it."""
    neighbour: float | None = None
    """The score that the machine's was nearest to becoming. A continuous scale has none."""
    margin: float | None = None
    """How far its unrounded score lay from the line between the two."""

    @classmethod
    def of(
        cls, machine: Score, rating: float | None, override: float | None, scale: Scale
    ) -> "Mark":
        givers = ((override, OVERRIDE), (rating, RATER), (machine.score, MACHINE))
        value, giver = next((pair for pair in givers if pair[0] is not None), (None, None))
        if machine.score is None or machine.calibrated is None or scale.step is None:
            return cls(value, giver, rating, machine)
        beside = scale.snap(machine.score + np.array([-scale.step, scale.step]))
        beside = beside[~np.isclose(beside, machine.score)]
        margins = np.abs((beside + machine.score) / 2 - machine.calibrated)
        return cls(
            value, giver, rating, machine, float(beside[margins.argmin()]), float(margins.min())
        )


def issued_scores(
    run: Results, model: Model, corpus: Corpus, wanted: Corpus, scores: dict[str, Score]
) -> dict[str, Score]:
    """The run's rows for the `wanted` essays. The next class has the same IDs, so more must match.

    A run's folder holds no text. It knows an essay by the file, by its raw score or, since a rated
    essay's came from another model, by the model having learned from it.
    """
    rows = {
        score.id: (essay.text, score) for essay, score in zip(run.corpus, run.scores, strict=True)
    }
    hashes = input_hashes(list(corpus.sources[:1])).values()
    is_same_file = bool({*hashes} & {*run.record.get("inputs", {}).values()})
    has_own_ids = corpus.ids != [str(number + 1) for number in range(len(corpus))]
    found, others = {}, []
    for essay in wanted.where(lambda essay: essay.id in rows):
        text, row = rows[essay.id]
        raws = np.array([row.raw_score, scores[essay.id].raw_score], dtype=float)
        is_learned = text_marks([essay.text])[0] in model.regressor(essay.prompt).trained_on
        is_rated_alike = is_learned and has_own_ids and row.human is not None
        is_known = is_same_file or np.ptp(raws) < SAME_RAW_SCORE or is_rated_alike
        if (text == essay.text) if text else is_known:
            found[essay.id] = row
        else:
            others.append(essay.id)
    if others:
        notice(
            f"The run's marks are not used for {first_few(others)}, since it seems to have scored "
            "other essays of that ID. Name the right run with --run, or give --overrides."
        )
    return found
