import gzip

import numpy as np
import pytest

from aesfeat import AesfeatError
from aesfeat.text import random_indexing
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.random_indexing import (
    IndexedSpace,
    ReadySpace,
    background_lines,
    learn_space,
    read_space,
)
from aesfeat.text.vectors import group_vectors, index_vectors


def random_texts(seed):
    random = np.random.default_rng(seed)
    return [[f"w{n}" for n in random.integers(0, 15, random.integers(0, 25))] for _ in range(30)]


def test_index_vectors_are_balanced_and_depend_on_word_and_seed_alone():
    words = [f"w{n}" for n in range(300)]
    vectors = index_vectors(words, 40, seed=1).toarray()
    assert ((vectors == 0.5).sum(1) == 2).all() and ((vectors == -0.5).sum(1) == 2).all()
    assert np.array_equal(index_vectors(["w7"], 40, seed=1).toarray()[0], vectors[7])
    assert not np.array_equal(index_vectors(words, 40, seed=2).toarray(), vectors)


@pytest.mark.parametrize("window", [1, 2, 3])
def test_vectors_match_the_textbook_loop_whatever_the_chunks(window, monkeypatch):
    monkeypatch.setattr(random_indexing, "WORDS_A_CHUNK", 50)
    monkeypatch.setattr(random_indexing, "ROWS_A_CHUNK", 4)
    texts = random_texts(window)
    words = sorted({word for text in texts for word in text})
    index = dict(zip(words, index_vectors(words, 64, 5).toarray(), strict=True))
    context = {word: np.zeros(64) for word in words}
    for text in texts:
        for at, word in enumerate(text):
            for neighbour in text[max(0, at - window) : at] + text[at + 1 : at + 1 + window]:
                context[word] += index[neighbour]
    expected = np.array([context[word] / np.linalg.norm(context[word]) for word in words])
    space = IndexedSpace(learn_space(texts[:10], texts[10:], 64, window, seed=5))
    np.testing.assert_allclose(space.vectors(words), expected - expected.mean(0), atol=1e-6)


def test_an_unseen_word_matches_only_itself():
    space = IndexedSpace(learn_space(random_texts(0), [], 4000, 2, seed=0))
    zeppelin, again, other, empty = group_vectors(space, [["zep"], ["zep", "zep"], ["yak"], []])
    assert (zeppelin @ again, zeppelin @ other) == pytest.approx((1, 0))
    assert not empty.any()


def test_a_cut_vocabulary_keeps_the_essays_words(monkeypatch):
    monkeypatch.setattr(random_indexing, "MOST_WORDS", 3)
    state = learn_space([["rare", "rare", "once"]], [["aa"] * 9 + ["bb"] * 8 + ["cc"] * 7], 8, 2, 0)
    assert state["words"] == ["rare", "aa", "bb"]


def test_background_is_read_as_essays_are(tmp_path):
    text = "The prisoners didn't like John's 'jails', and they couldn’t escape in 1990."
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(b"Geese flew"))
    (tmp_path / ".DS_Store").write_bytes(b"\0\0")
    assert list(background_lines([tmp_path])) == [content_lemmas(text), ["goose", "fly"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "wide".encode("utf-16"), "not plain text"),
        ("a.txt", b"1 2 3", "holds no words"),
        ("a.gz", b"not gzip", "Cannot read the background"),
    ],
)
def test_bad_background_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AesfeatError, match=message):
        list(background_lines([tmp_path / name]))


ROWS = {
    "Jail": [9, 9, 9, 9],
    "the": [1, 1, 1, 1],
    "jail": [2, 0, 0, 0],
    "Paris": [0, 3, 0, 0],
    "New_York": [0, 0, 1, 0],
}


def vector_file(kind):
    header = b"" if kind == "glove" else b"5 4\n"
    if kind == "binary":
        rows = [f"{w} ".encode() + np.array(v, "<f4").tobytes() for w, v in ROWS.items()]
    else:
        rows = [" ".join([word, *map(str, row)]).encode() for word, row in ROWS.items()]
    return header + b"\n".join(rows) + b"\n"


@pytest.mark.parametrize("kind", ["glove", "text", "binary"])
@pytest.mark.parametrize("packed", [False, True])
def test_ready_made_vectors_are_read_in_each_format(tmp_path, kind, packed):
    path = tmp_path / ("vectors.gz" if packed else "vectors")
    path.write_bytes(gzip.compress(vector_file(kind)) if packed else vector_file(kind))
    state = read_space(path)
    assert state["words"] == ["jail", "paris"]
    vectors = ReadySpace(state).vectors(["paris", "jail", "unseen"])
    assert vectors[:2].tolist() == [[-0.5, 0.5, 0, 0], [0.5, -0.5, 0, 0]]
    assert np.linalg.norm(vectors[2]) == pytest.approx(1)


def test_the_vocabulary_of_ready_made_vectors_is_capped(tmp_path, monkeypatch):
    monkeypatch.setattr(random_indexing, "MOST_WORDS", 1)
    (tmp_path / "glove.txt").write_bytes(vector_file("glove"))
    assert read_space(tmp_path / "glove.txt")["words"] == ["jail"]


@pytest.mark.parametrize(
    "content",
    [b"", b"Some plain prose.\n", b"9 4\njail 1 2 3 4\n", b"jail 1 2 nan 4\n", b"jail\nprison\n"],
)
def test_what_is_not_a_vector_file_is_refused(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(AesfeatError, match=r"vectors\.txt.*GloVe"):
        read_space(tmp_path / "vectors.txt")
