import os
from dataclasses import replace

import numpy as np
import pytest

from aesfeat import Featurizer, Workspace, extract, featurize, read_corpus
from aesfeat.featurizers.cache import MOST_SMALL_SHARDS
from aesfeat.support.files import CACHE_LAYOUT, DAY
from tests.commands import ONE_PROMPT, PLUGIN, QUICK, contents, read_rows, refusal, succeed
from tests.example_plugin import Lengths
from tests.observing import computed, told


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AESFEAT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def work_of(corpus, features, **options):
    with computed() as work:
        featurize(corpus, features, **options)
    return dict(work)


def values(corpus, features):
    blocks = featurize(corpus, features).values()
    return [block.dense().tolist() for named in blocks for block in named.values()]


def test_a_second_extract_computes_nothing(cache, tmp_path, tiny_encoder, sample):
    corpus = sample.by_prompt()["service"]
    with computed() as first:
        extract(corpus, tmp_path / "cold", encoder=tiny_encoder)
    with computed() as second:
        extract(corpus, tmp_path / "warm", encoder=tiny_encoder)
    assert first["measured", "encoder-5"] == first["measured", "surface"] == 40
    assert first["fitted", "ngrams"] == first["fitted", "lda"] == 1
    assert not second
    assert contents(tmp_path / "cold") == contents(tmp_path / "warm")
    stored = b"".join(contents(cache).values()).lower()
    assert not any(text[-60:].lower().encode() in stored for text in sample.texts if len(text) > 60)


def test_the_command_says_when_everything_came_from_the_cache(cache, tmp_path):
    cold, warm = (succeed("extract", *ONE_PROMPT, *QUICK, "--out", tmp_path / n) for n in "ab")
    assert "Nothing was computed" in warm.out
    assert "Nothing was computed" not in cold.out


def test_ten_added_essays_cost_the_encoder_ten(cache, sample, tiny_encoder):
    def work(essays):
        return work_of(sample.with_essays(essays), ["bert"], encoder=tiny_encoder)

    assert work(sample.essays[:30]) == {("measured", "encoder-5"): 30}
    renamed = [replace(essay, id=f"new {essay.id}") for essay in sample.essays[:40]]
    assert work(reversed(renamed)) == {("measured", "encoder-5"): 10}


def test_copies_are_measured_once_and_rows_follow_the_corpus(cache):
    featurize(read_corpus(["c c c"]), [Lengths()])
    with computed() as work:
        rows = values(read_corpus(["a", "c c c", "b b", "a"]), [Lengths()])
    assert rows == [[[1, 0], [3, 0], [2, 0], [1, 0]]]
    assert work == {("measured", "lengths"): 2}


def test_settings_and_their_files_are_in_the_key(cache, tmp_path):
    corpus, ignored = read_corpus(["one three seventeen"]), tmp_path / "ignored.txt"
    assert values(corpus, [Lengths()]) == [[[3, 1]]]
    assert values(corpus, [Lengths(long=4)]) == [[[3, 2]]]
    ignored.write_text("one")
    assert values(corpus, [Lengths(ignored=ignored)]) == [[[2, 1]]]
    ignored.write_text("one seventeen")
    assert values(corpus, [Lengths(ignored=ignored)]) == [[[1, 0]]]


def test_an_edited_plugin_is_never_served_old_rows(cache, tmp_path):
    plugin, out = tmp_path / "mine.py", tmp_path / "out"

    def words(source):
        plugin.write_text(source)
        options = ("--plugin", plugin, "--features", "lengths", "--format", "csv")
        succeed("extract", *ONE_PROMPT, *options, "--out", out)
        return np.array([float(row["lengths.words"]) for row in read_rows(out / "lengths.csv")])

    source = PLUGIN.read_text()
    assert (words(source.replace("[len(words),", "[2 * len(words),")) == 2 * words(source)).all()


class PromptLength(Featurizer):
    name = "prompt-length"

    def columns(self, batch, state):
        return ["letters"]

    def measure(self, batch, state):
        return [[len(batch.prompt.text + batch.prompt.source)]] * len(batch)


@pytest.mark.parametrize("part", ["text", "source"])
def test_an_edited_prompt_costs_only_what_reads_it(cache, sample, part):
    features = [PromptLength(), Lengths()]
    featurize(sample, features)
    edited = {**sample.prompts, "service": replace(sample.prompts["service"], **{part: "Why?"})}
    assert work_of(replace(sample, prompts=edited), features) == {("measured", "prompt-length"): 40}


def test_a_changed_rating_refits_only_its_prompt(cache, sample):
    featurize(sample, ["ngrams", "char-ngrams"])
    first, *others = sample.essays
    changed = sample.with_essays([replace(first, human=first.human + 1), *others])
    work = work_of(changed, ["ngrams", "char-ngrams"])
    assert work["fitted", "ngrams"] == 1
    assert {name for _, name in work} == {"ngrams"}


DAMAGE = {
    "emptied": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "header": lambda data: data[:12] + b"\xff" + data[13:],
    "one bit": lambda data: data[:-1] + bytes([data[-1] ^ 1]),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_entries_are_computed_again_with_a_notice(cache, sample, damage):
    corpus, features = sample.by_prompt()["service"], [Lengths(), "ngrams"]
    right = values(corpus, features)
    files = list(cache.rglob("*.safetensors"))
    assert {path.parent.name.startswith("fit-") for path in files} == {True, False}
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    with told() as notices:
        assert values(corpus, features) == right
    assert all(any(f"{path} was damaged" in notice for notice in notices) for path in files)
    assert not work_of(corpus, features)


def test_essays_measured_one_at_a_time_share_files(cache):
    texts = ["word " * count for count in range(1, MOST_SMALL_SHARDS + 6)]
    for text in texts:
        featurize(read_corpus([text]), [Lengths()])
    assert len(list(cache.rglob("*.safetensors"))) == 5
    with computed() as work:
        (rows,) = values(read_corpus(texts), [Lengths()])
    assert [row[0] for row in rows] == list(range(1, len(texts) + 1))
    assert not work


def test_the_cache_command_prunes_by_last_use_and_only_its_own_files(cache, tmp_path, sample):
    succeed("extract", *ONE_PROMPT, *QUICK, "--out", tmp_path / "out")
    featurize(sample, [PromptLength()], workspace=Workspace(cache))
    (cache / "thesis.txt").write_text("Someone's work")
    (old,) = (cache / CACHE_LAYOUT / "lengths").rglob("*.safetensors")
    os.utime(old, (0, old.stat().st_mtime - 40 * DAY))

    def held(*options):
        lines = succeed("cache", *options).out.splitlines()
        return {line.split()[0] for line in lines} & {"lengths", "prompt-length"}

    assert held() == held("--prune", 50) == held("--max-size", 1) == {"lengths", "prompt-length"}
    assert held("--prune") == {"prompt-length"}
    assert held("--clear") == set()
    assert list(contents(cache)) == ["thesis.txt"]
    assert "0 or more" in refusal("cache", "--prune", -1)
