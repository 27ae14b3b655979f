"""Automated essay scoring. The names here are the public API; modules below may change."""

from importlib import import_module
from typing import TYPE_CHECKING

from aesfeat.support.version import VERSION

if TYPE_CHECKING:
    from aesfeat.corpora.corpus import Corpus, Essay, Prompt
    from aesfeat.corpora.read import read_corpus
    from aesfeat.corpora.scale import Scale
    from aesfeat.evaluation.ablation.files import write_ablation
    from aesfeat.evaluation.ablation.study import ablate
    from aesfeat.evaluation.anchors import choose_anchors, write_anchor_sheet
    from aesfeat.evaluation.compare import compare
    from aesfeat.evaluation.explain.explain import explain
    from aesfeat.evaluation.explain.pages import write_explanations
    from aesfeat.evaluation.metrics import metrics
    from aesfeat.evaluation.predictions import read_predictions
    from aesfeat.evaluation.protocols import evaluate, score
    from aesfeat.evaluation.results import Results
    from aesfeat.evaluation.review import with_overrides
    from aesfeat.evaluation.run_files import write_results
    from aesfeat.featurizers.base import Batch, Block, Featurizer
    from aesfeat.featurizers.checks import check_featurizer
    from aesfeat.featurizers.export import extract
    from aesfeat.featurizers.extract import featurize
    from aesfeat.featurizers.rated_topics import write_topics
    from aesfeat.featurizers.transformer import EssayFeatures
    from aesfeat.models.base import Examples, Fit, Scorer, Task
    from aesfeat.models.model import Model
    from aesfeat.models.recipe import Recipe
    from aesfeat.models.scores import Flag, Score
    from aesfeat.models.storage import load_model
    from aesfeat.models.training import train
    from aesfeat.support.errors import AesfeatError
    from aesfeat.support.settings import Settings
    from aesfeat.support.workspace import Workspace
    from aesfeat.text.keywords.file import write_keywords

__version__ = VERSION

__all__ = [
    "AesfeatError",
    "Batch",
    "Block",
    "Corpus",
    "Essay",
    "EssayFeatures",
    "Examples",
    "Featurizer",
    "Fit",
    "Flag",
    "Model",
    "Prompt",
    "Recipe",
    "Results",
    "Scale",
    "Score",
    "Scorer",
    "Settings",
    "Task",
    "Workspace",
    "ablate",
    "check_featurizer",
    "choose_anchors",
    "compare",
    "evaluate",
    "explain",
    "extract",
    "featurize",
    "load_model",
    "metrics",
    "read_corpus",
    "read_predictions",
    "score",
    "train",
    "with_overrides",
    "write_ablation",
    "write_anchor_sheet",
    "write_explanations",
    "write_keywords",
    "write_results",
    "write_topics",
]

# Loaded at first use, so that `import aesfeat` and `--help` are instant.
_MODULES = {
    "corpora.corpus": ("Corpus", "Essay", "Prompt"),
    "corpora.read": ("read_corpus",),
    "corpora.scale": ("Scale",),
    "evaluation.ablation.files": ("write_ablation",),
    "evaluation.ablation.study": ("ablate",),
    "evaluation.anchors": ("choose_anchors", "write_anchor_sheet"),
    "evaluation.explain.pages": ("write_explanations",),
    "evaluation.compare": ("compare",),
    "evaluation.explain.explain": ("explain",),
    "evaluation.metrics": ("metrics",),
    "evaluation.predictions": ("read_predictions",),
    "evaluation.protocols": ("evaluate", "score"),
    "evaluation.results": ("Results",),
    "evaluation.review": ("with_overrides",),
    "evaluation.run_files": ("write_results",),
    "featurizers.base": ("Batch", "Block", "Featurizer"),
    "featurizers.checks": ("check_featurizer",),
    "featurizers.export": ("extract",),
    "featurizers.extract": ("featurize",),
    "featurizers.rated_topics": ("write_topics",),
    "featurizers.transformer": ("EssayFeatures",),
    "models.base": ("Examples", "Fit", "Scorer", "Task"),
    "models.model": ("Model",),
    "models.recipe": ("Recipe",),
    "models.scores": ("Flag", "Score"),
    "models.storage": ("load_model",),
    "models.training": ("train",),
    "support.errors": ("AesfeatError",),
    "support.settings": ("Settings",),
    "support.workspace": ("Workspace",),
    "text.keywords.file": ("write_keywords",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"aesfeat.{module}"), name)
    raise AttributeError(f"module 'aesfeat' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
