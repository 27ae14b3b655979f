"""Rows and states that depend on a library are made again when it is upgraded, and no others."""

import pytest

import aesfeat
from aesfeat.text.lexicon import word_list_versions
from tests.observing import computed


class Lemmas(aesfeat.Featurizer):
    name = "lemmas"

    def columns(self, batch, state):
        return ["distinct"]

    def measure(self, batch, state):
        return [[len(set(analysis.lemmas))] for analysis in batch.analyses]


WITH_TOPICS = {"lda", "rated-topics"}
WITH_WORDS = {"ri", "thesis-keywords", "prompt-keywords", "relevance", "surface", *WITH_TOPICS}


@pytest.mark.parametrize(
    ("library", "stale"),
    [
        ("spacy-lookups-data", {"lemmas", *WITH_WORDS}),
        ("nltk", {"lemmas", *WITH_WORDS}),
        ("gensim", WITH_TOPICS),
    ],
)
def test_an_upgrade_is_not_served_old_rows(library, stale, sample, tiny_encoder, tmp_path):
    features = [Lemmas(), *sorted(WITH_WORDS), "bert", "panet", "char-ngrams"]
    settings = {name: {"topics": 2, "passes": 1} for name in WITH_TOPICS}
    corpus, workspace = sample.with_essays(sample.essays[:3]), aesfeat.Workspace(tmp_path, 1, "cpu")

    def measured():
        word_list_versions.cache_clear()
        with computed() as work:
            aesfeat.featurize(
                corpus, features, settings=settings, encoder=tiny_encoder, workspace=workspace
            )
        word_list_versions.cache_clear()
        return {name for kind, name in work if kind == "measured"}

    measured()
    upgrade = tmp_path / "site" / f"{library.replace('-', '_')}-99.dist-info"
    upgrade.mkdir(parents=True)
    (upgrade / "METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(upgrade.parent)
        assert measured() == stale
