"""The bundled sample is whole, uses its scales and repeats no essay."""

import csv
import re
from collections import Counter
from itertools import combinations

import pytest

from aesfeat.corpora.sample import ESSAYS, PROMPTS

PROMPT_IDS = ["late_start", "service", "beavers"]
RATINGS = ["score", "score2", "adherence"]
ERRORS = [
    "confusing_phrasing",
    "incomplete_prompt_response",
    "relevance_to_prompt",
    "missing_details",
    "writer_position",
]


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def count_values(column, prompt_id):
    return Counter(row[column] for row in read_rows(ESSAYS) if row["prompt_id"] == prompt_id)


def words(text):
    return re.findall(r"[\w']+", text.lower())


def trigrams(text):
    tokens = words(text)
    return {tuple(tokens[start : start + 3]) for start in range(len(tokens) - 2)}


def test_three_prompts_of_which_one_has_a_source():
    prompts = read_rows(PROMPTS)
    assert [row["prompt_id"] for row in prompts] == PROMPT_IDS
    assert [bool(row["source"]) for row in prompts] == [False, False, True]
    for row in prompts:
        assert list(row) == ["prompt_id", "prompt", "source", "scale"]
        assert row["prompt"]
        assert row["scale"] == "1:5"


def test_forty_short_essays_on_each_prompt():
    essays = read_rows(ESSAYS)
    assert Counter(row["prompt_id"] for row in essays) == dict.fromkeys(PROMPT_IDS, 40)
    assert len({row["id"] for row in essays}) == 120
    for row in essays:
        assert list(row) == ["id", "prompt_id", "essay", *RATINGS, *ERRORS, "cohort"]
        assert 20 <= len(words(row["essay"])) <= 180, row["id"]


@pytest.mark.parametrize("prompt_id", PROMPT_IDS)
@pytest.mark.parametrize("rating", RATINGS)
def test_ratings_use_every_level_and_no_other(rating, prompt_id):
    assert set(count_values(rating, prompt_id)) == {"1", "2", "3", "4", "5"}


@pytest.mark.parametrize("prompt_id", PROMPT_IDS)
@pytest.mark.parametrize("error", ERRORS)
def test_errors_have_five_of_each_value(error, prompt_id):
    counts = count_values(error, prompt_id)
    assert set(counts) == {"0", "1"}
    assert min(counts.values()) >= 5


@pytest.mark.parametrize("prompt_id", PROMPT_IDS)
def test_cohorts_are_balanced(prompt_id):
    assert count_values("cohort", prompt_id) == {"morning": 20, "afternoon": 20}


def test_second_rating_is_within_a_point_and_not_a_copy():
    assert {int(row["score2"]) - int(row["score"]) for row in read_rows(ESSAYS)} == {-1, 0, 1}


def test_adherence_is_not_a_copy_of_the_score():
    gaps = [int(row["adherence"]) - int(row["score"]) for row in read_rows(ESSAYS)]
    assert min(gaps) <= -2
    assert max(gaps) >= 2


def test_no_two_essays_share_much_wording():
    phrases = {row["id"]: trigrams(row["essay"]) for row in read_rows(ESSAYS)}
    for first, second in combinations(phrases, 2):
        shorter = min(len(phrases[first]), len(phrases[second]))
        assert len(phrases[first] & phrases[second]) / shorter < 0.15, (first, second)
