"""How often each rule's correction is an examiner's, and samples of its marks to read.

    python benchmarks/corrections.py fce [--half development|aside] [--unmatched RULE]
    python benchmarks/corrections.py persuade|asap|ellipse [--sample 40] [--seed 0] [--every 1]

A hash of the candidate's ID halves FCE. The rules were developed on `development` alone, and on
samples of the other corpora with seed 0.
"""

import argparse
import gzip
import json
import os
import random
import time
from collections import defaultdict
from pathlib import Path
from zlib import crc32

import aesfeat
from aesfeat.remarks.feedback.draft import Draft
from aesfeat.remarks.feedback.words import annotations_by_rule

DATA = Path(os.environ["AESFEAT_DATA"])
MISSPELT = ("S", "SA", "SX")
DENOMINATORS = ("All marks", "Examiner changed the place", "Just those words", "As a misspelling")
HALVES = ("development", "aside")
CORPORA = {
    "persuade": ("persuade/essays.csv.gz", {}),
    "asap": ("asap/training_set_rel3.tsv", {"prompts": DATA / "asap/prompts.csv"}),
    "ellipse": ("ellipse/train.csv.gz", {"target": "grammar"}),
}


def fce_answers(half):
    """Each answer's text, and its examiner's edits: start, end, replacement and kind."""
    with gzip.open(DATA / "fce/train.jsonl.gz", "rt", encoding="utf-8") as lines:
        for answer in map(json.loads, lines):
            if HALVES[crc32(answer["id"].encode()) % 2] == half:
                yield answer["text"], answer["edits"][0][1]


def overlapping(mark, edits):
    """An edit with no replacement only says that something is wrong."""
    return [e for e in edits if e[0] < mark.end and mark.start < e[1] and e[2] is not None]


def denominators(mark, edits):
    """The sets of marks that this one is in, from the widest to the narrowest."""
    own = overlapping(mark, edits)
    exact = [edit for edit in own if (edit[0], edit[1]) == (mark.start, mark.end)]
    belongs = (True, own, exact, any(edit[3] in MISSPELT for edit in exact))
    return [name for name, is_in in zip(DENOMINATORS, belongs, strict=True) if is_in]


def verdict(text, mark, edits):
    """`same`, `within` a longer rewriting, `other` or `uncorrected`, and the examiner's words."""
    own = overlapping(mark, edits)
    if not own:
        return "uncorrected", ""
    start, end = min(mark.start, own[0][0]), max(mark.end, own[-1][1])
    ours, theirs = text[start : mark.start] + mark.fix + text[mark.end : end], text[start:end]
    for first, last, replacement, _ in reversed(own):
        theirs = theirs[: first - start] + replacement + theirs[last - start :]

    def tidy(words):
        words = " ".join(words.replace("’", "'").split())
        return words if mark.kind == "capitals" else words.lower()

    if tidy(ours) == tidy(theirs):
        return "same", theirs
    return "within" if f" {tidy(mark.fix)} " in f" {tidy(theirs)} " else "other", theirs


def shown(text, mark):
    before, after = text[: mark.start][-45:], text[mark.end :][:30]
    return " ".join(f"{before}[{text[mark.start : mark.end]} > {mark.fix}]{after}".split())


def corrections(text, prompt):
    return [(rule, mark) for rule, mark in annotations_by_rule(Draft(text, prompt)) if mark.fix]


def share(same):
    return f"{sum(same)} of {len(same)} ({sum(same) / len(same):.1%})" if same else ""


def against_examiners(half, unmatched):
    counts, misspelt, found = defaultdict(lambda: defaultdict(list)), 0, 0
    for text, edits in fce_answers(half):
        mended = set()
        for rule, mark in corrections(text, aesfeat.Prompt("fce", "")):
            result, theirs = verdict(text, mark, edits)
            for name in denominators(mark, edits):
                counts[rule][name].append(result == "same")
            if result == "same":
                mended.add(mark.start)
            elif unmatched in (rule, "all"):
                print(f"{rule}: {shown(text, mark)} | {result} {theirs}")
        slips = [edit[0] for edit in edits if edit[3] in MISSPELT]
        misspelt, found = misspelt + len(slips), found + len(mended.intersection(slips))
    print("| Rule |", *(f"{name} |" for name in DENOMINATORS))
    for rule, own in sorted(counts.items()):
        print(f"| {rule} |", *(f"{share(own[name])} |" for name in DENOMINATORS))
    print(f"Of the examiners' {misspelt} spelling corrections, {found / misspelt:.1%} are made.")


def to_read(name, size, seed, every):
    path, options = CORPORA[name]
    corpus, places = aesfeat.read_corpus(DATA / path, **options), defaultdict(list)
    essays, began = corpus.essays[::every], time.process_time()
    for essay in essays:
        for rule, mark in corrections(essay.text, corpus.prompts[essay.prompt]):
            places[rule].append(shown(essay.text, mark))
    print(f"{len(essays)} essays in {time.process_time() - began:.1f} s")
    for rule, own in sorted(places.items()):
        chosen = random.Random(seed).sample(own, min(size, len(own)))
        print(f"\n# {rule}: {len(chosen)} of {len(own)}", *chosen, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", choices=["fce", *CORPORA])
    parser.add_argument("--half", choices=HALVES, default=HALVES[0])
    parser.add_argument("--unmatched", metavar="RULE", help="or `all`: print those marks")
    parser.add_argument("--sample", type=int, default=40, help="marks to print of each rule")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take every Nth essay")
    asked = parser.parse_args()
    if asked.corpus == "fce":
        against_examiners(asked.half, asked.unmatched)
    else:
        to_read(asked.corpus, asked.sample, asked.seed, asked.every)
