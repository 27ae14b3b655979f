import random

import pytest

import aesfeat
from aesfeat import Corpus, Essay, Flag, Prompt
from aesfeat.models import flags as screening
from aesfeat.models.flags import shared_passages
from aesfeat.models.scores import describe_flags, parse_flags
from tests.models.saved import saved_as


def words(seed, count):
    """Text in which no run of eight words comes twice by chance."""
    draw = random.Random(seed)
    return " ".join(f"w{draw.randrange(5000)}" for _ in range(count))


def named(texts, prompt=None):
    essays = tuple(Essay(str(name), "p", text) for name, text in texts.items())
    found = shared_passages(Corpus(essays, {"p": prompt or Prompt("p")}))
    return {name: flag.others for name, flag in found.items()}


def test_both_essays_are_flagged_whatever_the_case_and_punctuation():
    copy = words(1, 100).upper().replace(" ", ",\n")
    texts = {"a": words(1, 100), "b": f"{words(2, 150)} {copy}", "c": words(3, 90), "d": ""}
    corpus = Corpus(tuple(Essay(k, "p", text) for k, text in texts.items()), {"p": Prompt("p")})
    assert shared_passages(corpus) == {
        "a": Flag("shared-passage", 93, 60, ("b",)),
        "b": Flag("shared-passage", 93, 60, ("a",)),
    }


@pytest.mark.parametrize("disguise", ["\u0430", "a\u200b", "\u00e1"])
def test_disguised_letters_hide_no_copy(disguise):
    text = words(1, 100).replace("w", "wa")
    assert named({"a": text, "b": text.replace("a", disguise)}) == {"a": ("b",), "b": ("a",)}


@pytest.mark.parametrize(("length", "is_flagged"), [(66, False), (67, True)])
def test_a_passage_of_sixty_runs_is_too_long_for_a_quotation(length, is_flagged):
    texts = {seed: f"{words(seed, 200)} {words(0, length)}" for seed in (1, 2)}
    assert bool(named(texts)) == is_flagged


@pytest.mark.parametrize(("length", "is_flagged"), [(14, False), (15, True)])
def test_a_short_essay_is_found_inside_another(length, is_flagged):
    assert bool(named({1: words(0, length), 2: f"{words(1, 99)} {words(0, length)}"})) == is_flagged


def test_quoting_is_innocent_if_the_passage_is_given_or_many_quote_it():
    passage = words(0, 90)
    texts = {seed: f"{words(seed, 60)} {passage}" for seed in range(1, 6)}
    pair = {seed: texts[seed] for seed in (1, 2)}
    assert named(pair)
    assert not named(pair, Prompt("p", source=passage))
    assert not named(texts)


def test_an_essay_that_the_whole_class_copied_is_named_by_each():
    texts = {seed: f"{words(seed, 80)} {words(0, 80)}" for seed in range(1, 30)}
    found = named(texts | {"first": words(0, 80)})
    assert len(found.pop("first")) == 3
    assert found == {str(seed): ("first",) for seed in texts}


@pytest.mark.parametrize("most_characters", [10**9, 40_000])
def test_copies_are_found_in_any_order_and_from_a_sample_of_runs(most_characters, monkeypatch):
    monkeypatch.setattr(screening, "MOST_CHARACTERS", most_characters)
    texts = {seed: words(seed, 100 + seed) for seed in range(200)}
    texts |= {seed: f"{texts[seed]} {texts[seed + 100]}" for seed in range(20)}
    expected = {str(a): (str(b),) for n in range(20) for a, b in ((n, n + 100), (n + 100, n))}
    assert named(texts) == named(dict(reversed(texts.items()))) == expected


def test_any_ids_come_back_from_the_scores_file():
    flags = (Flag("shared-passage", 93, 60, ('a"); b', "é\n\\")), Flag("too-short", 3, 10))
    assert parse_flags("shared-passage;too-short", describe_flags(flags)) == flags


def test_copies_are_flagged_across_folds_and_change_no_score(sample, tmp_path):
    part = next(iter(sample.by_prompt().values()))
    first, second = part.essays[:2]
    copier = Essay("copier", first.prompt, f"{second.text} {first.text}", first.human)
    corpus = part.with_essays([first, *part.essays[2:], copier])
    folds = {essay.id: row % 3 for row, essay in enumerate(corpus)} | {"copier": 1}
    recipe = aesfeat.Recipe(features=["surface"])
    last = aesfeat.evaluate(corpus, recipe, folds=folds).scores[-1]
    assert [flag.others for flag in last.flags if flag.others] == [(first.id,)]

    model = aesfeat.train(part, recipe, folds=0)
    together, (alone,) = model.score(corpus)[-1], model.score(corpus.with_essays([copier]))
    assert [flag.name for flag in set(together.flags) - set(alone.flags)] == ["shared-passage"]
    assert (together.raw_score, together.score) == (alone.raw_score, alone.score)
    (explained,) = aesfeat.explain(model, corpus, "copier")
    assert explained.score.flags == together.flags

    old = saved_as(model, tmp_path, flags=1)
    assert not any(flag.others for score in old.score(corpus) for flag in score.flags)
