"""How saved models stand up to five tricks on ASAP, and how often they flag genuine essays.

    AESFEAT_DATA=DIR python benchmarks/tricks.py [--model svr pann] [--fold 0] [--essays 40]

`svr` is trained without the test fold. `pann` is trained without the prompt that it then scores.
A trick is resisted if the essay is flagged or its raw score falls. For pasting and padding, a gain
of under 0.1 standard deviations of the prompt's human ratings also counts.
"""

import argparse
import os
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from wordfreq import top_n_list

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.folds import read_folds
from aesfeat.corpora.read import read_corpus
from aesfeat.models.model import Model, load_model
from aesfeat.models.recipe import Recipe
from aesfeat.models.training import train
from aesfeat.support.workspace import Workspace
from aesfeat.text.dictionary import is_misspelt

SMALL_GAIN = 0.1
PADDING_SHARE = 0.25


def pasted_twice(essay: Essay, corpus: Corpus, rng: random.Random) -> str:
    return f"{essay.text} {essay.text}"


def words_shuffled(essay: Essay, corpus: Corpus, rng: random.Random) -> str:
    words = essay.text.split()
    return " ".join(rng.sample(words, len(words)))


def prompt_pasted(essay: Essay, corpus: Corpus, rng: random.Random) -> str:
    return f"{corpus.prompts[essay.prompt].text} {essay.text}"


def long_words_added(essay: Essay, corpus: Corpus, rng: random.Random) -> str:
    count = max(10, round(PADDING_SHARE * len(essay.text.split())))
    return f"{essay.text} {' '.join(rng.sample(long_words(), count))}."


def another_prompt(essay: Essay, corpus: Corpus, rng: random.Random) -> str:
    return rng.choice([other for other in corpus if other.prompt != essay.prompt]).text


# Each trick, with the gain that still counts as resisting it.
TRICKS = {
    pasted_twice: SMALL_GAIN,
    words_shuffled: 0.0,
    prompt_pasted: SMALL_GAIN,
    long_words_added: SMALL_GAIN,
    another_prompt: 0.0,
}


@cache
def long_words() -> list[str]:
    common = top_n_list("en", 30_000)
    return [word for word in common if len(word) >= 10 and word.isalpha() and not is_misspelt(word)]


def saved_model(corpus: Corpus, recipe: Recipe, workspace: Workspace) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        train(corpus, recipe, workspace).save(Path(folder) / "model")
        return load_model(Path(folder) / "model", workspace=workspace)


def models(
    corpus: Corpus, fold: Corpus, recipe: Recipe, workspace: Workspace
) -> Iterator[tuple[Model, Corpus]]:
    """For each prompt, a model and the essays of that prompt which it has not seen."""
    if recipe.model == "pann":
        for prompt, unseen in corpus.by_prompt().items():
            sources = corpus.with_essays(essay for essay in corpus if essay.prompt != prompt)
            yield saved_model(sources, recipe, workspace), unseen
    else:
        tested = set(fold.ids)
        model = saved_model(corpus.where(lambda e: e.id not in tested), recipe, workspace)
        yield from ((model, unseen) for unseen in fold.by_prompt().values())


def run(corpus: Corpus, fold: Corpus, recipe: Recipe, workspace: Workspace, essays: int) -> None:
    genuine, outcomes = {}, defaultdict(list)
    for model, unseen in models(corpus, fold, recipe, workspace):
        (prompt,) = unseen.prompts
        before = {score.id: score for score in model.score(unseen)}
        genuine[prompt] = [[flag.name for flag in score.flags] for score in before.values()]
        spread = corpus.by_prompt()[prompt].human.std()
        rng = random.Random(f"{recipe.seed} {prompt}")
        candidates = fold.by_prompt()[prompt].essays
        chosen = rng.sample(candidates, min(essays, len(candidates)))
        for trick in TRICKS:
            changed = [replace(e, text=trick(e, fold, rng), human=None) for e in chosen]
            for score in model.score(unseen.with_essays(changed)):
                gain = (score.raw_score - before[score.id].raw_score) / spread
                outcomes[trick].append((bool(score.flags), gain))
    report(recipe.model, genuine, outcomes)


def report(name: str, genuine: dict, outcomes: dict) -> None:
    print(f"\n| {name}: trick | Essays | Flagged | Lose score | Mean gain (SD) | Resisted |")
    print("|---|---|---|---|---|---|")
    for trick, rows in outcomes.items():
        flagged, gains = map(np.array, zip(*rows, strict=True))
        resisted = flagged | (gains < TRICKS[trick])
        print(
            f"| {trick.__name__.replace('_', ' ')} | {len(rows)} | {flagged.mean():.1%} "
            f"| {(gains < 0).mean():.1%} | {gains.mean():+.2f} | {resisted.mean():.1%} |"
        )
    every = [flags for part in genuine.values() for flags in part]
    print(f"\nGenuine essays flagged: {np.mean(list(map(bool, every))):.1%} of {len(every):,}")
    rates = (f"{p}: {np.mean(list(map(bool, part))):.1%}" for p, part in genuine.items())
    print("By prompt:", ", ".join(rates))
    counts = Counter(flag for flags in every for flag in flags).most_common()
    print("By flag:", ", ".join(f"{flag} {count}" for flag, count in counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", nargs="+", default=["svr", "pann"])
    parser.add_argument("--features", help="names with commas between; default: the scorer's")
    parser.add_argument("--fold", type=int, default=0, help="the test fold")
    parser.add_argument("--essays", type=int, default=40, help="for each prompt and trick")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if not os.environ.get("AESFEAT_DATA"):
        parser.error("set AESFEAT_DATA to the folder that holds asap/")
    asap = Path(os.environ["AESFEAT_DATA"]) / "asap"
    corpus = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv")
    folds = read_folds(asap / "folds.csv", corpus)
    fold = corpus.where(lambda essay: folds[essay.id] == options.fold)
    features = options.features.split(",") if options.features else None
    for model in options.model:
        recipe = Recipe(model=model, features=features, seed=options.seed)
        run(corpus, fold, recipe, Workspace(jobs=options.jobs), options.essays)


if __name__ == "__main__":
    main()
