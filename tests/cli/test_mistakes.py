"""A user's mistake ends with exit code 2, the fix, no traceback and no output."""

import shlex
import subprocess
import sys

import pytest

from tests.commands import ONE_PROMPT, PLUGIN, QUICK, refusal, sample_rows, succeed, write_rows

MISTAKES = {
    "frobnicate": "invalid choice",
    "score": "Name a corpus",
    "score absent.csv": "absent.csv",
    "score one.csv --modle svr": "unrecognized",
    "score one.csv --model svm": "Did you mean 'svr'?",
    "score one.csv --model ./absent": "has no model.json",
    "score one.csv --model one.csv": "has no model.json",
    "score one.csv --features surfac": "Did you mean 'surface'?",
    "score one.csv --features ,": "No featurizer",
    "score one.csv --features file:absent.csv": "absent.csv",
    "score one.csv --features file:": "Give a file",
    "score one.csv --features ri": "--prompts FILE",
    "score all.csv --features ngrams --protocol cross-prompt": "--protocol within-prompt",
    "score one.csv --target grade": "grade",
    "score one.csv --text-col body": "body",
    "score one.csv --scale 5:1": "5:1",
    "score one.csv --scale 1:3": "1:3",
    "score one.csv --only-prompts 9": "9",
    "score one.csv --prompts absent.csv": "absent.csv",
    "score one.csv --labels absent.csv": "absent.csv",
    "score one.csv --folds 1": "at least 2",
    "score one.csv --folds absent.csv": "absent.csv",
    "score all.csv --protocol cross-prompt --folds 1": "--folds",
    "score all.csv --protocol cross-prompt --folds absent.csv": "absent.csv",
    "score one.csv --seeds 0": "--seeds",
    "score one.csv --jobs 0": "--jobs",
    "score one.csv --device tpu": "device",
    "score one.csv --precision half": "precision",
    "score one.csv --adapt some": "--adapt",
    "score one.csv --adapt anchors:5": "--protocol cross-prompt",
    "score one.csv --anchors absent.xlsx": "absent.xlsx",
    "score one.csv --overrides absent.xlsx": "absent.xlsx",
    "score one.csv --encoder ./absent": "not a folder",
    "score one.csv --encoder .": "has no config.json",
    "score one.csv --set topics=3": "lda.topics=100",
    "score one.csv --set lda.topics=many": "lda.topics cannot be",
    "score one.csv --set svr.c=-1": "svr.c cannot be",
    "score one.csv --set svr.cost=1": "Unknown setting",
    "score one.csv --set sv.c=1": "Did you mean 'svr'?",
    "score one.csv --config absent.toml": "absent.toml",
    "score one.csv --plugin absent.py": "absent.py",
    "score one.csv --plugin one.csv": "one.csv",
    "score one.csv --cache-dir one.csv/cache": "Cannot write",
    "score one.csv --out one.csv": "is a file",
    "score one.csv --out one.csv/scores": "Cannot write",
    "score one.csv --out .": "did not write",
    f"score one.csv --out {'x' * 300}": "Cannot write",
    f"score one.csv --model {'x' * 300}": "too long",
    "score one.csv --model MODEL --tune s1": "already fitted",
    "score one.csv --model MODEL --features ngrams": "cannot change",
    "score one.csv --model MODEL --protocol cross-prompt": "cannot change",
    "score one.csv --model MODEL --out MODEL": "would replace the input",
    "score all.csv --model MODEL": "--model pann",
    "train one.csv --model MODEL": "Unknown scorer",
    "train one.csv --model pann --trainable-layers some": "trainable_layers",
    "extract one.csv --seed -1": "--seed",
    "extract one.csv --format xml": "invalid choice",
    "extract one.csv --features ri --prompts prompt.txt --vectors absent.bin": "absent.bin",
    "explain one.csv --id a": "--model FOLDER",
    "explain one.csv --model MODEL": "--id",
    "explain one.csv --model MODEL --id nobody": "nobody",
    "report absent.csv": "absent.csv",
    "report one.csv --system-col machine --target score": "machine",
    "compare absent absent": "absent",
    "compare MODEL MODEL": "scores.csv",
    "ablate one.csv --features surface": "two featurizers",
    "anchors one.csv --out sheet.pdf": ".xlsx",
    "anchors one.csv --out one.csv": "already exists",
    "keywords one.csv": "--prompts",
    "keywords one.csv --prompts prompt.txt --out one.csv": "already exists",
    "topics one.csv --prompts prompt.txt --out one.csv": "already exists",
    "cache --max-size big": "invalid",
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    succeed("train", *ONE_PROMPT, "--features", "surface", "--out", folder)
    return folder


@pytest.fixture
def desk(tmp_path, monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.model_info", offline)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *given, **named: None)
    write_rows(tmp_path / "one.csv", sample_rows("service"))
    write_rows(tmp_path / "all.csv", sample_rows())
    (tmp_path / "prompt.txt").write_text("Should service be required?")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("line", MISTAKES, ids=lambda line: line[:70])
def test_a_mistake_is_named_and_leaves_nothing(line, desk, model):
    words = [model if word == "MODEL" else word for word in shlex.split(line)]
    assert MISTAKES[line] in refusal(*words).splitlines()[-1]
    assert sorted(path.name for path in desk.iterdir()) == ["all.csv", "one.csv", "prompt.txt"]


def test_an_encoder_that_cannot_be_downloaded_says_what_to_do(desk):
    message = refusal("score", "one.csv", "--encoder", "example/unreachable")
    assert "--encoder DIR" in message
    assert "--features surface" in message
    succeed("score", "one.csv", "--encoder", "example/unreachable", "--features", "surface,ngrams")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("import time", "import tiem", "mine.py, line 4 failed: ModuleNotFoundError"),
        ("import time", "raise SystemExit('no')", "mine.py, line 4 failed"),
        ('name = "lengths"', 'name = "surface"', "'surface' is taken"),
        ("long: int = 7", "long: int", "lengths.long needs a value"),
        ("stall_if_asked(batch)\n        ig", "1 / 0\n        ig", "mine.py, line 28: ZeroDiv"),
        ('["words", "long_words"]', '["words"]', "one column a name"),
        ("task.train.unit_ratings", "task.ratings", "The plugin line failed at"),
    ],
)
def test_a_broken_plugin_is_named_with_its_line(old, new, complaint, desk):
    assert old in PLUGIN.read_text()
    (desk / "mine.py").write_text(PLUGIN.read_text().replace(old, new))
    assert complaint in refusal("score", "one.csv", "--plugin", "mine.py", "--model", "line")


def test_a_setting_that_changes_nothing_is_noticed(desk):
    done = succeed("train", "one.csv", *QUICK, "--set", "lda.topics=5")
    assert "lda.topics has no effect" in done.err


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from aesfeat.cli.main import main; main(['score', '--help']);"
        "sys.exit(bool({'numpy', 'pydantic', 'rich', 'torch'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "--protocol" in done.stdout
