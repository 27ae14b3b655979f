"""A wheel, installed away from the checkout, holds all that it needs and finds plugin packages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    source = folder / "source"
    shutil.copytree(ROOT / "aesfeat", source / "aesfeat")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    plugin = shutil.copytree(ROOT / "examples/plugin", folder / "plugin")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site"]
    subprocess.run([*pip, source, plugin], check=True)

    def python(*words):
        environment = {**os.environ, "PYTHONPATH": str(folder / "site")}
        command = [sys.executable, *map(str, words)]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    assert python("-c", "import aesfeat; print(aesfeat.__file__)").startswith(str(folder / "site"))
    return folder, python


def test_the_wheel_holds_every_file_of_the_package(installed):
    def files(root):
        found = (path for path in (root / "aesfeat").rglob("*") if path.is_file())
        return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}

    assert files(installed[0] / "site") == files(ROOT)


def test_the_demo_runs(installed, tiny_encoder):
    folder, python = installed
    assert "QWK" in python("-m", "aesfeat", "demo", "--encoder", tiny_encoder, "--jobs", 1)
    assert len((folder / "aesfeat-demo/scores.csv").read_text().splitlines()) == 121


def test_an_installed_plugin_is_listed_with_its_settings(installed):
    assert "hedges.words" in installed[1]("-m", "aesfeat", "featurizers")
