"""Platforms' files that were written apart from the readers, with what they should give."""

import json

import pytest

from aesfeat import read_corpus


@pytest.fixture
def field(real_data):
    if not (folder := real_data / "field-2").is_dir():
        pytest.skip("AESFEAT_DATA has no field-2")
    return folder


def test_every_file_reads_as_expected(field):
    for name, expected in json.loads((field / "expected.json").read_text()).items():
        corpus = read_corpus(field / name)
        pairs = zip(corpus, expected["essays"], strict=True)
        found = [{key: getattr(essay, key) for key in own} for essay, own in pairs]
        assert (name, found, len(corpus.prompts)) == (name, expected["essays"], 1)


@pytest.mark.parametrize("platform", ["blackboard", "brightspace"])
def test_the_gradebooks_give_their_ratings(field, platform):
    folder = field / "gradebooks"
    corpus = read_corpus(folder / "essays.zip", labels=folder / f"{platform}.csv")
    assert [essay.human for essay in corpus] == [4, None, 5]
    assert str(corpus.prompts["all"].scale) == "0:6"
