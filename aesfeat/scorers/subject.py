"""What an essay is about, for the `off-topic` flag and for scorers that mark such essays down."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.support.messages import AesfeatError, option
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import encoder_folder, fingerprint_of
from aesfeat.text.lexicon import is_misspelt, stop_words
from aesfeat.text.vectors import unit_rows

SUBJECT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
"""Trained to tell topics apart, which the encoders that judge writing best do poorly."""
# Credit's evidence was weighed for this one model, so it is known by its files and is no setting.
MODEL = "all-MiniLM-L6-v2"
WEIGHTS = "237e3fffc80f8d77806eecb063d4c803"
LIKENESS = 0.7
"""How alike, by difflib's ratio, a misspelling and a topic word must be to count as one word."""
_WORD = re.compile(r"[^\W\d_]{4,40}")


def has_sentence_encoder(encoder: str) -> bool:
    """Whoever gives an encoder as a folder may be offline, so nothing is downloaded for them."""
    return not Path(encoder).is_dir() or _local_copy(encoder) is not None


def sentence_encoder(encoder: Encoder) -> Encoder:
    """On the same device as the model's own encoder."""
    found = replace(encoder, name=_local_copy(encoder.name) or SUBJECT_ENCODER)
    try:
        encoder_folder(found.name)
    except AesfeatError as error:
        raise AesfeatError(
            f"Judging padding and topics needs sentence-transformers/{MODEL}, which could not be "
            "downloaded.",
            f"Put it in a folder named {MODEL} inside the folder that {option('encoder')} gives. "
            "A model that is trained with an encoder's folder that lacks it does without it.",
        ) from error
    return found


def _local_copy(encoder: str) -> str | None:
    folders = (Path(encoder) / MODEL, Path(encoder))
    return next((str(f) for f in folders if f.is_dir() and _is_model(f)), None)


def _is_model(folder: Path) -> bool:
    return fingerprint_of(encoder_folder(str(folder)), with_config=False) == WEIGHTS


def subject_features(features: Features) -> Features:
    selection = Selection.of([_Subject.name], lambda name: _Subject())
    return Features(selection, sentence_encoder(features.encoder), features.workspace)


def subject_vectors(corpus: Corpus, features: Features) -> np.ndarray:
    return unit_rows(subject_features(features).block(_Subject.name, corpus).values.astype(float))


class _Subject(Featurizer):
    name = "subject"
    uses_word_lists = False
    reads_prompt = False
    needs_encoder = True

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [str(unit) for unit in range(batch.encoder.width)]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return batch.encoder.layer_means(batch.texts)[:, -1]

    def cache_tag(self, encoder: Encoder) -> str:
        return f"{encoder.device.partition(':')[0]} {encoder.precision}"


def topic_words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - stop_words()


def despite_spelling(
    values: np.ndarray,
    low: np.ndarray,
    measure: Callable[[Corpus], np.ndarray],
    corpus: Corpus,
    usual_words: Collection[str] = (),
) -> np.ndarray:
    """The `values`, with the `low` ones measured again after topic words are spelt right."""
    words = {
        name: sorted(topic_words(prompt.text).union(usual_words))
        for name, prompt in corpus.prompts.items()
    }
    rows = np.flatnonzero(low)
    essays = [corpus.essays[row] for row in rows]
    again = corpus.with_essays(replace(e, text=_respelt(e.text, words[e.prompt])) for e in essays)
    values = values.copy()
    if len(rows):
        values[rows] = np.fmax(values[rows], measure(again))
    return values


def _respelt(text: str, words: Sequence[str]) -> str:
    slips = filter(is_misspelt, topic_words(text))
    meant = {slip: near for slip in slips for near in get_close_matches(slip, words, 1, LIKENESS)}
    return _WORD.sub(lambda word: meant.get(word[0].lower(), word[0]), text)
