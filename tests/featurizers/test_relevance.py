from math import sqrt

import numpy as np
import pytest
from wordfreq import word_frequency

from aesfeat.featurizers.builtin import relevance
from aesfeat.text.encoder import Encoder
from aesfeat.text.random_indexing import ReadySpace, read_space
from aesfeat.text.vectors import encoder_space
from tests.featurizers.small_corpora import corpus_of, named_rows, write_axis_vectors


def test_every_column_against_values_worked_out_by_hand(tiny_encoder, tmp_path, monkeypatch):
    space = ReadySpace(read_space(write_axis_vectors(tmp_path / "axes.txt")))
    monkeypatch.setattr(relevance, "encoder_space", lambda encoder: space)
    prompt = "Describe a cat. Describe a dog. Support your answer."
    corpus = corpus_of(prompt, "A cat. The fish. It is. Birds, birds.", "?!", source="The fish.")
    row, blank = named_rows(corpus, "relevance", encoder=tiny_encoder)
    half = 1 / sqrt(2)
    assert row == pytest.approx(
        {
            "essay_prompt": 1 / sqrt(12),
            "sentence_max": half,
            "sentence_mean": half / 3,
            "sentence_min": 0,
            "sentence_lower_quartile": 0,
            "sentence_upper_quartile": half / 2,
            "first_sentence": half,
            "last_sentence": 0,
            "component_min": 0,
            "component_mean": 1 / 2,
            "essay_material": 2 / sqrt(18),
            "sentence_material_mean": 2 / 3,
            "material_sentence_mean": 2 / 3,
            "off_topic_share": 2 / 4,
            "sentence_essay_mean": 4 / 3 / sqrt(6),
            "sentence_essay_min": 1 / sqrt(6),
            "prompt_words_echoed": 1 / 2,
            "essay_words_near_material": 2 / 3,
            "prompt_words_used": 1 / 2,
            "material_words_used": 2 / 3,
            "essay_words_from_material": 2 / 3,
            "essay_pairs_from_material": 2 / 7,
        }
    )
    assert {name: value for name, value in blank.items() if value} == {"off_topic_share": 1}


def test_a_word_is_its_centred_embedding_shortened_by_its_frequency(tiny_encoder):
    encoder = Encoder(tiny_encoder)
    table = encoder.word_vectors
    centred = table[encoder.tokenizer.token_to_id("people")] - table.mean(0)
    weight = 1e-3 / (1e-3 + word_frequency("people", "en"))
    people, unknown = encoder_space(encoder).vectors(["people", "qzxv"])
    np.testing.assert_allclose(people, weight * centred / np.linalg.norm(centred), atol=1e-6)
    assert np.linalg.norm(unknown) == pytest.approx(1)
