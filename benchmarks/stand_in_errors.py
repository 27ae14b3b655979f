"""Try `thesis-errors` on real essays, with stand-ins for the labels that no public corpus has.

    AESFEAT_DATA=FOLDER python benchmarks/stand_in_errors.py [--only-prompts 3,4,5,6]

The stand-ins are an ASAP++ Content or Language score below the middle of the scale, a rule fixed
beforehand. They are not thesis errors, and the raters who gave them also rated the target, Prompt
Adherence. So these figures show that the machinery works, and belong in no headline.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from aesfeat import Corpus, Essay, Recipe, Workspace, evaluate, metrics, read_corpus
from aesfeat.featurizers.builtin.thesis_errors import INPUTS

STAND_INS = {"low_content": "Content", "low_language": "Language"}
FIGURES = ("qwk", "s1", "s2", "s3", "pc")


def with_stand_ins(corpus: Corpus) -> Corpus:
    def labelled(essay: Essay) -> Essay:
        middle = float(corpus.prompts[essay.prompt].known_scale.from_unit(0.5))
        low = {name: float(essay.labels[trait] < middle) for name, trait in STAND_INS.items()}
        return replace(essay, labels=low)

    return corpus.with_essays(map(labelled, corpus.rated()))


def recipes() -> dict[str, Recipe]:
    found = {"types 1-6": Recipe(features=INPUTS, preset="paper")}
    for train_on in ("labels", "out-of-fold"):
        settings = {"thesis-errors": {"labels": list(STAND_INS), "train_on": train_on}}
        found[f"+ stand-ins, {train_on}"] = Recipe(preset="paper", settings=settings)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only-prompts", default="3,4,5,6")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if not os.environ.get("AESFEAT_DATA"):
        parser.error("set AESFEAT_DATA to the folder that holds asap/")
    asap = Path(os.environ["AESFEAT_DATA"], "asap")
    corpus = read_corpus(
        asap / "training_set_rel3.tsv",
        prompts=asap / "prompts.csv",
        labels=asap / "traits",
        target="Prompt Adherence",
        only_prompts=options.only_prompts.split(","),
    )
    corpus, workspace = with_stand_ins(corpus), Workspace(jobs=options.jobs)
    print("Paper preset, standard folds, mean over prompts (95% interval of QWK)")
    print(f"{'':26}" + "".join(f"{name.upper():>7}" for name in FIGURES))
    for name, recipe in recipes().items():
        results = evaluate(corpus, recipe, folds=asap / "folds.csv", workspace=workspace)
        mean = metrics(results)["mean"]
        low, high = mean["intervals"]["qwk"]
        row = "".join(f"{mean[figure]:7.3f}" for figure in FIGURES)
        print(f"{name:26}{row}  ({low:.3f} to {high:.3f})", flush=True)


if __name__ == "__main__":
    main()
