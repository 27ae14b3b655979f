"""A fitted model of any number of targets, as programs use it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from aesfeat.corpora.corpus import LONE_PROMPT, UNNAMED, Corpus, Essay, Prompt
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.limits import check_essay_length
from aesfeat.corpora.names import column_key
from aesfeat.corpora.read import ALL
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.catalog import Plugins
from aesfeat.models import teaching
from aesfeat.models.calibration import Adapt
from aesfeat.models.recipe import Plan, is_pretrained
from aesfeat.models.scores import Score, in_essay_order
from aesfeat.models.scoring import score_corpus
from aesfeat.models.splits import essays_to_score
from aesfeat.models.storage import folders_by_target, read_target, save_model
from aesfeat.models.teaching import Lesson
from aesfeat.models.trained import Trained, with_model_prompts
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.scorers.sharing import in_turn
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError, first_few, notice, option, unknown
from aesfeat.support.workspace import Workspace

Made = TypeVar("Made")
Anchors = Collection[str] | None


@dataclass(frozen=True, repr=False)
class Model:
    """Made by `train` or `load_model`."""

    trained: Mapping[str, Trained]
    """What was learned for each target."""

    def __repr__(self) -> str:
        plan, names = self.plan, ", ".join(self.plan.selection.names)
        size = f"{len(self.prompts)} prompts, {first_few(self.trained)}"
        return f"Model({plan.scorer.name}, {plan.protocol}, {size}: {names})"

    @property
    def plan(self) -> Plan:
        """The scorer, features and settings, which all targets share."""
        return next(iter(self.trained.values())).plan

    @property
    def targets(self) -> dict[str, "Model"]:
        return {target: Model({target: own}) for target, own in self.trained.items()}

    @property
    def ids(self) -> dict[str, str]:
        """By target, the ID that stands beside each score of this model."""
        return {target: own.id for target, own in self.trained.items()}

    @property
    def agreement(self) -> dict[str, Mapping[str, Any] | None]:
        """By target, what was measured on held-out essays when the model was fitted."""
        return {target: own.agreement for target, own in self.trained.items()}

    @property
    def prompts(self) -> dict[str, Prompt]:
        """Those that it was trained on, with a scale where all their targets have the same."""
        first, *others = self.prompts_by_target.values()
        return {
            name: prompt
            if all(own[name] == prompt for own in others)
            else replace(prompt, scale=None)
            for name, prompt in first.items()
        }

    @property
    def prompts_by_target(self) -> dict[str, dict[str, Prompt]]:
        """A prompt that lacks a target has no scale for it."""
        found = (prompt for own in self.trained.values() for prompt in own.prompts.values())
        every = {prompt.id: replace(prompt, scale=None) for prompt in found}
        return {target: every | dict(own.prompts) for target, own in self.trained.items()}

    def only(self, targets: Iterable[str]) -> "Model":
        """The model of these targets. An empty list, or `all`, means every one."""
        spelled = {column_key(target): [target] for target in self.trained}
        meant, kept = {ALL: list(self.trained)} | spelled, []
        for given in [targets] if isinstance(targets, str) else targets:
            for name in [given] if column_key(given) in spelled else given.split(","):
                if column_key(name) not in meant:
                    raise unknown("target of this model", name, self.trained)
                kept += meant[column_key(name)]
        return Model({target: self.trained[target] for target in kept or self.trained})

    def score(
        self, corpus: Corpus, *, adapt: str | None = None, anchors: Anchors = None
    ) -> list[Score]:
        """A score for each essay and target, in order. `anchors` are IDs of essays to adapt to."""
        if self.is_pretrained:
            model = self.taught(corpus, adapt=adapt, anchors=anchors)
            scored = model.for_each_target(score_corpus, corpus, "none", None)
        else:
            scored = self.for_each_target(score_corpus, corpus, adapt, anchors)
        return in_essay_order({target: own.scores for target, own in scored.items()}, corpus.ids)

    @in_context()
    def taught(
        self, corpus: Corpus, *, adapt: str | None = None, anchors: Anchors = None
    ) -> "Model":
        """A pretrained model as these essays' ratings adapt it. It takes their targets if new."""
        first = self._pretrained()
        parts = self.essays_for(corpus) if first.prompts else corpus.targets
        starts = {t: replace(self.trained.get(t, first), target=t) for t in parts}
        if len(parts) > 1 and anchors is None and Adapt.parse(adapt or "none").count:
            target, part = next(iter(parts.items()))
            anchors = teaching.teachers(starts[target], part, adapt, None)

        def teach(target: str) -> Trained:
            start, part = starts[target], parts[target]
            is_unrated = anchors and len(parts) > 1 and not part.rated().among(anchors)
            ids = () if is_unrated else teaching.teachers(start, part, adapt, anchors)
            return teaching.taught(start, part, ids, len(parts), by_class=adapt != "none")

        return Model(in_turn(teach, parts))

    @property
    def is_pretrained(self) -> bool:
        """Whether it came fitted, and learns from a few ratings as it scores."""
        return next(iter(self.trained.values())).is_pretrained

    @property
    def lessons(self) -> list[Lesson]:
        """What its latest ratings taught, for `with_lessons`: JSON that holds no essay's text."""
        self._pretrained()
        return [lesson for own in self.trained.values() for lesson in teaching.own_lessons(own)]

    def with_lessons(self, lessons: Iterable[Lesson]) -> "Model":
        """Ready for a new assignment. A lesson counts for targets of the same name and scale."""
        first, *others = self._pretrained(), *list(self.trained.values())[1:]
        every = [*(own for other in others for own in teaching.all_lessons(other)), *lessons]
        return Model({UNNAMED: replace(teaching.with_lessons(first, every), target=None)})

    def earlier_ratings(self, target: str, scale: Scale) -> int:
        """How many ratings it would carry over to a new assignment with this target and scale."""
        (model,) = self.with_lessons(()).trained.values()
        return teaching.earlier_ratings(model, target, scale)

    def _pretrained(self) -> Trained:
        if not self.is_pretrained:
            raise AesfeatError(f"A {self.plan.scorer.name} model learns nothing once it is fitted.")
        return next(iter(self.trained.values()))

    def score_text(
        self, text: str, prompt: str | Prompt | None = None, target: str | None = None
    ) -> Score:
        """Score one essay. `prompt` is a known prompt's ID, or a new `Prompt`."""
        if target is None and len(self.trained) > 1:
            raise AesfeatError(f"This model scores {first_few(self.trained, 12)}. Name the target.")
        return (self.only([target]) if target else self).score(_lone_essay(text, prompt))[0]

    def save(self, folder: str | Path, inputs: Iterable[Path] = ()) -> None:
        """`inputs` are files that must not be replaced."""
        save_model(self.trained, Path(folder), inputs)

    def matched(self, corpus: Corpus) -> dict[str, Corpus]:
        """The essays with each target's ratings. A lone target takes a lone column of any name."""
        if len(self.trained) == 1 and not corpus.others:
            return dict.fromkeys(self.trained, corpus)
        rated = {column_key(name): own for name, own in corpus.targets.items() if own.target}
        essays = (replace(essay, human=None, raters=()) for essay in corpus)
        prompts = {n: replace(p, scale=None) if rated else p for n, p in corpus.prompts.items()}
        unrated = replace(corpus, prompts=prompts, others={}).with_essays(essays)
        return {t: replace(rated.get(column_key(t), unrated), target=t) for t in self.trained}

    def essays_for(self, corpus: Corpus) -> dict[str, Corpus]:
        """As `matched`, without the prompts that have other targets and not this one."""
        parts, every = {}, self.prompts.keys()
        for target, own in self.matched(corpus).items():
            lacking = (every - self.trained[target].prompts.keys()) & own.prompts.keys()
            if self.plan.protocol == CROSS_PROMPT:
                scales = {n: own.prompts[n].scale for n in lacking - own.rated().prompts.keys()}
                lacking = {name for name, scale in scales.items() if not scale or scale.inferred}
            if (part := own.on_prompts(own.prompts.keys() - lacking)) or not corpus:
                parts[target] = part
        if not parts:
            raise AesfeatError(
                f"These essays' prompts lack {first_few(self.trained)}.",
                f"Check {option('target')}.",
            )
        return parts

    @in_context()
    def for_each_target(
        self,
        scoring: Callable[[Trained, Corpus, str | None, Anchors], Made],
        corpus: Corpus,
        adapt: str | None,
        anchors: Anchors,
    ) -> dict[str, Made]:
        parts = self.essays_for(corpus)
        if len(parts) > 1 and anchors is None and Adapt.parse(adapt or "none").level == "anchors":
            anchors = self._same_anchors(parts, str(adapt))

        def scored(target: str) -> Made:
            trained, part = self.trained[target], parts[target]
            if anchors and len(parts) > 1 and not part.rated().among(anchors):
                notice(f"No anchor is rated for {target}, so its scores are not adapted.")
                return scoring(trained, part, "none", None)
            return scoring(trained, part, adapt, anchors)

        return in_turn(scored, parts)

    def _same_anchors(self, parts: Mapping[str, Corpus], adapt: str) -> list[str] | None:
        """A person rates an essay on every target, so each prompt's first target picks for all."""
        picked: list[str] = []
        for target, part in parts.items():
            trained, rated = self.trained[target], essays_to_score(part).rated()
            if prompts := rated.prompts.keys() - rated.among(picked).prompts.keys():
                batch = with_model_prompts(trained, rated.on_prompts(prompts))
                scores = score_corpus(trained, batch, adapt, None).scores
                picked += [one.id for one in scores if one.is_anchor]
        return picked or None


def _lone_essay(text: str, prompt: str | Prompt | None) -> Corpus:
    if not isinstance(text, str):
        raise AesfeatError(
            f'An essay must be a str, not {type(text).__name__}. For a missing one, give "".'
        )
    check_essay_length(len(text), "The essay")
    if not isinstance(prompt, Prompt):
        prompt = Prompt(LONE_PROMPT if prompt is None else str(prompt))
    return Corpus((Essay("1", prompt.id, clean_essay(text)),), {prompt.id: prompt})


@in_context()
def load_model(
    folder: str | Path,
    *,
    encoder: str | Path | None = None,
    plugins: Plugins = (),
    tables: Sequence[str | Path] = (),
    workspace: Workspace | None = None,
) -> Model:
    """Open a saved model, or the one in a run's folder, with the versions that it was saved with.

    The name `starter` gives the shipped model, and a folder of that name is `./starter`.
    `encoder` says where its encoder is now, `plugins` supplies the featurizers and scorers that
    are not installed, and `tables` are the new essays' files for its `file:` blocks, in order.
    """
    found, workspace = {}, workspace or Workspace()
    if isinstance(folder, str) and is_pretrained(folder, plugins):
        return Model({UNNAMED: teaching.shipped_model(folder, encoder, plugins, workspace)})
    for target, path in folders_by_target(Path(folder)).items():
        trained = read_target(path, encoder, plugins, tables, workspace)
        found[target or trained.target or UNNAMED] = trained
    return Model(found)
