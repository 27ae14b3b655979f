"""How often anything is set aside in real essays, and what the parts of a text do to a score.

    AESFEAT_DATA=FOLDER python benchmarks/parts.py [--show] [MODEL ...]

Without a MODEL, `svr` is trained on 120 of PERSUADE's "Driverless cars" essays, once with their own
prompt and once with the teacher's sheet as the prompt.
"""

import gzip
import json
import os
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

import aesfeat
from aesfeat import Corpus, Essay, Model, Prompt, Workspace
from aesfeat.models.set_aside import found_parts

DATA = Path(os.environ["AESFEAT_DATA"])
CASES = DATA / "field-2/scores"
DRESSED = ("with-sources.csv", "with-sheet.csv", "with-heading.csv", "teacher-tracked.zip")


def corpora() -> Iterator[tuple[str, Corpus]]:
    prompts = DATA / "asap/prompts.csv"
    yield "ASAP", aesfeat.read_corpus(DATA / "asap/training_set_rel3.tsv", prompts=prompts)
    yield "PERSUADE", aesfeat.read_corpus(DATA / "persuade/essays.csv.gz")
    for name, path in (
        ("Arguments", "arguments/essays.csv.gz"),
        ("ELLIPSE", "ellipse/train.csv.gz"),
    ):
        yield name, without_prompt(pd.read_csv(DATA / path).full_text.tolist())
    with gzip.open(DATA / "fce/train.jsonl.gz", "rt", encoding="utf-8") as lines:
        yield "FCE", without_prompt([json.loads(line)["text"] for line in lines])


def without_prompt(texts: list[str]) -> Corpus:
    essays = tuple(Essay(str(row), "all", text) for row, text in enumerate(texts))
    return Corpus(essays, {"all": Prompt("all")})


def trained() -> Iterator[tuple[str, Model]]:
    rows = pd.read_csv(DATA / "persuade/essays.csv.gz")
    rows = rows[rows.prompt_name == "Driverless cars"].sample(160, random_state=1)[:120]
    corpus = aesfeat.read_corpus(rows, scale="1:6")
    ((name, own),) = corpus.prompts.items()
    sheet = replace(own, text=(CASES / "sheet.txt").read_text(encoding="utf-8"))
    for title, prompt in (("Own prompt", own), ("The sheet as the prompt", sheet)):
        essays = replace(corpus, prompts={name: prompt})
        yield title, aesfeat.train(essays, workspace=Workspace(jobs=1), folds=0)


def print_counts(show: bool) -> None:
    for name, corpus in corpora():
        found = found_parts(corpus)
        kinds = Counter(kind for parts in found.values() for kind in {p.kind for p in parts})
        print(f"{name}: {len(found)} of {len(corpus):,} essays {dict(kinds)}")
        for essay in corpus.among(found if show else ()):
            print("   ", essay.id, [essay.text[p.start : p.stop] for p in found[essay.id]])


def print_gains(title: str, model: Model) -> None:
    plain = model.score(aesfeat.read_corpus(CASES / "plain.csv"))
    for name in DRESSED:
        scores = model.score(aesfeat.read_corpus(CASES / name))
        gains = [
            f"{own.raw_score - bare.raw_score:+.3f} {[flag.name for flag in own.flags]}"
            for own, bare in zip(scores, plain, strict=True)
        ]
        print(f"{title}, {name}: {', '.join(gains)}")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--show", action="store_true", help="print each part")
    args = parser.parse_args()
    print_counts(args.show)
    saved = [(folder, aesfeat.load_model(folder)) for folder in args.models]
    for title, model in saved or trained():
        print_gains(title, model)
