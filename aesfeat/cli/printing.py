"""Results on stdout."""

import shlex
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from aesfeat.support.messages import harmless, shorten
from aesfeat.support.workspace import Workspace

if TYPE_CHECKING:
    from aesfeat.corpora.corpus import Corpus
    from aesfeat.outputs.concerns import Concern

SUMMARY = {
    "n": "n",
    "qwk": "QWK",
    "s1": "S1",
    "s2": "S2",
    "s3": "S3",
    "pc": "PC",
    "human_qwk": "human QWK",
}
MOST_PROMPT_ROWS = 40
MOST_CONCERNS = 10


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


def screen_for_danger(corpus: "Corpus") -> list[str]:
    """For a command that gives no scores. Prints the essays to read today, and gives their IDs."""
    from aesfeat.models.wellbeing import disclosures
    from aesfeat.outputs.concerns import concerns_in

    found = disclosures(corpus, Workspace(caching=False))
    print_concerns(concerns_in(corpus, found))
    return list(found)


def print_concerns(concerns: "Sequence[Concern]") -> None:
    """Before anything else."""
    from aesfeat.models.scores import READ_TODAY, WELLBEING

    if not concerns:
        return
    print(f"Read today (flag {WELLBEING}). {READ_TODAY}")
    printed, rest = concerns[:MOST_CONCERNS], concerns[MOST_CONCERNS:]
    for one in printed:
        name = one.id if one.name == one.id else f"{one.name} ({one.id})"
        passages = " ".join(f'"{shorten(passage, 400)}"' for passage in one.passages[:3])
        print(harmless(f"  {shorten(name)}: {passages}"))
    if rest:
        ids = ", ".join(shorten(one.id) for one in rest)
        print(harmless(f"  {len(rest):,} more: {ids}"))
    print()


def print_summary(measured: Mapping[str, Any]) -> None:
    """The main figures of metrics.json."""
    from aesfeat.outputs.report.headline import SCALE_LEAK, headline

    if "targets" in measured:
        _print_targets(measured)
        return
    if measured["counts"]["evaluated"]:
        if measured["protocol"]:
            print(f"Protocol {measured['protocol']}, adapt {measured['adapt']}")
        prompts = list(measured["prompts"].items())
        rows = prompts if len(prompts) <= MOST_PROMPT_ROWS else []
        if len(prompts) > 1:
            rows = rows + [(name, measured[name]) for name in ("mean", "pooled") if measured[name]]
        cells = [[shorten(name), *map(_figure, map(entry.get, SUMMARY))] for name, entry in rows]
        print_table(["prompt", *SUMMARY.values()], cells)
        if seeds := [run["qwk"] for run in measured["seeds"] if run["qwk"] is not None]:
            each = ", ".join(map(_figure, seeds))
            print(f"Each seed's own mean QWK: {each}; their mean: {sum(seeds) / len(seeds):.3f}")
    print(harmless(f"{headline(dict(measured)).title}."))
    if measured["scales_from_test_ratings"]:
        print(SCALE_LEAK)


def _print_targets(measured: Mapping[str, Any]) -> None:
    from aesfeat.outputs.report.headline import trait_headline

    if measured["mean"]["n"]:
        if measured["protocol"]:
            print(f"Protocol {measured['protocol']}, adapt {measured['adapt']}; means of prompts")
        rows = []
        for target, own in measured["targets"].items():
            figures = [*map(own["mean"].get, SUMMARY), own["difference"]["pearson"]]
            rows.append([shorten(target), *map(_figure, figures), own["difference"]["verdict"]])
        rows.append(["mean", *map(_figure, map(measured["mean"].get, SUMMARY)), "", ""])
        print_table(["target", *SUMMARY.values(), "difference", ""], rows)
    found = trait_headline(dict(measured))
    print(harmless(" ".join([f"{found.title}.", *found.sentences])))


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
