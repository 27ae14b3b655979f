"""Which stages are shown, and the time that they have left."""

from types import SimpleNamespace

import pytest

from aesfeat import Context
from aesfeat.cli import printing as module
from aesfeat.support.context import progress


def test_a_log_line_gives_the_time_left_at_this_run_s_rate(monkeypatch, capsys):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(module, "time", clock)
    with (
        Context(on_progress=module.ProgressDisplay()),
        progress("Tuning", 2000, done=1000) as advance,
    ):
        clock.monotonic = lambda: 20
        advance(100)
    assert capsys.readouterr().err == "Tuning: 1,100/2,000, 0:03:00 left\n"


@pytest.mark.parametrize("is_terminal", [False, True])
def test_only_a_long_stage_is_shown_inside_another(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(module, "SECONDS_BETWEEN_LOG_LINES", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with Context(on_progress=module.ProgressDisplay()), progress("Rounds", 2) as outer:
        for name in ("Short", "Long"):
            with progress(name, 1, is_long=name == "Long") as inner:
                inner(1)
            outer(1)
    shown = capsys.readouterr().err
    assert [name in shown for name in ("Rounds", "Short", "Long")] == [True, False, True]
