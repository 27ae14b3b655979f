"""Figures 5b and 6 of Jiang et al. (2023), on ASAP with the frozen encoder.

    AESFEAT_DATA=... python benchmarks/pann_figures.py [--picture docs/images/pann-quality.png]

5b: each prompt is held out, and its best essays are scored under their own wording and under
each other prompt's, on their own scale. A wording of another kind (open or source-dependent) also
moves the placement, so the drop under the same kind is given too.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from aesfeat import Corpus, Recipe, Workspace, read_corpus, train
from aesfeat.featurizers.encoder_vector import as_essays
from aesfeat.models.calibration import Adapt
from aesfeat.models.trained import Trained
from aesfeat.scorers.assignments import sets_a_reading
from aesfeat.scorers.pann.ensemble import restored
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.pann.readers import FrozenReader

BEST_ESSAYS, PLOTTED_ESSAYS, PLOTTED_HELD_OUT = 100, 100, "1"
CONCATENATIONS = 40
DROPS = ("any other", "same kind", "any other, no penalty", "same kind, no penalty")


def trained_without(corpus: Corpus, prompt: str, **settings: object) -> Trained:
    sources = corpus.where(lambda essay: essay.prompt != prompt)
    recipe = Recipe(model="pann", settings={"pann": settings})
    (trained,) = train(sources, recipe, Workspace(jobs=1), folds=0).trained.values()
    return trained


def drops_under_wrong_prompts(model: Trained, corpus: Corpus, name: str) -> np.ndarray:
    """In the ratings' standard deviations, in the order of `DROPS`."""
    part, own = corpus.by_prompt()[name], corpus.prompts[name]
    best = part.with_essays(sorted(part, key=lambda essay: -essay.human)[:BEST_ESSAYS])
    others = [prompt for prompt in corpus.prompts.values() if prompt.id != name]
    same_kind = [sets_a_reading(other) == sets_a_reading(own) for other in others]
    regressor, plan = model.regressor(name), model.plan
    states = regressor.weights, regressor.weights | {"mismatch": None}

    def mean_scores(wording: str) -> list[float]:
        examples = model.examples(replace(best, prompts={name: replace(own, text=wording)}))
        given = Adapt(), np.full(len(best), np.nan)
        raws = [plan.scorer.predict(state, examples) for state in states]
        placed = [plan.calibrator.place(regressor.calibration, examples, r, *given) for r in raws]
        return [own.known_scale.snap(scores.calibrated).mean() for scores in placed]

    drops = np.subtract(mean_scores(own.text), [mean_scores(other.text) for other in others])
    return np.array([drops.mean(0), drops[same_kind].mean(0)]).T.ravel() / part.human.std()


def plot_quality(models: dict[str, Trained], corpus: Corpus, path: Path) -> None:
    from matplotlib.figure import Figure
    from sklearn.manifold import TSNE

    parts = [part.essays[:PLOTTED_ESSAYS] for part in corpus.by_prompt().values()]
    shown = corpus.with_essays(essay for part in parts for essay in part)
    prompt = np.array([essay.prompt for essay in shown])
    unit = np.array([shown.prompts[e.prompt].known_scale.to_unit(e.human) for e in shown])
    figure = Figure(figsize=(10, 6), layout="constrained")
    for row, (title, model) in zip(figure.subplots(2, 3), models.items(), strict=True):
        state = model.regressor(PLOTTED_HELD_OUT).weights
        network, read = restored(state, Feed(model.examples(shown), state["layout"]))
        vectors = network.quality(read)[0].detach().numpy()
        norms = np.linalg.norm(vectors, axis=1)
        x, y = TSNE(random_state=0, max_iter=500).fit_transform(vectors).T
        figure.colorbar(row[0].scatter(x, y, c=unit, s=6), label="rating, 0 to 1")
        for name in shown.prompts:
            label = f"{name} (unseen)" if name == PLOTTED_HELD_OUT else name
            row[1].scatter(x[prompt == name], y[prompt == name], s=6, label=label)
            row[2].scatter(unit[prompt == name], norms[prompt == name], s=6)
        row[0].set(title=f"{title}: t-SNE by rating", xticks=[], yticks=[])
        row[1].set(title="t-SNE by prompt", xticks=[], yticks=[])
        row[2].set(title="Norm by rating", xlabel="rating, 0 to 1", ylabel="norm")
        directions = vectors / norms[:, None]
        cosines, same = directions @ directions.T, prompt[:, None] == prompt
        print(
            f"{title}: norm and rating correlate at {np.corrcoef(norms, unit)[0, 1]:.2f}; mean "
            f"cosine {cosines[same].mean():.2f} within prompts, {cosines[~same].mean():.2f} between"
        )
    figure.legend(*row[1].get_legend_handles_labels(), loc="outside lower center", ncols=8)
    figure.savefig(path, dpi=70)


def concatenation_cosines(model: Trained, corpus: Corpus) -> np.ndarray:
    """Between joined essays' centred vectors and the weighted means that stand in for them."""
    drawn = np.random.default_rng(0).permutation(len(corpus))[: 2 * CONCATENATIONS]
    texts, pairs = [corpus.essays[row].text for row in drawn], np.arange(len(drawn)).reshape(-1, 2)
    joined = [f"{texts[first]}\n{texts[second]}" for first, second in pairs]
    parts, true = (model.features.block("bert", as_essays(t)).values for t in (texts, joined))
    reader = FrozenReader(torch.tensor(parts - parts.mean(0)), np.array([*map(len, texts)]))
    return torch.cosine_similarity(reader(pairs), torch.tensor(true - parts.mean(0))).numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path, default=Path("pann-quality.png"))
    picture = parser.parse_args().picture
    asap = Path(os.environ["AESFEAT_DATA"], "asap")
    corpus = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv")
    print("Drop under a wrong prompt, in standard deviations of the ratings")
    print("prompt", *DROPS, sep=" | ")
    drops = []
    for name in corpus.prompts:
        model = trained_without(corpus, name)
        drops.append(drops_under_wrong_prompts(model, corpus, name))
        print(f"{name:6}", *(f"{drop:6.2f}" for drop in drops[-1]), flush=True)
        if name == PLOTTED_HELD_OUT:
            aligned = trained_without(corpus, name, nia=True, asa=True)
            models = {"Direct training": model, "With CNAA": aligned}
    print("mean  ", *(f"{drop:6.2f}" for drop in np.mean(drops, axis=0)))
    plot_quality(models, corpus, picture)
    cosines = concatenation_cosines(model, corpus)
    print(f"Concatenations' stand-ins: mean cosine {cosines.mean():.2f}, least {cosines.min():.2f}")


if __name__ == "__main__":
    main()
