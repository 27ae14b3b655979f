"""How often strays are found in a class, and how often an honest essay is taken for one.

    AESFEAT_DATA=FOLDER python benchmarks/strays.py [--classes 10] [--seed 0] [--marks]

Classes are drawn from each prompt of PERSUADE and ASAP. Each is judged as it is, with 20 of its
ratings, and again with two essays of another prompt, a blank answer, keyboard mashing and an essay
in Spanish. The last three are model-written. `--marks` shows instead how far one stray among 20
percentages moves the 20 other marks of a PERSUADE class.
"""

import argparse
import os
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from aesfeat import Corpus, Essay, Recipe, Scale, Workspace, read_corpus, train
from aesfeat.models.strays import rated_far_below, unlike_their_class

CLASS_SIZE, RATINGS = 35, 20
MADE = {
    "blank": "Sorry, I didn't do it",
    "mashing": "sdkfj weoiru xcmvn alskdj qpwoei zmxncb lkjhg poiuy mnbvc rtyui dfghj " * 3,
    "Spanish": "Creo que este tema es muy importante para todos nosotros, porque afecta a la vida "
    "de muchas personas. Algunos dicen que no hace falta cambiar nada, pero yo pienso que sí. "
    "Cuando hablé con mis padres, me dijeron que antes las cosas eran muy diferentes.",
}


def drawn(corpus: Corpus, count: int, random: np.random.Generator) -> Corpus:
    return corpus.take(random.choice(len(corpus), count, replace=False))


def tally(pupils: Corpus, elsewhere: Corpus) -> Counter[str]:
    (prompt,) = pupils.prompts
    by_text = unlike_their_class(pupils, pupils)
    rated = pupils.take(range(RATINGS)).where(lambda essay: essay.id not in by_text)
    counts = Counter(essays=len(pupils), text=len(by_text), rating=len(rated_far_below(rated)))
    added = [replace(essay, id=f"other {essay.id}", prompt=prompt) for essay in elsewhere]
    added += [Essay(kind, prompt, text) for kind, text in MADE.items()]
    found = unlike_their_class(pupils.with_essays(added), pupils + pupils.with_essays(added))
    return counts + Counter(name.split()[0] for name in found)


def marks(pupils: Corpus) -> np.ndarray:
    model = train(pupils, Recipe(), Workspace(jobs=1), folds=0)
    return np.array([s.score for s in model.score(pupils.where(lambda e: e.human is None))])


def show_marks(corpus: Corpus, classes: int, seed: int) -> None:
    """Ratings of 1 to 6 become 55 to 95. A prompt's classes are drawn from 60 of its essays."""
    prompts, outcomes = list(corpus.by_prompt().values()), defaultdict(list)
    pools = [p.take(np.random.default_rng(seed).permutation(len(p))[:60]) for p in prompts]
    for number, turn in product(range(len(pools)), range(classes)):
        *essays, late = drawn(pools[number], 2 * RATINGS + 1, np.random.default_rng(turn))
        rated = [replace(essay, human=47 + 8 * essay.human) for essay in essays[:RATINGS]]
        prompt = replace(corpus.prompts[late.prompt], scale=Scale(0, 100))
        unrated = [replace(essay, human=None) for essay in essays[RATINGS:]]
        pupils, other = (
            Corpus((*rated, *unrated), {prompt.id: prompt}),
            pools[number - 1].texts[turn],
        )
        strays = {
            "Another subject, rated 10": (other, 10),
            "Another subject, rated 80": (other, 80),
            "Blank, rated 0": (MADE["blank"], 0),
            "Ordinary, rated 0": (late.text, 0),
        }
        clean = marks(pupils)
        for kind, stray in strays.items():
            found = marks(pupils.with_essays([*pupils, Essay("stray", prompt.id, *stray)]))
            outcomes[kind].append((np.abs(found - clean).mean(), found.std(), clean.std()))
    print("| Stray | Mean change | Worst class | Spread | Spread without it |")
    print("|---|---|---|---|---|")
    for kind, rows in outcomes.items():
        change, spread, usual = np.array(rows).T
        figures = change.mean(), change.max(), spread.mean(), usual.mean()
        print(f"| {kind} |", *(f"{figure:.1f} |" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--classes", type=int, default=10, help="classes drawn from each prompt")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--marks", action="store_true")
    args = parser.parse_args()
    data, random = Path(os.environ["AESFEAT_DATA"]), np.random.default_rng(args.seed)
    persuade = read_corpus(data / "persuade/essays.csv.gz", scale="1:6")
    if args.marks:
        show_marks(persuade, args.classes, args.seed)
        return
    asap = read_corpus(data / "asap/training_set_rel3.tsv", prompts=data / "asap/prompts.csv")
    corpora = {"PERSUADE": persuade, "ASAP": asap}
    columns = ["essays", "text", "rating", "other", *MADE]
    print(f"Strays added to each prompt: {2 * args.classes} others, {args.classes} of each kind.")
    print(
        "| Prompt | Essays | Taken by text | By rating | Found: other |", *(f"{k} |" for k in MADE)
    )
    print("|---" * (len(columns) + 1) + "|")
    for title, corpus in corpora.items():
        for prompt, essays in corpus.by_prompt().items():
            others, counts = corpus.on_prompts(corpus.prompts.keys() - {prompt}), Counter[str]()
            for _ in range(args.classes):
                counts += tally(drawn(essays, CLASS_SIZE, random), drawn(others, 2, random))
            print(f"| {title} {prompt} |", *(f"{counts[c]} |" for c in columns), flush=True)


if __name__ == "__main__":
    main()
