"""How a run was made: the content of `run.json`."""

import platform
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.rounds import Folds, Round
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.keys import corpus_key
from aesfeat.models.calibration import Adapt
from aesfeat.models.environment import LIBRARIES, encoder_record, library_versions
from aesfeat.models.recipe import Plan
from aesfeat.support import VERSION
from aesfeat.support.files import input_hashes
from aesfeat.support.messages import first_few, notice
from aesfeat.support.state import digest
from aesfeat.support.workspace import Workspace

RUN_FORMAT = 1


def provenance(inputs: Sequence[Path]) -> dict[str, Any]:
    libraries = {"python": platform.python_version(), **library_versions(LIBRARIES)}
    versions = {"format_version": RUN_FORMAT, "aesfeat": VERSION, "libraries": libraries}
    return versions | {"inputs": input_hashes(list(inputs))}


def run_record(
    corpus: Corpus,
    plan: Plan,
    workspace: Workspace,
    folds: Folds = None,
    *,
    rounds: Sequence[Round] = (),
    saved: Features | None = None,
) -> dict[str, Any]:
    """`saved` are the features of a model that was fitted before this run."""
    inputs = [*corpus.sources, *([] if saved else plan.files)]
    if isinstance(folds, str | Path):
        inputs.append(Path(folds))
    record = {
        **provenance(inputs),
        "plan": plan.describe(),
        "corpus": {
            "essays": len(corpus),
            "target": corpus.target,
            "scales": {name: str(prompt.scale) for name, prompt in corpus.prompts.items()},
            "hash": corpus_key(corpus, rated=True),
            "decisions": list(corpus.decisions),
        },
        "folds": "given" if isinstance(folds, Mapping) else folds and str(folds),
        "fold_hashes": _fold_hashes(rounds),
    }
    if encoder := encoder_record(saved or plan.unfitted_features(workspace)):
        record["encoder"] = encoder
    return record


def inferred_scales(
    corpus: Corpus, adapt: Adapt, known: Collection[Scale | None] = ()
) -> dict[str, list[str]]:
    """For a run across prompts: those whose scale, unless `known`, came from their own ratings."""
    leaking = [
        name
        for name, prompt in corpus.rated().prompts.items()
        if prompt.known_scale.inferred and prompt.scale not in known
    ]
    if leaking:
        notice(
            f"The scale of prompt {first_few(leaking)} was inferred from the ratings that the "
            f"model is tested on. That is a leak under --adapt {adapt}, so agreement may be too "
            "good. State the rubric's scale with --scale or in the prompts file."
        )
    return {"scales_from_test_ratings": leaking}


def _fold_hashes(rounds: Sequence[Round]) -> dict[str, str]:
    """For each prompt, a hash of the round that tests each rated essay. `compare` reads it."""
    tested: dict[str, list[tuple[str, str]]] = {}
    for round_ in rounds:
        for essay in round_.test.rated():
            tested.setdefault(essay.prompt, []).append((essay.id, round_.name))
    return {prompt: digest(sorted(pairs)) for prompt, pairs in tested.items()}
