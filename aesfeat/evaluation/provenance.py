"""The versions and input hashes that every `run.json` holds."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aesfeat.support.files import input_hashes
from aesfeat.support.version import VERSION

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
