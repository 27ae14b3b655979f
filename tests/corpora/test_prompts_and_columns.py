import pytest

from aesfeat.corpora.formats import read_table
from aesfeat.corpora.read import read_corpus
from aesfeat.support.messages import AesfeatError, collect_notices


@pytest.mark.parametrize(
    "header", ["prompt_id,prompt", "prompt,text", "Prompt,Prompt Text", "Code,What we asked"]
)
def test_a_prompts_file_under_its_own_names(tmp_path, header):
    (tmp_path / "p.csv").write_text(f"{header},min,max\nA,Tell of cars,1,6\nB,Days,0,3")
    rows = [{"prompt": name, "essay": "x"} for name in ("a ", "B", "b.")]
    prompts = read_corpus(rows, prompts=tmp_path / "p.csv").prompts
    found = {name: (prompt.text, str(prompt.scale)) for name, prompt in prompts.items()}
    assert found == {"A": ("Tell of cars", "1:6"), "B": ("Days", "0:3")}


@pytest.mark.parametrize("text", ["Why?", "Assignment, part 1\nWrite this, now"])
def test_a_text_file_is_a_lone_prompt(tmp_path, text):
    (tmp_path / "p.txt").write_text(text)
    assert read_corpus(["x"], prompts=tmp_path / "p.txt").prompts["all"].text == text


def test_a_prompt_given_by_its_text_keeps_its_id():
    text = "Write about a long day that you had at school, and say what you learned."
    row = {"prompt": text, "essay": "x"}
    (alone,) = read_corpus([row]).prompts.values()
    assert (alone.text, len(alone.id) < 40) == (text, True)
    assert read_corpus([{"prompt": "other", "essay": "y"}, row]).essays[1].prompt == alone.id


def test_raters_groups_splits_and_labels():
    row = {"essay": "x", "score": 3, "score2": 4, "L1": "de", "part": "Dev", "off_topic": "yes"}
    (essay,) = read_corpus([row], groups=["l1"], split_col="part")
    assert (essay.raters, essay.groups, essay.split) == ((3, 4), {"L1": "de"}, "tune")
    assert essay.labels == {"score2": 4, "off_topic": 1}
    assert read_corpus([row], target="off_topic").essays[0].raters == ()


def test_guesses_are_announced():
    with collect_notices() as notices:
        read_corpus([{"essay": "x", "grade": "1,234"}])
    for words in ("--target", "decimal comma", "inferred"):
        assert any(words in notice for notice in notices)


def test_a_table_without_essays(tmp_path):
    (tmp_path / "t.csv").write_text("Key;System A;note\n\na;2,5;1\nb;N/A;x")
    table = read_table(tmp_path / "t.csv")
    assert table.numbers("system a") == [2.5, None]
    with pytest.raises(AesfeatError, match=r"t\.csv, line 4: 'x'"):
        table.numbers("note")
