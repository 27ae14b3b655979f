import os
from pathlib import Path

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """Offline, a test skips an encoder that "has not been downloaded". In CI, it fails instead."""
    report = yield
    lacks_encoder = report.skipped and "has not been downloaded" in str(call.excinfo.value)
    if lacks_encoder and os.environ.get("AESFEAT_REQUIRE_ENCODERS"):
        report.outcome = "failed"
        report.longrepr = f"{call.excinfo.value}, and AESFEAT_REQUIRE_ENCODERS is set."
    return report


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("AESFEAT_DATA"):
        pytest.skip("AESFEAT_DATA is unset, so the real corpora are not here")
    return Path(os.environ["AESFEAT_DATA"])


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or writes the user's own cache, or needs the reader's encoder unasked."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AESFEAT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("AESFEAT_READER", "off")
        yield


@pytest.fixture(scope="session")
def sample():
    from aesfeat.corpora.read import read_corpus
    from aesfeat.corpora.sample import ESSAYS, PROMPTS

    return read_corpus(ESSAYS, prompts=PROMPTS)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a two-layer BERT with seeded random weights and 64 positions."""
    from tests.tiny_encoder import build_tiny_encoder

    return str(build_tiny_encoder(tmp_path_factory.mktemp("tiny-encoder")))


@pytest.fixture(scope="session")
def tiny_reader(tmp_path_factory, tiny_encoder):
    """The file of an argument reader on the tiny encoder, fitted as a user fits one."""
    from tests.commands import succeed
    from tests.marked_arguments import write_marked

    essays, elements = write_marked(folder := tmp_path_factory.mktemp("tiny-reader"), 160)
    out = folder / "reader.safetensors"
    succeed("reader", essays, "--elements", elements, "--encoder", tiny_encoder, "--out", out)
    return out
