"""Results on stdout, and progress on stderr."""

from __future__ import annotations

import math
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import mean, median
from typing import TYPE_CHECKING, Any

import aesfeat
from aesfeat.support.messages import counted, harmless, shorten

if TYPE_CHECKING:
    from aesfeat import Concern, Corpus, Results, Score
    from aesfeat.workflows import Run

SUMMARY = {
    "n": "n",
    "qwk": "QWK",
    "s1": "S1",
    "s2": "S2",
    "s3": "S3",
    "pc": "PC",
    "human_qwk": "human QWK",
}
MOST_PROMPT_ROWS = MOST_RANKED = 40
MOST_CONCERNS = 10
SAID = {True: "yes", False: "no", None: "-"}
SECONDS_BETWEEN_LOG_LINES = 15


class ProgressDisplay(AbstractContextManager):
    """Bars on a terminal, and elsewhere a line now and then."""

    def __init__(self) -> None:
        self.bars: Any = None
        self.open: dict[str, Any] = {}
        """For each stage, its bar; or when and where it began."""
        self.last_line = time.monotonic()

    def __exit__(self, *error: object) -> None:
        if self.bars:
            self.bars.stop()
        self.bars = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        (self._draw if sys.stderr.isatty() else self._log)(harmless(stage), done, total)

    def _draw(self, stage: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        if self.bars is None:
            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self.bars = Progress(*columns, console=Console(stderr=True), transient=True)
            self.bars.start()
        if stage not in self.open:
            self.open[stage] = self.bars.add_task(escape(stage), total=total, completed=done)
        self.bars.update(self.open[stage], completed=done)
        if done >= total:
            self.bars.remove_task(self.open.pop(stage))
        if not self.open:
            self.__exit__()

    def _log(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        start, before = self.open.setdefault(stage, (now, done))
        if done > before and now - max(start, self.last_line) >= SECONDS_BETWEEN_LOG_LINES:
            left = timedelta(seconds=(now - start) * (total - done) // (done - before))
            print(f"{stage}: {done:,}/{total:,}, {left} left", file=sys.stderr, flush=True)
            self.last_line = now
        if done >= total:
            del self.open[stage]


def say(*lines: object) -> None:
    """Lines that may quote a file, which must not be able to steer the terminal."""
    for line in lines:
        print(harmless(line))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped, so that they can be searched and piped."""
    lines = [list(header), *([harmless(cell) for cell in row] for row in rows)]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(len, column)) for column in columns]
    numeric = [all(cell[:1] in "0123456789+-.<[" for cell in c[1:]) for c in columns]
    numeric[0] = False
    for number, line in enumerate(lines):
        cells = zip(line, widths, numeric, strict=True)
        text = "  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip()
        print(f"\033[1m{text}\033[0m" if number == 0 and sys.stdout.isatty() else text)


def print_command(*words: object) -> None:
    """A command to paste."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    print(f"  aesfeat {join([harmless(word) for word in words])}")


def print_concerns(concerns: Sequence[Concern]) -> None:
    """Before anything else."""
    if not concerns:
        return
    print(f"Read today (flag wellbeing). {concerns[0].advice}")
    printed, rest = concerns[:MOST_CONCERNS], concerns[MOST_CONCERNS:]
    for one in printed:
        name = one.id if one.name == one.id else f"{one.name} ({one.id})"
        passages = " ".join(f'"{shorten(passage, 400)}"' for passage in one.passages[:3])
        say(f"  {shorten(name)}: {passages}")
    if rest:
        ids = ", ".join(shorten(one.id) for one in rest)
        say(f"  {len(rest):,} more: {ids}")
    print()


def print_prompts(corpus: Corpus) -> None:
    header = ["prompt", "essays", "rated", "scale", "mean score", "median words"]
    is_known = any((p.grade, p.has_reading) != (None, None) for p in corpus.prompts.values())
    rows = []
    for name, part in corpus.by_prompt().items():
        prompt, ratings = part.prompts[name], [e.human for e in part if e.human is not None]
        row = [shorten(name), f"{len(part):,}", f"{len(ratings):,}"]
        row += [f"{prompt.scale}{' (inferred)' * prompt.scale.inferred}" if prompt.scale else "-"]
        row += [f"{mean(ratings):.2f}" if ratings else "-"]
        row += [f"{median(len(text.split()) for text in part.texts):.0f}"]
        grade = "-" if prompt.grade is None else f"{prompt.grade:g}"
        row += [grade, SAID[bool(prompt.source) or prompt.has_reading]] * is_known
        rows.append([*row, shorten(prompt.text) or "(none)"])
    print_table([*header, *["grade", "reading"] * is_known, "prompt text"], rows)


def print_run(run: Run) -> None:
    counts, out = run.metrics["counts"], run.folder
    print_concerns(aesfeat.concerns(run.results))
    is_ranked = print_ranking(run.results)
    if run.metrics["mean"]["n"] or not any(
        e.outlook for own in run.results.targets.values() for e in own.evidence.values()
    ):
        print_summary(run)
    # Another system's essays were never screened, so "0 flagged" would mislead.
    if counts["flagged"] or run.metrics["protocol"]:
        print(f"Flagged: {counts['flagged']:,} of {counts['essays']:,} essays.")
    if counts["held"] and not is_ranked:
        print(
            f"Held for a person: {counted(counts['held'], 'essay')}, listed with the reasons in "
            f"{out / 'review.xlsx'}. Rate them there, and give that file as --overrides."
        )
    say(*run.advice)
    print_written(out, "scores.csv", "report.html")
    if model := run.model_folder:
        say(f"To score or explain more essays with this run's model, give --model {model}")
    if run.gradebook:
        marks = run.gradebook.marks
        ready = f"Import {out / 'gradebook.csv'}, with {counted(marks, 'new mark')}."
        verdict = ready if marks else "No mark is new, so there is nothing to import."
        print(f"{verdict} gradebook-left-out.csv lists who got no new mark, and why.")


def print_ranking(results: Results) -> bool:
    """A class whose levels are not yet marks, best first. Gives whether this is such a class."""
    targets = results.targets
    if not any(mark.is_provisional for own in targets.values() for mark in own.final.values()):
        return False
    by_essay: dict[str, list[Score]] = {}
    for target, own in targets.items():
        for score in own.scores:
            by_essay.setdefault(score.id, []).append(replace(score, target=target))

    def standing(name: str) -> tuple[str, float]:
        units = (
            targets[s.target].scales[s.prompt].to_unit(s.raw_score)
            for s in by_essay[name]
            if s.raw_score is not None
        )
        return by_essay[name][0].prompt, -mean([*map(float, units)] or [-math.inf])

    rows = []
    for name in sorted(by_essay, key=standing)[:MOST_RANKED]:
        marks = (own.final.get(name) for own in targets.values())
        flags = dict.fromkeys(flag.name for score in by_essay[name] for flag in score.warnings)
        levels = [mark.scale.name_of(mark.value) if mark else "-" for mark in marks]
        prompt = [shorten(by_essay[name][0].prompt)] * (len(results.corpus.prompts) > 1)
        rows.append([shorten(results.corpus.name_of(name)), *prompt, *levels, ", ".join(flags)])
    levels = list(map(shorten, targets)) if len(targets) > 1 else ["level"]
    header = ["essay", *["prompt"] * (len(results.corpus.prompts) > 1), *levels, "flags"]
    print_table(header, rows)
    if more := len(by_essay) - len(rows):
        print(f"... and {more:,} more.")
    return True


def print_written(folder: object, *names: str) -> None:
    print("Wrote", " and ".join(str(Path(str(folder), name)) for name in names))


def print_summary(run: Run) -> None:
    """The main figures of metrics.json."""
    measured = run.metrics
    if measured["mean"]["n"]:
        if measured["protocol"]:
            means = "; means of prompts" * ("targets" in measured)
            print(f"Protocol {measured['protocol']}, adapt {measured['adapt']}{means}")
        (_print_targets if "targets" in measured else _print_prompts)(measured)
    print(*map(harmless, run.verdict), sep="\n")


def _print_prompts(measured: Mapping[str, Any]) -> None:
    prompts = list(measured["prompts"].items())
    rows = prompts if len(prompts) <= MOST_PROMPT_ROWS else []
    if len(prompts) > 1:
        rows = rows + [(name, measured[name]) for name in ("mean", "pooled") if measured[name]]
    cells = [[shorten(name), *map(_figure, map(entry.get, SUMMARY))] for name, entry in rows]
    print_table(["prompt", *SUMMARY.values()], cells)
    if seeds := [run["qwk"] for run in measured["seeds"] if run["qwk"] is not None]:
        each = ", ".join(map(_figure, seeds))
        print(f"Each seed's own mean QWK: {each}; their mean: {sum(seeds) / len(seeds):.3f}")


def _print_targets(measured: Mapping[str, Any]) -> None:
    rows = []
    for target, own in measured["targets"].items():
        figures = [*map(own["mean"].get, SUMMARY), own["difference"]["pearson"]]
        rows.append([shorten(target), *map(_figure, figures), own["difference"]["verdict"]])
    rows.append(["mean", *map(_figure, map(measured["mean"].get, SUMMARY)), "", ""])
    print_table(["target", *SUMMARY.values(), "difference", ""], rows)


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
