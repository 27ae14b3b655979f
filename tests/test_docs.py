"""The docs' examples run, their commands parse, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import aesfeat
from aesfeat.cli.arguments import parse
from aesfeat.cli.main import main
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.text.encoder import files

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
RUNNABLE = ["README.md", "docs/assessment.md", "docs/research.md", "docs/python.md"]


def commands(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("aesfeat ")]


@pytest.fixture
def folder(tmp_path, monkeypatch, tiny_encoder):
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
def test_a_pages_examples_run_in_order(page, folder):
    ran = 0
    for language, file, code in FENCE.findall((ROOT / page).read_text(encoding="utf-8")):
        if file:
            (folder / file).write_text(code)
        elif language == "python":
            exec(code, {})
            ran += 1
        # The starter takes no stand-in for its encoder, and has tests of its own.
        for words in (words for words in commands(code) if "starter" not in words):
            assert main(words) == 0, words
            ran += 1
    assert ran


def test_all_python_examples_are_on_pages_that_run():
    pages = [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")]
    assert pages
    assert set(pages) <= {ROOT / page for page in RUNNABLE}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for _, _, code in FENCE.findall(text):
        for words in commands(code.replace("$ ", "")):
            assert parse(words).command
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", FENCE.sub("", text)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/*.md")), ids=lambda page: page.name)
def test_the_scripts_and_modules_that_a_page_names_exist(page):
    sources = [*ROOT.glob("aesfeat/**/*.py"), *ROOT.glob("benchmarks/*.py")]
    text = page.read_text(encoding="utf-8")
    own = {file for _, file, _ in FENCE.findall(text)}
    for name in set(re.findall(r"`([\w/]+\.py)\b", text)) - own:
        assert any(source.match(name) for source in sources), name


def test_every_public_name_loads_and_is_in_the_manual():
    manual = " ".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    for name in aesfeat.__all__:
        assert getattr(aesfeat, name).__name__.endswith(name)
        assert re.search(rf"[`.(]{name}\b", manual), name
