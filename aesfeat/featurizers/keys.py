"""What goes into a cache key: everything that can change a result, and nothing else."""

import hashlib
import inspect
from functools import cache
from pathlib import Path

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.cache import text_keys
from aesfeat.support.files import input_hash
from aesfeat.support.state import digest
from aesfeat.text.dictionary import word_list_versions
from aesfeat.text.encoder import Encoder


def identity(featurizer: Featurizer, encoder: Encoder, *, with_files: bool) -> str:
    return digest(
        featurizer.name,
        featurizer.version,
        plugin_code(featurizer),
        featurizer.settings.model_dump(mode="json"),
        [input_hash(path) for path in featurizer.settings.files()] if with_files else None,
        encoder.fingerprint if featurizer.needs_encoder else None,
        featurizer.cache_tag(encoder)
        + (word_list_versions() if featurizer.uses_word_lists else ""),
    )


def prompt_key(prompt: Prompt) -> str:
    return digest(prompt.id, prompt.text, prompt.source)


def corpus_key(corpus: Corpus, *, rated: bool) -> str:
    """A hash of exactly what a fit is handed."""
    texts = hashlib.sha256(text_keys(corpus.texts).tobytes()).hexdigest()
    prompts = [(prompt_key(p), str(p.scale) if rated else None) for p in corpus.prompts.values()]
    ratings = [(essay.human, dict(essay.labels)) for essay in corpus] if rated else None
    return digest(texts, [essay.prompt for essay in corpus], prompts, ratings)


def plugin_code(component: object) -> str | None:
    """Built-ins raise their version when they change. A plugin under development may not."""
    kind: type = type(component)
    return _code_of(kind)


@cache
def _code_of(kind: type) -> str | None:
    if kind.__module__.startswith("aesfeat."):
        return None
    if kind.__module__.startswith("aesfeat_plugin_"):
        return kind.__module__
    # Read from the methods, since a class from a script or notebook reaches workers by value.
    own = [base for base in kind.__mro__ if not base.__module__.startswith("aesfeat.")]
    methods = [value for base in own for value in vars(base).values() if inspect.isfunction(value)]
    files = sorted({method.__code__.co_filename for method in methods})
    if files and all(Path(file).is_file() for file in files):
        return digest([input_hash(Path(file)) for file in files])
    return digest([_instructions(method.__code__) for method in methods])


def _instructions(code: object) -> object:
    if inspect.iscode(code):
        return code.co_code.hex(), code.co_names, [_instructions(c) for c in code.co_consts]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else repr(code)
