"""The process keeps none of an essay's text once its run has ended."""

import gc
from uuid import uuid4

import aesfeat
from tests.commands import write_rows

FEATURES = ["surface", "ngrams", "char-ngrams", "thesis-keywords", "lda", "relevance", "panet"]


def strings_in_memory():
    """Those that objects hold, also by way of the tuples and dicts that gc does not track."""
    gc.collect()
    waiting = gc.get_referents(*gc.get_objects())
    while waiting:
        held = waiting.pop()
        if type(held) is str:
            yield held
        elif type(held) in (tuple, dict) and not gc.is_tracked(held):
            waiting += gc.get_referents(held)


def test_no_phrase_of_an_essay_outlives_the_run(tiny_encoder, tmp_path):
    first, second = (f"q{uuid4().int % 10**8}" for _ in range(2))

    def run():
        texts = [f"My {first} {second} sat.", "A dog ran home."]
        rows = [{"id": n, "essay": text, "score": n, "mine": n} for n, text in enumerate(texts)]
        table = [{name: row[name] for name in ("id", "essay", "mine")} for row in rows]
        prompts = write_rows(tmp_path / "prompts.csv", [{"prompt_id": "p", "prompt": "Why cats?"}])
        corpus = aesfeat.read_corpus([row | {"prompt_id": "p"} for row in rows], prompts=prompts)
        features = [*FEATURES, f"file:{write_rows(tmp_path / 'mine.csv', table)}"]
        blocks = aesfeat.featurize(corpus, features, encoder=tiny_encoder)["p"]
        assert f"{first} {second}" in blocks["ngrams"].columns

    run()
    assert [text for text in strings_in_memory() if first in text and second in text] == []
