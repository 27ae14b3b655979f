"""Print feedback on real essays, to be read and labelled: 30 essays, and 300 spelling marks.

    python benchmarks/feedback_sample.py [PART]

A hash of its ID puts each essay in a part from 0 to 5. The rules were developed on all but part 4.
Essays that the argument reader learned from are left out.
"""

import os
import random
import sys
from pathlib import Path
from zlib import crc32

import pandas as pd

import aesfeat
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.remarks.feedback.draft import Draft
from aesfeat.remarks.feedback.words import word_annotations

DATA = Path(os.environ["AESFEAT_DATA"])
CORPORA = {
    "asap/training_set_rel3.tsv": {"prompts": DATA / "asap/prompts-full.csv"},
    "persuade/essays.csv.gz": {},
    "ellipse/ellipse.csv": {"target": "Overall"},
}


def feedback_on(corpus, model):
    """Ratings stand in for scores. A model, from any prompt, says which sentences earn nothing."""
    (trained,) = model.trained.values()
    (regressor,) = trained.regressors.values()
    found = model.plan.credit.credit(regressor.credit, corpus, trained.features)
    cut = {name: credited.discounted for name, credited in found.items()}
    scores = (
        aesfeat.Score(e.id, e.prompt, e.human, e.human, e.human, discounted=cut.get(e.id, ()))
        for e in corpus
    )
    return aesfeat.feedback(aesfeat.Results(corpus, tuple(scores)), model)


def _letters(text):
    return "".join(filter(str.isalpha, text))


def main(part):
    sample = aesfeat.read_corpus(ESSAYS, prompts=PROMPTS, only_prompts=["late_start"])
    recipe = aesfeat.Recipe(features=["surface"], settings={"credit": {"meaning": True}})
    model = aesfeat.train(sample, recipe, aesfeat.Workspace(jobs=1), folds=0)
    chance = random.Random(0)
    seen = set(pd.read_csv(DATA / "arguments/essays.csv.gz").full_text.map(_letters))
    for name, options in CORPORA.items():
        corpus = aesfeat.read_corpus(DATA / name, **options).rated()
        essays = [e for e in corpus if crc32(e.id.encode()) % 6 == part]
        essays = chance.sample([e for e in essays if _letters(e.text) not in seen], 100)
        essays.sort(key=lambda e, known=corpus.prompts: known[e.prompt].scale.to_unit(e.human))
        for one in feedback_on(corpus.with_essays(essays[::11]), model):
            (mark,) = one.scores.values()
            print(f"\n# {name} {one.id} {one.prompt.id} {mark.value} on {mark.scale}")
            print(one.text, one.comment, sep="\n", flush=True)
        drafts = (Draft(e.text, corpus.prompts[e.prompt]) for e in essays)
        marks = [(d.text, m) for d in drafts for m in word_annotations(d) if m.kind == "spelling"]
        print(f"\n# {name}: 100 of {len(marks)} spelling marks")
        for text, m in chance.sample(marks, 100):
            place = f"{text[: m.start][-18:]}[{text[m.start : m.end]}]{text[m.end :][:14]}"
            print(" ".join(place.split()), ">", m.fix)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 4)
