"""A wheel declares and holds all that it needs, and finds plugin packages once installed."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import xlsxwriter
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from aesfeat import read_corpus

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIRED = {
    canonicalize_name(requirement.name): requirement.specifier
    for requirement in map(Requirement, PROJECT["dependencies"] + EXTRAS["dask"] + EXTRAS["serve"])
}
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    source = folder / "source"
    shutil.copytree(ROOT / "aesfeat", source / "aesfeat")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    plugin = shutil.copytree(ROOT / "examples/plugin", folder / "plugin")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, source, plugin], check=True)
    wheels = folder.glob("*.whl")
    subprocess.run([*PIP, "install", *OFFLINE, "--target", folder / "site", *wheels], check=True)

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


@pytest.mark.parametrize(("minor", "admitted"), [(10, False), (11, True), (13, True), (14, False)])
def test_pip_and_make_refuse_a_python_that_cannot_install(installed, tmp_path, minor, admitted):
    (wheel,) = installed[0].glob("aesfeat-*.whl")
    download = [*PIP, "download", *OFFLINE, "--dest", tmp_path, "--python-version", f"3.{minor}"]
    pip = subprocess.run([*download, wheel], capture_output=True, text=True)
    assert (pip.returncode == 0) == admitted
    assert ("requires a different Python" in pip.stderr) != admitted

    (check,) = re.findall(r"\$\(PYTHON\) -c '(.*?)'", (ROOT / "Makefile").read_text())
    pretend = f"import sys; sys.version_info = (3, {minor}, 0); {check}"
    assert (subprocess.run([sys.executable, "-c", pretend]).returncode == 0) == admitted


def test_every_library_that_the_package_imports_is_declared():
    code = "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("aesfeat/**/*.py"))
    statement = r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$)"
    imported = {"".join(found) for found in re.findall(statement, code, re.MULTILINE)}
    libraries = imported - sys.stdlib_module_names - {"aesfeat"}
    assert {"numpy", "sklearn", "torch"} <= libraries
    owners = packages_distributions()
    for library in libraries:
        assert REQUIRED.keys() & map(canonicalize_name, owners[library]), library


def pins(file):
    found = re.findall(r"^([\w.-]+)==(.*)", file.read_text(), re.MULTILINE)
    return {canonicalize_name(name): version for name, version in found}


def test_every_dependency_has_a_tested_version_in_its_range():
    tested = pins(ROOT / "constraints.txt")
    for name, versions in REQUIRED.items():
        assert tested[name] in versions, name


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make_pins_every_dependency_to_its_lower_bound(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    subprocess.run(["make", "-f", ROOT / "Makefile", "build/lowest.txt"], cwd=tmp_path, check=True)
    lowest = pins(tmp_path / "build/lowest.txt")
    for name, versions in REQUIRED.items():
        assert f">={lowest[name]}" in map(str, versions), name


def test_the_workbook_library_undoes_excels_escapes(tmp_path):
    """Before 0.5.4, python-calamine leaves `_x000D_` in an essay for each carriage return."""
    with xlsxwriter.Workbook(tmp_path / "essays.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", "One line.\r\nAnother line."])
    assert read_corpus(tmp_path / "essays.xlsx").texts[0].splitlines() == [
        "One line.",
        "Another line.",
    ]
