"""What to train: the user's choices, and the plan that they come to for one corpus."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.catalog import AllSettings, Catalog, OnlyScores, Plugins, chosen_names
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection, select
from aesfeat.models.calibration import Calibrator
from aesfeat.models.credit import Credit
from aesfeat.models.flags import Screen
from aesfeat.scorers.base import CROSS_PROMPT, PROTOCOLS, Scorer
from aesfeat.scorers.pretrained import Pretrained
from aesfeat.support.messages import AesfeatError, unknown
from aesfeat.support.registry import Registry, split_version
from aesfeat.support.settings import Component
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import DEFAULT_ENCODER, at_revision, located

PRESETS = ("best", "paper")
STEPS: tuple[type[Component], ...] = (Credit, Calibrator, Screen)
"""What every model has beside its featurizers and scorer."""


@dataclass(frozen=True)
class Recipe:
    """A scorer with its features and settings. What is None takes the scorer's default."""

    model: str = "svr"
    features: Sequence[str | Featurizer] | None = None
    protocol: str | None = None
    encoder: str | Path | None = None
    preset: str | None = None
    seed: int = 0
    settings: AllSettings = field(default_factory=dict)
    plugins: Plugins = ()
    """Python files, or classes, that define featurizers and scorers."""
    versions: Mapping[str, int] = field(default_factory=dict)
    """Components' versions by name, in place of the newest. One that only scores gives way."""

    def __post_init__(self) -> None:
        if self.protocol not in (None, *PROTOCOLS):
            raise unknown("protocol", str(self.protocol), PROTOCOLS)
        if self.preset not in (None, *PRESETS):
            raise unknown("preset", str(self.preset), PRESETS)
        if not 0 <= self.seed < 2**31:
            raise AesfeatError(f"The seed must be from 0 to {2**31 - 1}, not {self.seed}.")

    @property
    def is_paper(self) -> bool:
        return self.preset == "paper"

    @classmethod
    def from_record(cls, record: Mapping[str, Any], plugins: Plugins = ()) -> "Recipe":
        """The recipe of a run, from its `run.json`, with the versions and encoder that it had."""
        plan, encoder = record["plan"], record.get("encoder") or {}
        name = at_revision(plan["encoder"], encoder.get("revision"), encoder.get("fingerprint", ""))
        return replace(
            cls(**plan),
            encoder=name,
            preset=record.get("options", {}).get("preset"),
            settings=settings_to_repeat(plan, plugins),
            plugins=plugins,
            versions=stored_versions(plan),
        )

    def catalog(self, *, for_training: bool = True) -> Catalog:
        scorer, version = split_version(self.model)
        return Catalog(
            self.plugins,
            self.settings,
            preset=self.preset,
            features=self.features or (),
            versions=self.versions if version is None else {**self.versions, scorer: version},
            for_training=for_training,
        )

    def scorer_kind(self) -> type[Scorer]:
        catalog = self.catalog()
        return catalog.kind(scorer_registry(catalog), self.model)

    def default_features(self) -> Sequence[str]:
        scorer = self.scorer_kind()
        return (self.is_paper and scorer.paper_features) or scorer.default_features

    def feature_names(self) -> list[str]:
        return chosen_names(self.features, self.default_features())

    def settled_protocol(self) -> str:
        """Asked before anything is fitted, so a scorer that cannot be is refused here."""
        if issubclass(kind := self.scorer_kind(), Pretrained):
            raise kind.already_fitted()
        return self.protocol or kind.default_protocol


def scorer_registry(catalog: Catalog) -> Registry[Scorer]:
    return Registry("scorer", "aesfeat.models", Scorer, catalog.plugins)


def is_pretrained(name: str, plugins: Plugins = ()) -> bool:
    """Whether it names a scorer that ships fitted."""
    registry = scorer_registry(Catalog(plugins))
    return name in registry and issubclass(registry[name], Pretrained)


def _step_registry(catalog: Catalog) -> Registry[Any]:
    plugins = [plugin for plugin in catalog.plugins if issubclass(plugin, STEPS)]
    return Registry("step", "aesfeat.steps", Component, plugins)


def registries(catalog: Catalog) -> list[Registry[Any]]:
    return [catalog.registry, scorer_registry(catalog), _step_registry(catalog)]


def newest_components(plugins: Plugins) -> Iterator[type[Component]]:
    """Each featurizer, scorer and step that loads."""
    for registry in registries(Catalog(plugins)):
        for name in registry.names():
            with suppress(AesfeatError):
                yield registry[name]


def stored_versions(described: Mapping[str, Any]) -> dict[str, int]:
    """The versions in `Plan.describe()`. A step that it lacks was added later, as version 1."""
    return {step.name: 1 for step in STEPS} | described["versions"]


def settings_to_repeat(described: Mapping[str, Any], plugins: Plugins) -> dict[str, Any]:
    """The settings in `Plan.describe()`. Of a version that only scores, those that were chosen."""
    settings = dict(described["settings"])
    for registry in registries(Catalog(plugins)):
        for name in settings.keys() & registry.names():
            old = registry.versions(name).get(described["versions"][name])
            if old and issubclass(old, OnlyScores):
                chosen, known = old.chosen(settings[name]), registry[name].Settings.model_fields
                settings[name] = {key: value for key, value in chosen.items() if key in known}
    return settings


@dataclass(frozen=True)
class Plan:
    """A recipe with every default settled."""

    scorer: Scorer
    credit: Credit
    calibrator: Calibrator
    screen: Screen
    selection: Selection
    protocol: str
    encoder: str
    seed: int

    @classmethod
    def of(cls, recipe: Recipe, corpus: Corpus, more_defaults: Sequence[str] = ()) -> "Plan":
        """Defaults that the corpus cannot feed are left out."""
        catalog, defaults = recipe.catalog(), recipe.default_features()
        defaults = (*defaults, *(name for name in more_defaults if name not in defaults))
        selection = select(
            recipe.features,
            defaults,
            catalog.featurizer,
            corpus,
            across_prompts=recipe.settled_protocol() == CROSS_PROMPT,
        )
        plan = cls.with_selection(recipe, catalog, selection)
        catalog.check_settings(plan.components, [n for r in registries(catalog) for n in r.names()])
        return plan

    @classmethod
    def with_selection(cls, recipe: Recipe, catalog: Catalog, selection: Selection) -> "Plan":
        scorer = catalog.make(scorer_registry(catalog), recipe.model)
        steps = _step_registry(catalog)
        encoder = recipe.encoder or (recipe.is_paper and scorer.paper_encoder) or DEFAULT_ENCODER
        return cls(
            scorer,
            catalog.make(steps, Credit.name).settled(selection, located(encoder)),
            catalog.make(steps, Calibrator.name),
            catalog.make(steps, Screen.name),
            replace(selection, replaced=tuple(scorer.replaced(selection))),
            recipe.protocol or scorer.default_protocol,
            located(encoder),
            recipe.seed,
        )

    @property
    def components(self) -> list[Component]:
        steps = (self.credit, self.calibrator, self.screen)
        return [self.scorer, *steps, *self.selection.featurizers.values()]

    @property
    def fits_prompts_together(self) -> bool:
        """Whether one prompt's model depends on other prompts' ratings."""
        selection = self.selection
        return self.scorer.tunes_jointly or any(
            selection.uses_ratings(name) and not selection.is_per_prompt(name)
            for name in selection.featurizers
        )

    @property
    def files(self) -> list[Path]:
        """The files that the settings name."""
        return [path for component in self.components for path in component.settings.files()]

    def for_fitting(self, workspace: Workspace) -> Workspace:
        """An encoder that is fine-tuned takes the whole machine, and so does one that was."""
        is_alone = self.scorer.trains_encoder or self.selection.replaced
        return replace(workspace, jobs=1) if is_alone else workspace

    def unfitted_features(self, workspace: Workspace) -> Features:
        encoder = Encoder(self.encoder, workspace.device, workspace.precision)
        return Features(self.selection, encoder, workspace, self.seed)

    def describe(self) -> dict[str, Any]:
        """As JSON: the `Recipe` that makes this plan again, whatever a later release's defaults."""
        return {
            "model": self.scorer.name,
            "features": list(self.selection.names),
            "protocol": self.protocol,
            "encoder": self.encoder,
            "seed": self.seed,
            "settings": {c.name: c.settings.model_dump(mode="json") for c in self.components},
            "versions": {c.name: c.version for c in self.components},
        }
