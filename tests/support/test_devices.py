"""Choosing a device and a precision, with stand-ins for two cards."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
import torch

from aesfeat import AesfeatError
from aesfeat.support import workspace
from tests.observing import told

# Past their caches, which other tests share.
resolve_device = workspace.resolve_device.__wrapped__
native_precisions = workspace.native_precisions.__wrapped__


def with_two_cards(monkeypatch, failure=None):
    def ones(*shape, device):
        if failure:
            raise RuntimeError(failure)
        return torch.full(shape, 1.0)

    monkeypatch.setattr(workspace, "may_be_gpu", lambda device: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "ones", ones)


@pytest.mark.parametrize("failure", [None, "CUDA error: out of memory"])
def test_a_card_that_works_is_chosen_even_if_it_is_full(failure, monkeypatch):
    with_two_cards(monkeypatch, failure)
    assert [resolve_device(name) for name in ("auto", "cuda:1")] == ["cuda", "cuda:1"]
    with pytest.raises(AesfeatError, match="finds no device 'cuda:2'"):
        resolve_device("cuda:2")


def test_a_card_without_kernels_is_passed_over_unless_it_was_asked_for(monkeypatch):
    with_two_cards(monkeypatch, "CUDA error: no kernel image is available\nFor debugging, …")
    with told() as notices:
        assert resolve_device("auto") == "cpu"
    assert "(CUDA error: no kernel image is available)" in notices[0]
    with pytest.raises(AesfeatError, match=r"cannot compute on it.*no kernel image.*device='cpu'"):
        resolve_device("cuda:1")


def test_precision_follows_the_chosen_card_not_the_first(monkeypatch):
    current = ["cuda:0"]

    @contextmanager
    def choose(device):
        current.append(device)
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", choose)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: current[-1] == "cuda:0")
    assert native_precisions("cuda:0") == ("bfloat16", "float32")
    assert native_precisions("cuda:1") == ("float32",)


@pytest.mark.parametrize(
    ("described", "quickest"),
    [
        ("GenuineIntel avx2 avx512_bf16 amx_bf16", "bfloat16"),
        ("GenuineIntel avx2 avx512_bf16", "int8"),
        ("AuthenticAMD avx2 avx512_bf16", "int8-bfloat16"),
        ("AuthenticAMD avx2", "int8"),
        ("GenuineIntel sse4_2", "float32"),
    ],
)
def test_a_processor_gets_the_precision_that_is_quickest_on_it(
    described, quickest, tmp_path, monkeypatch
):
    (tmp_path / "cpuinfo").write_text(described)
    monkeypatch.setattr(workspace, "Path", lambda _: tmp_path / "cpuinfo")
    assert native_precisions("cpu")[0] == quickest


@pytest.mark.parametrize(("workers", "threads"), [(1, 8), (3, 2), (16, 1)])
def test_workers_share_the_cores(workers, threads, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = f"""
import joblib, numpy, threadpoolctl
from aesfeat.support.workers import share_cores
joblib.cpu_count = lambda **_: 8
share_cores({workers})
print(*{{pool["num_threads"] for pool in threadpoolctl.threadpool_info()}})
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{threads}\n"
