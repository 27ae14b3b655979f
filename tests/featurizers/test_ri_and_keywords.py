import shutil
from dataclasses import replace
from math import sqrt

import pytest

from aesfeat import AesfeatError, Prompt, Recipe, Workspace, load_model, train, write_keywords
from tests.featurizers.small_corpora import corpus_of, named_rows, write_axis_vectors
from tests.observing import learned

PROMPT = "A cat and a dog. A fish."
KEYWORDS = f"""
format_version = 1
[prompts.p]
text = "{PROMPT}"
core = "The dog."
[[prompts.p.components]]
text = "Pets"
primary = ["cat"]
secondary = ["dog", "bird"]
adherence = ["cat", "dog", "bird", "mud"]
[[prompts.p.components]]
text = "Fish"
primary = ["fish"]
adherence = ["fish"]
"""


@pytest.fixture
def keywords(tmp_path):
    (tmp_path / "keywords.toml").write_text(KEYWORDS)
    return tmp_path / "keywords.toml"


@pytest.fixture
def ri(tmp_path, keywords):
    return {"vectors": write_axis_vectors(tmp_path / "axes.txt"), "keywords": keywords}


def test_the_five_similarities(ri):
    row, blank = named_rows(
        corpus_of(PROMPT, "The cats are cats. A dog. The bird.", "It is!"), "ri", ri
    )
    assert row == pytest.approx(
        {
            "essay_prompt": 3 / sqrt(6 * 3),
            "best_sentence_prompt": 1 / sqrt(3),
            "essay_best_prompt_sentence": 3 / sqrt(6 * 2),
            "best_sentence_best_prompt_sentence": 1 / sqrt(2),
            "essay_core": 1 / sqrt(6),
        }
    )
    assert set(blank.values()) == {0}


def test_thesis_keywords(ri, keywords):
    corpus = corpus_of(PROMPT, "Cats and dogs.")
    (row,) = named_rows(corpus, "thesis-keywords", {"keywords": keywords}, others={"ri": ri})
    expected = {
        "primary_similarity": (0, 1 / sqrt(2), 0.5 / sqrt(2)),
        "primary_coverage": (0, 1, 0.5),
        # The second component has no secondary keywords, so it is left out.
        "secondary_similarity": (0.5, 0.5, 0.5),
        "secondary_coverage": (0.5, 0.5, 0.5),
        "combined_similarity": (0, 2 / sqrt(6), 1 / sqrt(6)),
        "combined_coverage": (0, 2 / 3, 1 / 3),
    }
    for name, values in expected.items():
        assert [row[f"{name}_{s}"] for s in ("min", "max", "mean")] == pytest.approx(values)


def test_prompt_keywords(ri, keywords):
    (row,) = named_rows(
        corpus_of(PROMPT, "A cat, a fish."),
        "prompt-keywords",
        {"keywords": keywords},
        others={"ri": ri},
    )
    assert row == pytest.approx(
        {
            "component1_similarity": 0.5,
            "component2_similarity": 1 / sqrt(2),
            "component1_coverage": 0.25,
            "component2_coverage": 1,
        }
    )


def test_an_edit_to_the_keywords_is_not_hidden_by_the_cache(ri, keywords):
    corpus = corpus_of(PROMPT, "A dog.")
    assert named_rows(corpus, "ri", ri)[0]["essay_core"] == pytest.approx(1)
    keywords.write_text(KEYWORDS.replace("The dog.", "The big sand."))
    assert named_rows(corpus, "ri", ri)[0]["essay_core"] < 0


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("prompts.p", "prompts.q", "lacks prompt p"), ("A fish.", "A bird.", "another text")],
)
def test_a_prompt_that_the_file_does_not_cover_is_drafted(ri, keywords, caplog, old, new, said):
    keywords.write_text(KEYWORDS.replace(old, new))
    (row,) = named_rows(corpus_of(PROMPT, "A dog."), "ri", ri)
    assert row["essay_core"] == pytest.approx(1 / sqrt(3))
    assert said in caplog.text


def test_background_text_teaches_synonyms(tmp_path):
    lines = [
        f"guards lock {word} cells tight\nbakers sell warm bread loaves daily\n"
        for word in ("jail", "prison")
    ]
    (tmp_path / "news.txt").write_text("".join(lines) * 5)
    corpus = corpus_of("Prison", "Jail.", "Bread.")
    jail, bread = named_rows(corpus, "ri", {"background": tmp_path / "news.txt"})
    assert jail["essay_prompt"] == pytest.approx(1) and bread["essay_prompt"] < 0.1
    assert named_rows(corpus, "ri")[0]["essay_prompt"] == 0


def test_rows_do_not_depend_on_which_essays_share_a_table(sample, tmp_path, monkeypatch):
    rows = []
    for words in (10**6, 100):
        monkeypatch.setattr("aesfeat.featurizers.builtin.ri.WORDS_A_TABLE", words)
        workspace = Workspace(tmp_path / str(words))
        rows.append(named_rows(sample.by_prompt()["beavers"], "ri", workspace=workspace))
    assert rows[0] == rows[1]


def test_vectors_and_background_together_are_refused(ri, keywords):
    both = {"vectors": ri["vectors"], "background": keywords}
    with pytest.raises(AesfeatError, match="one or the other"):
        named_rows(corpus_of(PROMPT, "A dog."), "ri", both)


def test_a_saved_model_needs_no_files_and_drafts_for_a_new_prompt(sample, tmp_path):
    source = sample.where(lambda essay: essay.prompt != "beavers")
    write_keywords(source, tmp_path / "in" / "keywords.toml")
    (tmp_path / "in" / "news.txt").write_text("Schools start early and students sleep late.\n" * 3)
    given = {"keywords": tmp_path / "in" / "keywords.toml"}
    settings = {"thesis-keywords": given, "ri": {**given, "background": tmp_path / "in/news.txt"}}
    recipe = Recipe(features=list(settings), protocol="cross-prompt", settings=settings)
    model = train(source, recipe, folds=0)
    model.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "in")
    loaded = load_model(tmp_path / "model", workspace=Workspace(tmp_path / "empty"))
    assert loaded.score(sample) == model.score(sample)
    # A known ID with a new text is a new prompt.
    new = corpus_of("Describe zeppelins. Support your answer.", "Zeppelins.")
    new = replace(
        new,
        essays=(replace(new.essays[0], prompt="service"),),
        prompts={"service": Prompt("service", new.prompts["p"].text)},
    )
    block = learned(loaded).features.block("ri", new)
    assert block.values[0, block.columns.index("essay_core")] == pytest.approx(1)
