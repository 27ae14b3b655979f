"""How a run was made: the content of `run.json`."""

import platform
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.rounds import Folds, Round
from aesfeat.featurizers.keys import corpus_key
from aesfeat.models.recipe import Plan
from aesfeat.support.files import input_hashes
from aesfeat.support.state import digest
from aesfeat.support.version import VERSION
from aesfeat.support.workspace import Workspace

RUN_FORMAT = 1
LIBRARIES = (
    "gensim libsvm-official nltk numpy scikit-learn scipy spacy spacy-lookups-data tokenizers "
    "torch transformers wordfreq"
)


def provenance(inputs: Sequence[Path]) -> dict[str, Any]:
    return {
        "format_version": RUN_FORMAT,
        "aesfeat": VERSION,
        "inputs": input_hashes(list(inputs)),
        "libraries": _libraries(),
    }


@cache
def _libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: version(name) for name in LIBRARIES.split()
    }


def run_record(
    corpus: Corpus,
    plan: Plan,
    workspace: Workspace,
    folds: Folds = None,
    *,
    rounds: Sequence[Round] = (),
    saved: bool = False,
) -> dict[str, Any]:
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
    if plan.selection.needs_encoder:
        encoder = plan.unfitted_features(workspace).encoder
        record["encoder"] = {
            "fingerprint": encoder.fingerprint,
            "device": encoder.device,
            "precision": encoder.precision,
        }
    return record


def _fold_hashes(rounds: Sequence[Round]) -> dict[str, str]:
    """For each prompt, a hash of the round that tests each rated essay. `compare` reads it."""
    tested: dict[str, list[tuple[str, str]]] = {}
    for round_ in rounds:
        for essay in round_.test.rated():
            tested.setdefault(essay.prompt, []).append((essay.id, round_.name))
    return {prompt: digest(sorted(pairs)) for prompt, pairs in tested.items()}
