"""Scoring essays with a fitted model, a chunk at a time so that memory stays flat."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.models.calibration import Adapt
from aesfeat.models.calibration.anchors import pick_anchors
from aesfeat.models.calibration.taught import place_as_taught
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Discounted, Flag, Score
from aesfeat.models.set_aside import essays_alone, found_parts, notice_parts, with_an_essay
from aesfeat.models.strays import (
    MOST_RATINGS,
    Strays,
    announce,
    rated_far_below,
    unlike_their_class,
    with_stray_flags,
    without,
)
from aesfeat.models.trained import Trained, text_hashes, with_model_prompts
from aesfeat.models.wellbeing.cached import cached_disclosures
from aesfeat.scorers.base import Examples
from aesfeat.scorers.sharing import essays_key, measured, shared, unshared
from aesfeat.support.context import in_context
from aesfeat.support.files import check_writable
from aesfeat.support.messages import AesfeatError, command, first_few, notice, option
from aesfeat.support.registry import running
from aesfeat.support.workers import ONE_THREAD_AT_A_TIME, one_blas_thread, run_tasks
from aesfeat.support.workspace import Workspace
from aesfeat.text.parts import as_written

CHUNK_ESSAYS = 1024
# Matrix products differ in their last bits with the batch's shape; rounding hides that.
DECIMALS = 6


@dataclass
class ScoredPart:
    scores: list[Score] = field(default_factory=list)
    parts: dict[tuple[str, str], list[np.ndarray]] = field(default_factory=dict)
    """For each prompt and block, its part in the raw score of each essay."""

    @classmethod
    def gathered(cls, pieces: Iterable["ScoredPart"], corpus: Corpus) -> "ScoredPart":
        """In the corpus's order. Essays in no piece are empty, or a split's training essays."""
        whole = cls()
        found: dict[str, Score] = {}
        for piece in pieces:
            found |= {score.id: score for score in piece.scores}
            for key, parts in piece.parts.items():
                whole.parts.setdefault(key, []).extend(parts)
        for essay in corpus:
            no_text = "unreadable" if essay.id in corpus.unread else "empty"
            why = no_text if essay.is_empty else "training"
            whole.scores.append(found.get(essay.id) or _unscored(essay, why))
        return whole

    def name_model(self, name: str) -> None:
        self.scores = [s if s.score is None else replace(s, model=name) for s in self.scores]

    def flag_batch(self, plan: Plan, corpus: Corpus, workspace: Workspace) -> None:
        """Add the flags that need no fit. Wellbeing is judged on the essays as written."""
        flags = batch_flags(plan, corpus)
        key = "wellbeing", essays_key(corpus)
        found = shared(key, lambda: cached_disclosures(corpus, workspace))
        flagged = (
            replace(s, flags=(*s.flags, flags[s.id])) if s.id in flags else s for s in self.scores
        )
        self.scores = [score.with_passages(found.get(score.id, ())) for score in flagged]

    def contributions(self) -> dict[str, dict[str, float]]:
        spreads: dict[str, dict[str, float]] = {}
        for (prompt, block), parts in self.parts.items():
            spreads.setdefault(prompt, {})[block] = float(np.concatenate(parts).std())
        return spreads


def _unscored(essay: Essay, flag: str) -> Score:
    return Score(essay.id, essay.prompt, None, None, essay.human, (Flag(flag),))


def score_corpus(
    model: Trained, corpus: Corpus, adapt: str | None, anchors: Collection[str] | None
) -> ScoredPart:
    with in_context(), one_blas_thread():
        corpus = with_model_prompts(model, corpus)
        anchors = settle_anchors(adapt, anchors, corpus)
        level = settle_adapt(adapt or "none", anchors, corpus)
        if model.features.workspace.caching:
            check_writable(model.features.workspace.cache)
        _warn_of_training_essays(model, corpus)
        notice_parts(corpus, model.plan)
        # A chunk measures the rest as it is scored, so that each text is analysed only once.
        selection = model.features.selection
        encoded = list(filter(selection.uses_encoder, selection.measured))
        with unshared():
            model.measure_ahead(corpus, encoded if level.level == "none" else None)
            scored = ScoredPart.gathered(score_chunks(model, corpus, level, anchors), corpus)
        scored.name_model(model.id)
        scored.flag_batch(model.plan, corpus, model.features.workspace)
        return scored


def batch_flags(plan: Plan, corpus: Corpus) -> dict[str, Flag]:
    key = "batch flags", essays_key(corpus)
    return shared(key, lambda: plan.screen.batch_flags(essays_alone(corpus, plan)))


def settle_anchors(
    adapt: str | None, anchors: Collection[str] | None, corpus: Corpus
) -> Collection[str] | None:
    """Unless told otherwise, a saved model takes a few ratings from `labels` for anchors."""
    if adapt is not None or anchors is not None or not corpus.labelled:
        return anchors
    if not 0 < len(rated := corpus.rated().ids) < len(corpus) / 2:
        return None
    notice(
        f"The {len(rated):,} rated essays serve as anchors.",
        f"To test the model on them instead, add {option('adapt', 'none')}.",
    )
    return rated


def settle_adapt(adapt: str, anchors: Collection[str] | None, corpus: Corpus) -> Adapt:
    """Naming anchors means adapting to them."""
    level = Adapt.parse(adapt)
    if anchors is not None:
        if level.level == "cohort":
            raise AesfeatError(
                f"Anchors replace {option('adapt', 'cohort')}. Give one or the other."
            )
        if not (chosen := corpus.rated().among(anchors)):
            raise AesfeatError("None of the anchors is a rated essay. Fill in the sheet's ratings.")
        return Adapt("anchors", max(map(len, chosen.rows_by_prompt().values())))
    if level.level == "anchors":
        if not (rated := corpus.rated().rows_by_prompt()):
            raise AesfeatError(
                f"{option('adapt', str(level))} needs rated essays.",
                f"{command('anchors')} picks them, and {option('anchors', 'FILE')} takes the "
                "ratings back.",
            )
        if few := [name for name in corpus.prompts if len(rated.get(name, ())) < level.count]:
            notice(
                f"Prompt {first_few(few)} has fewer than {level.count} rated essays. All of "
                "them are anchors, and none is left to measure agreement on."
            )
    return level


def score_chunks(
    model: Trained, corpus: Corpus, adapt: Adapt, anchors: Collection[str] | None
) -> Iterator[ScoredPart]:
    # Adapting to a batch needs the whole batch.
    size = CHUNK_ESSAYS if adapt.level == "none" else len(corpus)
    chunks = [c for part in corpus.written().by_prompt().values() for c in part.chunks(size)]
    jobs = [(model.part_for(chunk), chunk) for chunk in chunks]
    work = partial(_score_chunk, adapt, None if anchors is None else set(anchors))
    workspace = model.plan.for_fitting(model.features.workspace)
    return run_tasks(work, jobs, workspace, "Scoring", list(map(len, chunks)))


def raw_scores(model: Trained, examples: Examples) -> np.ndarray:
    """The scorer's own, for one prompt's essays: nothing is taken off for padding or disorder."""
    scorer, (prompt,) = model.plan.scorer, examples.corpus.prompts
    with ONE_THREAD_AT_A_TIME, running(scorer):
        raw = np.asarray(scorer.predict(model.regressor(prompt).weights, examples), dtype=float)
    if raw.shape != (len(examples),) or not np.isfinite(raw).all():
        raise AesfeatError(f"The scorer {scorer.name} must give one finite score for each essay.")
    return raw.round(DECIMALS)


def _score_chunk(adapt: Adapt, anchors: set[str] | None, job: tuple[Trained, Corpus]) -> ScoredPart:
    """A text with nothing but a heading, sources or the teacher's sheet is an empty essay."""
    model, corpus = job
    essays = with_an_essay(corpus, model.plan)
    scored = _score_essays(adapt, anchors, model, essays) if essays else ScoredPart()
    scores, parts = {score.id: score for score in scored.scores}, found_parts(corpus, model.plan)
    for essay in corpus.among(parts):
        own, score = parts[essay.id], scores.get(essay.id) or _unscored(essay, "empty")
        cuts = tuple(
            Discounted(*as_written((cut.start, cut.stop), essay.text, own), cut.reason)
            for cut in score.discounted
        )
        scores[essay.id] = replace(score, discounted=cuts, set_aside=own)
    return replace(scored, scores=[scores[name] for name in corpus.ids])


def _score_essays(
    adapt: Adapt, anchors: set[str] | None, model: Trained, corpus: Corpus
) -> ScoredPart:
    (prompt,) = corpus.prompts.values()
    regressor, examples = model.regressor(prompt.id), model.examples(corpus)
    credited = list(model.credited(corpus).values())
    losses = np.array([essay.loss for essay in credited]) * prompt.known_scale.span
    raw = (raw_scores(model, examples) - losses).round(DECIMALS)
    if model.is_pretrained:
        placed, revealed = place_as_taught(
            regressor.calibration, prompt.known_scale, raw, text_hashes(corpus), corpus.human
        )
        is_a_class = len(corpus) <= MOST_RATINGS
        strays: Strays = unlike_their_class(corpus, corpus) if is_a_class else {}
    else:
        revealed, apart, strays = _anchoring(model.plan, corpus, examples, raw, adapt, anchors)
        placed = model.plan.calibrator.place_without(
            apart, regressor.calibration, examples, raw, adapt, revealed, losses
        )
    calibrated = placed.calibrated.round(DECIMALS)
    score = prompt.known_scale.snap(calibrated)
    low, high = np.minimum(placed.low.round(9), score), np.maximum(placed.high.round(9), score)
    flags: list[tuple[Flag, ...]] = [()] * len(corpus)
    if (screen := regressor.screen) is not None:
        uncut = replace(examples, corpus=essays_alone(corpus, model.plan).without_ratings())
        key = "flags", measured(model.features, corpus), regressor.trained_on.tobytes()
        flags = shared(key, lambda: model.plan.screen.flags(screen, uncut))
    numbers, scores = np.column_stack([score, raw, low, high, calibrated]).tolist(), []
    for row, essay in enumerate(corpus):
        mark, estimate, *others = numbers[row]
        raised = flags[row] if np.isnan(revealed[row]) else (*flags[row], Flag("anchor"))
        found = Score(essay.id, essay.prompt, mark, estimate, essay.human, raised, *others)
        scores.append(replace(found, discounted=credited[row].discounted))
    scores = with_stray_flags(scores, strays)
    with running(model.plan.scorer):
        explained = model.plan.scorer.explain(regressor.weights, examples)
    blocks = explained.by_block() if explained else {}
    return ScoredPart(scores, {(prompt.id, name): [part] for name, part in blocks.items()})


def _warn_of_training_essays(model: Trained, corpus: Corpus) -> None:
    if model.is_pretrained:  # They are flagged as anchors.
        return
    seen = model.among_learned(corpus)
    rated = sum(essay.human is not None for essay in seen)
    if rated:
        notice(
            f"The model was trained on {rated:,} of these rated essays, so agreement with their "
            "ratings is too good.",
            f"{command(f'score --model {model.plan.scorer.name}')} is a fair test.",
        )
    if unrated := len(seen) - rated:
        notice(
            f"The model was trained on {unrated:,} of these essays. Their scores lean towards the "
            "ratings that it learned, and may differ from those of a run that held them out."
        )


def _anchoring(
    plan: Plan,
    batch: Corpus,
    examples: Examples,
    raw: np.ndarray,
    adapt: Adapt,
    ids: set[str] | None,
) -> tuple[np.ndarray, np.ndarray, Strays]:
    """The anchors' ratings, with NaN elsewhere; a mask of all strays; and the anchors among those.

    `ids` name the anchors. Without them, `adapt.count` of the rated essays are picked.
    """
    ratings = np.full(len(batch), np.nan)
    if adapt.level != "anchors":
        return ratings, np.zeros(len(batch), dtype=bool), {}
    rated, whole_class = batch.rated(), plan.calibrator.judges_whole_class
    picks = ids is None and len(rated) > adapt.count
    is_judged = len(rated) <= MOST_RATINGS and (whole_class or not picks)
    apart = unlike_their_class(batch, batch) if is_judged else {}
    if picks:
        rated = without(rated, apart)
    elif ids is not None:
        rated = rated.among(ids)
    rows = np.flatnonzero(np.isin(batch.ids, rated.ids))
    if picks:
        rows = _picked(examples, raw, rows, adapt.count, plan.seed)
    ratings[rows] = batch.human[rows]
    anchors = batch.take(rows)
    if is_judged:
        apart |= rated_far_below(without(anchors, apart))
    strays = {name: apart[name] for name in anchors.ids if name in apart}
    announce(strays, batch)
    return ratings, np.isin(batch.ids, list(apart if whole_class or strays else ())), strays


def _picked(
    examples: Examples, raw: np.ndarray, rated: np.ndarray, count: int, seed: int
) -> np.ndarray:
    def pick() -> np.ndarray:
        return rated[pick_anchors(examples.take(rated), raw[rated], count, seed)]

    # A person rates an essay on every target, so targets take the first one's picks if they can.
    picked = shared(("anchors", *examples.corpus.ids), pick)
    return picked if np.isin(picked, rated).all() else pick()
