"""Store one small file of each format, for later releases to keep opening.

    python -m tests.released.make tests/released/format-N

Run it once for each new format version. The models are trained on the bundled sample, with the
tests' random encoder.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import aesfeat
from aesfeat.cli.main import main
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.text.encoder import files
from tests.observing import learned
from tests.tiny_encoder import build_tiny_encoder

SMALL = {
    "char-ngrams": {"size": 40},
    "ngrams": {"size": 40},
    "lda": {"topics": 3},
    "rated-topics": {"topics": 3},
}
EVERY_FEATURIZER = (
    "surface,bert,char-ngrams,ngrams,relevance,panet,ri,thesis-keywords,prompt-keywords,lda,"
    "rated-topics,thesis-errors,extent,neurons"
)
TUNED = {"trainable_layers": 1, "epochs": 1}
ONE_PROMPT = ["essays.csv", "--prompts", "prompts.csv", "--only-prompts", "service"]


def run(*words):
    assert main([*words]) == 0


def write_models(workspace):
    corpus = aesfeat.read_corpus("essays.csv", prompts="prompts.csv")
    service = corpus.where(lambda essay: essay.prompt == "service")
    sources = corpus.where(lambda essay: essay.prompt != "service")
    recipes = {
        "svr": (service, EVERY_FEATURIZER, SMALL),
        "blend": (service, "surface,bert", {"blend": {"trees": 5}}),
        "pann": (sources, None, {"pann": {"width": 4, "members": 2}}),
        "pann-tuned": (sources, None, {"pann": {"width": 4, "members": 2, **TUNED}}),
    }
    expected = {}
    for name, (essays, features, settings) in recipes.items():
        recipe = aesfeat.Recipe(
            name.removesuffix("-tuned"), features, encoder="tiny", settings=settings
        )
        model = aesfeat.train(essays, recipe, workspace, folds=0)
        assert name != "pann-tuned" or "encoder" in learned(model).regressor(None).weights
        model.save(name)
        expected[name] = [
            [s.id, s.raw_score, s.score, s.low, s.high, [flag.name for flag in s.flags]]
            for s in model.score(service)
        ]
    lines = (f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in expected.items())
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_run():
    run("score", *ONE_PROMPT, "--features", "surface,ngrams", "--seed", "4", "--out", "run")
    record = Path("run/run.json").read_text()
    Path("run.json").write_text(record.replace(f"{Path.cwd()}/", ""))
    shutil.move("run/scores.csv", "run-scores.csv")
    shutil.rmtree("run")


def make(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(folder):
        encoder = build_tiny_encoder(Path(scratch, "encoder"))
        for source in (ESSAYS, PROMPTS):
            shutil.copy(source, source.name)
        with (
            patch.object(files, "_from_hub", return_value=encoder),
            patch.dict("os.environ", AESFEAT_CACHE=scratch),
        ):
            run("keywords", *ONE_PROMPT)
            run("topics", *ONE_PROMPT, "--set", "rated-topics.topics=3")
            run("extract", *ONE_PROMPT, "--features", "ri", "--out", "matrices")
            write_run()
            write_models(aesfeat.Workspace(jobs=1, device="cpu", precision="float32"))
        for source in (ESSAYS, PROMPTS):
            Path(source.name).unlink()


if __name__ == "__main__":
    make(Path(sys.argv[1]))
