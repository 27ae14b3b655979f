"""The `surface` featurizer, with the tag and syntax measures that a spaCy pipeline adds."""

import csv
import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.featurizers.base import Batch, Featurizer, Meaning
from aesfeat.featurizers.builtin.surface.conventions import grammar, mechanics
from aesfeat.featurizers.builtin.surface.prose import Prose, shrunk_mean
from aesfeat.featurizers.builtin.surface.shape import (
    cohesion,
    length,
    readability,
    sentence_variety,
)
from aesfeat.featurizers.builtin.surface.vocabulary import diversity, spelling, style, vocabulary
from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, first_few
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.analysis import STRINGS_KEPT
from aesfeat.text.encoder import Encoder
from aesfeat.text.repeats import runs

FAMILIES = (
    length,
    vocabulary,
    diversity,
    spelling,
    mechanics,
    grammar,
    style,
    sentence_variety,
    cohesion,
    readability,
)

TAGS = ("NOUN", "PROPN", "VERB", "AUX", "ADJ", "ADV", "PRON", "DET", "ADP", "CCONJ", "SCONJ")
# spaCy's English labels, with their Universal Dependencies counterparts.
RELATIONS = {
    "adverbial_clauses": ("advcl",),
    "relative_clauses": ("relcl", "acl", "acl:relcl"),
    "complement_clauses": ("ccomp", "xcomp", "csubj"),
    "coordinations": ("conj",),
    "passive_subjects": ("nsubjpass", "nsubj:pass"),
    "noun_modifiers": ("amod", "compound", "nmod", "poss"),
}
SYNTAX_NAMES = (
    *(f"tag_{tag.lower()}" for tag in TAGS),
    "tag_variety",
    *RELATIONS,
    "tree_depth",
    "log_dependency_distance",
)
# Bounds the parser's work on an essay without stops.
LONGEST_PIECE = 200


class Surface(Featurizer):
    """Length, vocabulary, spelling, punctuation, grammar slips, cohesion and readability."""

    name = "surface"
    version = 2
    reads_prompt = False
    block_weight = 0.2

    class Settings(BaseSettings):
        pipeline: str | None = None
        """The name or folder of a trained spaCy pipeline that you have installed, such as
        en_core_web_sm. It adds measures of parts of speech and sentence structure."""

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [*_names(), *(SYNTAX_NAMES if self.settings.pipeline else ())]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return np.array([self._row(Prose.of(analysis)) for analysis in batch.analyses])

    def cache_tag(self, encoder: Encoder) -> str:
        pipeline = self.settings.pipeline
        return _fingerprint(pipeline) if pipeline else ""

    def column_meaning(self, column: str) -> Meaning:
        return meanings().get(column, Meaning("Sentence structure"))

    def _row(self, prose: Prose) -> list[float]:
        pipeline = self.settings.pipeline
        return [*measures(prose).values(), *(_syntax_measures(prose, pipeline) if pipeline else ())]


def measures(prose: Prose) -> dict[str, float]:
    return {name: value for family in FAMILIES for name, value in family(prose).items()}


@cache
def meanings() -> dict[str, Meaning]:
    """Of every column but a pipeline's."""
    lines = Path(__file__).with_name("meanings.csv").read_text(encoding="utf-8").splitlines()
    return {
        column: Meaning(row["aspect"], row["words"], int(row["merit"]))
        for row in csv.DictReader(lines)
        for column in row["columns"].split()
    }


@cache
def _names() -> tuple[str, ...]:
    """Read off an essay with no words, for which no word list is loaded."""
    return tuple(measures(Prose([])))


def _syntax_measures(prose: Prose, pipeline: str) -> list[float]:
    pieces = [
        [token.text for token in sentence.tokens[start : start + LONGEST_PIECE]]
        for sentence in prose.sentences
        for start in range(0, len(sentence.tokens), LONGEST_PIECE)
    ]
    documents = _annotate(pieces, pipeline)
    tokens = [token for document in documents for token in document if not token.is_punct]
    tags = [token.pos_ for token in tokens]
    tag_counts, relations = Counter(tags), Counter(token.dep_ for token in tokens)
    depths = (max(sum(1 for _ in token.ancestors) for token in doc) for doc in documents)
    distances = (math.log(abs(t.i - t.head.i)) for t in tokens if t.i != t.head.i)
    return [
        *(prose.per_word(tag_counts[tag]) for tag in TAGS),
        prose.per_word(len(set(runs(tags, 3)))),
        *(prose.per_word(sum(relations[n] for n in names)) for names in RELATIONS.values()),
        shrunk_mean(depths, 5, 1),
        shrunk_mean(distances, 0.6),
    ]


@cache
def _fingerprint(pipeline: str) -> str:
    """The package's version, or a hash of the folder."""
    from spacy.util import get_installed_models, get_package_version

    if pipeline in get_installed_models():
        return str(get_package_version(pipeline))
    if (Path(pipeline) / "config.cfg").is_file():
        return input_hash(Path(pipeline))
    raise AesfeatError(
        f"surface.pipeline names {pipeline!r}, which is neither an installed spaCy pipeline nor a "
        f"folder with config.cfg (installed: {first_few(get_installed_models()) or 'none'}). "
        "Install one with `python -m spacy download en_core_web_sm`, or leave the setting out."
    )


def _annotate(pieces: list[list[str]], pipeline: str) -> list[Any]:
    from spacy.tokens import Doc

    if len(_load(pipeline).vocab.strings) > STRINGS_KEPT + _load(pipeline).vocab.vectors.n_keys:
        _load.cache_clear()
    nlp = _load(pipeline)
    documents = list(nlp.pipe(Doc(nlp.vocab, words) for words in pieces))
    for annotation, kind in (("POS", "parts of speech"), ("DEP", "dependencies")):
        if documents and not any(document.has_annotation(annotation) for document in documents):
            raise AesfeatError(
                f"surface.pipeline names {pipeline!r}, which gives no {kind}. "
                "Name a pipeline with a tagger and a parser, such as en_core_web_sm."
            )
    return documents


@lru_cache(1)
def _load(pipeline: str) -> Any:
    import spacy

    _fingerprint(pipeline)  # spaCy would import any installed package of that name.
    try:
        return spacy.load(pipeline, exclude=["ner", "lemmatizer"])
    except (OSError, ValueError) as error:
        raise AesfeatError(
            f"spaCy cannot load surface.pipeline {pipeline!r}. Install it again. {error}"
        ) from error
