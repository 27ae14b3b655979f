import pytest

from aesfeat.text.analysis import without_long_runs


@pytest.mark.parametrize("piece", [".", "😀", "😀 ", "“", "7", "1, ", "é", "a ", "!?"])
def test_only_the_start_of_a_huge_run_is_kept(piece):
    kept = without_long_runs(f"We won {piece * 20_000} today.")
    assert kept.startswith(f"We won {piece * 100}") and kept.endswith("today.")
    assert 690 < len("".join(kept.split())) < 720


def test_a_huge_run_of_spaces_is_cut_and_still_parts_the_words():
    kept = without_long_runs("We won" + "\xa0" * 50_000 + "today.")
    assert kept.split() == ["We", "won", "today."] and len(kept) < 10_020


def test_an_ordinary_essay_is_unchanged():
    text = f"We won{'!' * 600} It was sooooo good 😀😀😀{' ' * 9_000}I saw 1, 2, 3 goals.\n\n" * 3
    assert without_long_runs(text) == text
