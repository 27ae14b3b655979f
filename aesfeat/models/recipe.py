"""What to train: the user's choices, and the plan that they come to for one corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.catalog import AllSettings, Catalog, Plugins, names_of
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection, select
from aesfeat.models.base import CROSS_PROMPT, PROTOCOLS, Scorer
from aesfeat.models.calibration import Calibrator
from aesfeat.support.errors import AesfeatError, unknown
from aesfeat.support.registry import Registry
from aesfeat.support.settings import Component
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import DEFAULT_ENCODER

PRESETS = ("paper",)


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

    def __post_init__(self) -> None:
        if self.protocol not in (None, *PROTOCOLS):
            raise unknown("protocol", str(self.protocol), PROTOCOLS)
        if self.preset not in (None, *PRESETS):
            raise unknown("preset", str(self.preset), PRESETS)
        if not 0 <= self.seed < 2**31:
            raise AesfeatError(f"The seed must be from 0 to {2**31 - 1}, not {self.seed}.")

    def catalog(self) -> Catalog:
        paper = self.preset == "paper"
        return Catalog(self.plugins, self.settings, paper=paper, ready_made=self.features or ())

    def settled_protocol(self) -> str:
        return self.protocol or scorer_registry(self.catalog())[self.model].default_protocol


def located(encoder: str | Path) -> str:
    """A folder's whole path, which holds from any working directory; or a Hub name."""
    folder = Path(encoder).expanduser()
    return str(folder.absolute() if folder.is_dir() else encoder)


def scorer_registry(catalog: Catalog) -> Registry[Scorer]:
    return Registry("scorer", "aesfeat.models", Scorer, catalog.plugins)


@dataclass(frozen=True)
class Plan:
    """A recipe with every default settled."""

    scorer: Scorer
    calibrator: Calibrator
    selection: Selection
    protocol: str
    encoder: str
    seed: int

    @classmethod
    def of(cls, recipe: Recipe, corpus: Corpus) -> "Plan":
        catalog = recipe.catalog()
        scorers = scorer_registry(catalog)
        scorer = catalog.configured(scorers[recipe.model])
        protocol = recipe.settled_protocol()
        defaults = (catalog.paper and scorer.paper_features) or scorer.default_features
        selection = select(
            names_of(defaults if recipe.features is None else recipe.features),
            catalog.featurizer,
            corpus,
            named=recipe.features is not None,
            across_prompts=protocol == CROSS_PROMPT,
        )
        encoder = str(recipe.encoder or (catalog.paper and scorer.paper_encoder) or DEFAULT_ENCODER)
        plan = cls(
            scorer,
            catalog.configured(Calibrator),
            replace(selection, replaced=tuple(scorer.replaces)),
            protocol,
            located(encoder),
            recipe.seed,
        )
        catalog.check_settings(plan.components, others=[*scorers.names(), Calibrator.name])
        return plan

    @property
    def components(self) -> list[Component]:
        return [self.scorer, self.calibrator, *self.selection.featurizers.values()]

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
        return replace(workspace, jobs=1) if self.scorer.replaces else workspace

    def unfitted_features(self, workspace: Workspace) -> Features:
        encoder = Encoder(self.encoder, workspace.device, workspace.precision)
        return Features(self.selection, encoder, workspace, self.seed)

    def describe(self) -> dict[str, Any]:
        """As JSON: enough to make this plan again, whatever a later release's defaults."""
        return {
            "model": self.scorer.name,
            "features": list(self.selection.names),
            "protocol": self.protocol,
            "encoder": self.encoder,
            "seed": self.seed,
            "settings": {c.name: c.settings.model_dump(mode="json") for c in self.components},
            "versions": {c.name: c.version for c in self.components},
        }
