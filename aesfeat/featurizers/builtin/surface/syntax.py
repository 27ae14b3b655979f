"""Tag and syntax measures from a trained spaCy pipeline."""

import math
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from aesfeat.featurizers.builtin.surface.prose import Prose, shrunk_mean
from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, first_few
from aesfeat.text.repeats import runs
from aesfeat.text.segments import STRINGS_KEPT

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
NAMES = (
    *(f"tag_{tag.lower()}" for tag in TAGS),
    "tag_variety",
    *RELATIONS,
    "tree_depth",
    "log_dependency_distance",
)
# Bounds the parser's work on an essay without stops.
LONGEST_PIECE = 200


def measure(prose: Prose, pipeline: str) -> list[float]:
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
def fingerprint(pipeline: str) -> str:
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

    fingerprint(pipeline)  # spaCy would import any installed package of that name.
    try:
        return spacy.load(pipeline, exclude=["ner", "lemmatizer"])
    except (OSError, ValueError) as error:
        raise AesfeatError(
            f"spaCy cannot load surface.pipeline {pipeline!r}. Install it again. {error}"
        ) from error
