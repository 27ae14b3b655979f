"""Explaining a model's scores."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import merge

from aesfeat.corpora.corpus import UNNAMED, Corpus, Essay, Prompt
from aesfeat.evaluation import protocols
from aesfeat.evaluation.issued import as_issued, issued_ids
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.runs import Run, runs_for
from aesfeat.models.final import FinalScore
from aesfeat.models.model import Model
from aesfeat.models.scores import Score
from aesfeat.models.scoring import batch_flags, score_corpus, settle_anchors
from aesfeat.models.set_aside import with_an_essay
from aesfeat.models.trained import Trained, with_model_prompts
from aesfeat.remarks.explain.content import ContentReader, Coverage, RankedSentence
from aesfeat.remarks.explain.parts import PartFinder, Parts
from aesfeat.support.context import current, in_context
from aesfeat.support.messages import AesfeatError, first_few, option
from aesfeat.text.parts import Part, as_written, without_parts

CHUNK_ESSAYS = 256
OVERRIDE, RATER, MACHINE = "override", "rater", "machine"


@dataclass(frozen=True, kw_only=True)
class Mark(FinalScore):
    """`final_score` of `scores.csv`, who gave it, and how near the machine came to another."""

    machine: Score
    """As the run gave it, or else as the model gives it."""
    is_override: bool

    @property
    def given_by(self) -> str | None:
        """`override`, `rater` or `machine`; None if there is no mark."""
        if self.by_person:
            return OVERRIDE if self.is_override else RATER
        return None if self.value is None else MACHINE

    @property
    def neighbour(self) -> float | None:
        """The score that the machine's was nearest to becoming. A continuous scale has none."""
        return min(self._margins, key=self._margins.__getitem__, default=None)

    @property
    def margin(self) -> float | None:
        """How far its unrounded score lay from the line between the two."""
        return min(self._margins.values(), default=None)

    @property
    def _margins(self) -> dict[float, float]:
        score, unrounded, step = self.machine.score, self.machine.calibrated, self.scale.step
        if score is None or unrounded is None or step is None:
            return {}
        beside = self.scale.snap([score - step, score + step]).tolist()
        return {b: abs((b + score) / 2 - unrounded) for b in beside if abs(b - score) > step / 2}


@dataclass(frozen=True)
class Explanation:
    essay: Essay
    prompt: Prompt
    scorer: str
    score: Score
    parts: Parts = field(default_factory=Parts)
    components: tuple[Coverage, ...] = ()
    """Empty if the prompt has no text."""
    least_relevant: tuple[RankedSentence, ...] = ()
    """The least first: to the prompt and passage or, if it has no text, to the essay's rest."""
    interval_is_guaranteed: bool = True
    """False on a prompt that the model has seen no rated essays for."""
    target: str = UNNAMED
    issued: Score | None = None
    """The essay's row in the run that gave it its mark. `score` is the model's, made just now."""
    override: float | None = None
    doubt: str = ""

    @property
    def mark(self) -> Mark:
        machine = self.issued if self.issued and self.issued.score is not None else self.score
        machine = replace(machine, human=(self.issued or self.score).human)
        final = FinalScore.of(machine, self.override, self.prompt.known_scale, self.doubt)
        return Mark(**vars(final), machine=machine, is_override=self.override is not None)

    @property
    def discounted(self) -> list[tuple[str, str]]:
        """The sentences that earned no credit, each with the reason."""
        return [(self.essay.text[d.start : d.stop], d.reason) for d in self.score.discounted]

    @property
    def set_aside(self) -> list[tuple[str, str]]:
        """What is not the student's essay, each part with its kind."""
        return [(self.essay.text[p.start : p.stop], p.kind) for p in self.score.set_aside]


def explain(
    model: Model,
    corpus: Corpus,
    ids: str | Sequence[str] | None = None,
    *,
    adapt: str | None = None,
    anchors: Collection[str] | None = None,
    most_features: int | None = 15,
    run: Run | None = None,
) -> Iterator[Explanation]:
    """An explanation for each of these essays, or for all, and each target, a few at a time.

    `adapt` and `anchors` are as for `Model.score`. Each block lists its `most_features` largest
    features, or all if None, and sums the rest on one line. `run` is the run that gave the marks,
    with its ratings and overrides.
    """
    order = {name: at for at, name in enumerate(_chosen(corpus, ids).ids)}
    if model.is_pretrained:
        # Which marks are held depends on the whole class, and on every target.
        run = run or protocols.score(corpus, model, adapt=adapt, anchors=anchors)
        model, adapt, anchors = model.taught(corpus, adapt=adapt, anchors=anchors), "none", None
    runs = {} if run is None else runs_for(run, model.matched(corpus))
    streams = []
    for target, essays in model.essays_for(corpus).items():
        rows = sorted((order[name], row) for row, name in enumerate(essays.ids) if name in order)
        if wanted := essays.take(row for _, row in rows):
            own, given = model.trained[target], runs.get(target)
            streams.append(_of_target(own, essays, wanted, adapt, anchors, most_features, given))
    if order and not streams:
        targets = first_few(model.trained)
        raise AesfeatError(
            f"These essays' prompts have no {targets}.", f"Check {option('target')}."
        )
    return merge(*streams, key=lambda explanation: order[explanation.essay.id])


def _of_target(
    model: Trained,
    corpus: Corpus,
    wanted: Corpus,
    adapt: str | None,
    anchors: Collection[str] | None,
    most_features: int | None,
    run: Results | None,
) -> Iterator[Explanation]:
    with in_context():
        anchors, adapt = settle_anchors(adapt, anchors, corpus), adapt or "none"
        # An adapted score depends on the other essays.
        scored = wanted if adapt == "none" and anchors is None else corpus
        scores = {score.id: score for score in score_corpus(model, scored, adapt, anchors).scores}
        if len(scored) < len(corpus):
            batch = batch_flags(model.plan, with_model_prompts(model, corpus))
            for name, score in scores.items():
                own = tuple(flag for flag in score.flags if not flag.others)
                scores[name] = replace(score, flags=(*own, batch[name]) if name in batch else own)
        asked = corpus.on_prompts(wanted.prompts)
        peers, wanted = with_model_prompts(model, asked), with_model_prompts(model, wanted)
        issued = issued_ids(run, model, corpus, wanted, scores) if run else set()
        level = adapt if anchors is None else "anchors"
        results = Results(with_model_prompts(model, scored), tuple(scores.values()), adapt=level)
    results = protocols.with_evidence(results, model)
    results = as_issued(results, run, issued) if run else results
    rows = {score.id: score for score in results.scores if score.id in issued}
    return (
        replace(
            e,
            target=model.target or UNNAMED,
            issued=rows.get(e.essay.id),
            override=results.overrides.get(e.essay.id),
            doubt=results.final[e.essay.id].doubt,
        )
        for e in _explanations(model, wanted, peers, scores, most_features)
    )


def _chosen(corpus: Corpus, ids: str | Sequence[str] | None) -> Corpus:
    if ids is None:
        return corpus
    essays = {essay.id: essay for essay in corpus}
    names = list(dict.fromkeys(map(str, [ids] if isinstance(ids, str) else ids)))
    if missing := [name for name in names if name not in essays]:
        raise AesfeatError(
            f"No essay has the ID {first_few(map(repr, missing))}. The IDs here are such as "
            f"{first_few(corpus.ids[:3])}.",
            f"{option('id_col')} names their column.",
            option="id_col",
        )
    return corpus.with_essays(essays[name] for name in names)


def _explanations(
    model: Trained, wanted: Corpus, peers: Corpus, scores: dict[str, Score], most: int | None
) -> Iterator[Explanation]:
    written, context = with_an_essay(peers, model.plan).by_prompt(), current()
    finders = {prompt: PartFinder(model, part, most) for prompt, part in written.items()}
    readers = {name: ContentReader(model.features, peers.prompts[name]) for name in written}
    anchored = {score.prompt for score in scores.values() if score.is_anchor}

    def explained(essay: Essay, parts: Parts | None) -> Explanation:
        prompt, score = wanted.prompts[essay.prompt], scores[essay.id]
        explanation = Explanation(essay, prompt, model.plan.scorer.name, score)
        if parts is None:
            return explanation
        trained, reader = model.prompts.get(prompt.id), readers[prompt.id]
        return replace(
            explanation,
            parts=parts,
            components=reader.coverage(without_parts(essay.text, score.set_aside)),
            least_relevant=_least_relevant(reader, essay.text, score.set_aside),
            interval_is_guaranteed=not model.is_pretrained
            and (prompt.id in anchored or (trained is not None and trained.text == prompt.text)),
        )

    for chunk in wanted.chunks(CHUNK_ESSAYS):
        with context:  # It is left before each yield, when the caller's own code runs.
            parts: dict[str, Parts] = {}
            for name, part in with_an_essay(chunk, model.plan).by_prompt().items():
                parts.update(zip(part.ids, finders[name].divide(part), strict=True))
            found = [explained(essay, parts.get(essay.id)) for essay in chunk]
        yield from found


def _least_relevant(
    reader: ContentReader, text: str, set_aside: Sequence[Part]
) -> tuple[RankedSentence, ...]:
    return tuple(
        replace(s, start=as_written((s.start, s.start + len(s.text)), text, set_aside)[0])
        for s in reader.least_relevant(without_parts(text, set_aside))
    )
