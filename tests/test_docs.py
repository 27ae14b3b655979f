"""The docs' examples run, their commands parse, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import aesfeat
from aesfeat.cli.arguments import build_parser
from aesfeat.cli.main import main
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.text.encoder import files

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
RUNNABLE = [
    "README.md",
    "docs/assessment.md",
    "docs/research.md",
    "docs/plugins.md",
    "docs/python.md",
]


def commands(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("aesfeat ")]


@pytest.fixture
def desk(tmp_path, monkeypatch, tiny_encoder):
    """A reader's folder, where the default encoder's download gives the tiny one."""
    for name, source in {"essays": ESSAYS, "new": ESSAYS, "prompts": PROMPTS}.items():
        shutil.copy(source, tmp_path / f"{name}.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # Workers would not see the stand-in.
    monkeypatch.setattr(files, "_from_hub", lambda name: Path(tiny_encoder))
    yield tmp_path
    files.encoder_folder.cache_clear()


@pytest.mark.parametrize("page", RUNNABLE)
def test_a_pages_examples_run_in_order(page, desk):
    ran = 0
    for language, file, code in FENCE.findall((ROOT / page).read_text(encoding="utf-8")):
        if file:
            (desk / file).write_text(code)
        elif language == "python":
            exec(code, {})
            ran += 1
        for words in commands(code):
            assert main(words) == 0, words
            ran += 1
    assert ran


def test_the_other_pages_python_runs_with_a_corpus_and_a_model(desk):
    assert main(["train", "essays.csv", "--prompts", "prompts.csv", "--out", "model"]) == 0
    texts = [
        p.read_text(encoding="utf-8") for p in PAGES if str(p.relative_to(ROOT)) not in RUNNABLE
    ]
    examples = [code for text in texts for kind, _, code in FENCE.findall(text) if kind == "python"]
    assert examples
    for code in examples:
        exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for _, _, code in FENCE.findall(text):
        for words in commands(code):
            assert build_parser().parse_args(words).command
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", FENCE.sub("", text)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_every_public_name_loads_and_is_in_the_docs():
    docs = " ".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name in aesfeat.__all__:
        assert getattr(aesfeat, name).__name__.endswith(name)
        assert re.search(rf"[`.(]{name}\b", docs), name
