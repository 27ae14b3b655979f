"""How often each kind of remark on an argument is true by the labels of PERSUADE's raters.

    python benchmarks/argument_remarks.py READERS [--topics tuning]

READERS is the folder that `argument_reader.py` writes, so each essay is read by a reader that never
saw its topic. The thresholds in `SURE` were chosen on `TUNING`, and the other topics are the test.
A remark counts if it is on the page. The pages show no mark, which could only remove remarks.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

import pandas as pd
from argument_reader import HELD_OUT

from aesfeat import Prompt, Workspace
from aesfeat.remarks.feedback.argument import SURE
from aesfeat.remarks.feedback.choice import chosen
from aesfeat.remarks.feedback.draft import Draft
from aesfeat.remarks.feedback.review import review
from aesfeat.text.argument.fitting import read_all
from aesfeat.text.argument.reader import Reader, stored_reader
from aesfeat.text.encoder import Encoder

DATA = Path(os.environ["AESFEAT_DATA"])
TUNING = ("facial", "online", "sports", "driving", "community", "summer")
SOUND, EFFECTIVE, IMPROVABLE = "Adequate Effective", "Effective", "Ineffective Adequate"
ANY = f"Ineffective {SOUND}"


class Labels:
    """One essay's elements, as the raters marked them."""

    def __init__(self, rows):
        self.rows = list(rows.sort_values("start").itertuples())

    def of(self, types, levels=ANY):
        return [r for r in self.rows if r.type.split()[0] in types and r.effectiveness in levels]

    def at(self, place, types, levels=ANY):
        return [r for r in self.of(types, levels) if r.start < place.end and place.start < r.end]

    def cover(self, place, types, levels=ANY):
        """Whether more than half of the place is of these types, at these levels."""
        rows = self.at(place, types, levels)
        shared = sum(min(r.end, place.end) - max(r.start, place.start) for r in rows)
        return 2 * shared > place.end - place.start


def is_true(remark, labels):
    """What each remark tells the student, in the raters' terms."""

    def is_a(types, levels=ANY):
        return labels.cover(remark, types, levels)

    match remark.kind:
        case "convincing":
            return is_a("Evidence", EFFECTIVE)
        case "objection":
            return is_a("Counterclaim Rebuttal", SOUND)
        case "backed":
            return is_a("Evidence", SOUND)
        case "position":
            return is_a("Position", SOUND)
        case "rounded":
            return is_a("Concluding", SOUND)
        case "other-side" | "counter":
            return not labels.of("Counterclaim Rebuttal")
        case "comment":
            return is_a("Evidence", IMPROVABLE)
        case "back-up" | "develop":
            return is_a("Claim Evidence", IMPROVABLE)
        case "conclusion":
            return not labels.of("Concluding")
        case "sharpen":
            return not labels.of("Position", EFFECTIVE)
        case "ending":
            return not labels.of("Concluding", EFFECTIVE)
        case "opening":
            return not labels.of("Lead")
        case "point" | "stretch":
            return is_a("Claim Position")
    raise ValueError(remark.kind)


def labelled(topics):
    """Each essay's row, draft and labels. Four topics have their assignment in `persuade/`."""
    essays = pd.read_csv(DATA / "arguments/essays.csv.gz", dtype=str)
    elements = pd.read_csv(DATA / "arguments/elements.csv", dtype={"essay_id": str})
    rated = pd.read_csv(DATA / "persuade/essays.csv.gz")
    tasks = dict(zip(rated.full_text.str.strip(), rated.assignment, strict=True))
    found = essays.full_text.str.strip().map(tasks).fillna("")
    by_topic = found.groupby(essays.topic).agg(lambda own: own.mode()[0])
    by_essay = elements.groupby("essay_id")
    for essay in essays[essays.topic.isin(TUNING) == (topics == "tuning")].itertuples():
        prompt = Prompt(essay.topic, by_topic[essay.topic])
        yield essay, Draft(essay.full_text, prompt), Labels(by_essay.get_group(essay.essay_id))


def report(essays, readings):
    made, true, pages = Counter(), Counter(), Counter()
    for essay, draft, labels in essays:
        said = review(draft, readings[essay.essay_id])
        strengths, steps = chosen(said.all_strengths, said.all_steps, {})
        remarks = [remark for remark in (*strengths, *steps) if remark.kind in SURE]
        made.update(remark.kind for remark in remarks)
        true.update(remark.kind for remark in remarks if is_true(remark, labels))
        pages["essays"] += 1
        pages["with a remark on the argument"] += bool(remarks)
        pages["with a strength of the argument"] += any(r.kind in SURE for r in strengths)
        pages["with a step on the argument"] += any(r.kind in SURE for r in steps)
        pages["with any strength and any step"] += bool(strengths and steps)
    print("| Kind | Made | Precision |\n|---|---|---|")
    for kind in SURE:
        print(f"| `{kind}` | {made[kind]} | {true[kind] / max(made[kind], 1):.3f} |")
    print(f"| all | {made.total()} | {true.total() / made.total():.3f} |\n")
    for name, count in pages.items():
        print(f"{name}: {count} ({count / pages['essays']:.1%})")


def read(essays, folder, jobs):
    found = {}
    for name, topics in HELD_OUT.items():
        reader = Reader(stored_reader(folder / f"{name}.safetensors"))
        own = [essay for essay, _, _ in essays if essay.topic in topics]
        texts = [essay.full_text for essay in own]
        phrases = read_all(texts, reader.encoder(Encoder()), Workspace(jobs=jobs))
        found |= {e.essay_id: reader.read(p) for e, p in zip(own, phrases, strict=True)}
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("readers", type=Path)
    parser.add_argument("--topics", choices=["test", "tuning"], default="test")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    essays = list(labelled(args.topics))
    report(essays, read(essays, args.readers, args.jobs))
