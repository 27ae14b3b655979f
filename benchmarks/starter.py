"""The starter on prompts that it has not seen.

    AESFEAT_DATA=DIR python benchmarks/starter.py READERS classes [curve groups reading ...]

READERS is as for starter_fit.py. A PERSUADE prompt is tested with a starter that was fitted without
it, on essays that chose no setting. ASAP and FCE are tested with the shipped one. `classes`,
`curve` and `groups` take essays as they were written. `reading`, `mending` and `tricks` go
through the whole of `aesfeat score`.
"""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import starter_data as data_sets
import tricks
from starter_classes import Pool, figures, in_classes, shorter_and_better
from starter_copies import mended
from starter_fit import Regressions, Sources, command_line

import aesfeat
from aesfeat import Model, Recipe
from aesfeat.featurizers.features import fit_features
from aesfeat.models.recipe import Plan
from aesfeat.scorers.starter import Starter
from aesfeat.stats.agreement import qwk
from aesfeat.stats.spread import correlation, standardised
from aesfeat.support.context import in_context, quietly

CLASSES, COUNTS = 20, (0, 5, 8, 12, 20, 40, 80)
CHART = Path(__file__).parents[1] / "docs/images/starter.png"
ESSAYS_READ, ESSAYS_MENDED, ESSAYS_TRICKED = 90, 50, 12
"""Of each prompt. Padding is judged in each, and altered copies are encoded anew."""


class Bench:
    def __init__(self, args):
        self.data, self.readers, self.workspace = args.data, args.readers, args.workspace

    @cached_property
    def sources(self):
        return Sources.read(self.data, self.readers, self.workspace)

    @cached_property
    def weights(self):
        """By the PERSUADE prompt that they have not seen."""
        return {
            p: Regressions.of(self.sources.without({p})).weights() for p in self.sources.holistic
        }

    @cached_property
    def pools(self):
        final = np.arange(data_sets.FINAL.start, data_sets.FINAL.stop)
        holistic, shipped = self.sources.holistic, Starter().shipped()["weights"]
        found = {"PERSUADE": [Pool.of(self.weights[p], holistic[p].take(final)) for p in holistic]}
        for name, corpus in (("ASAP", data_sets.asap), ("FCE", data_sets.fce)):
            measured = data_sets.measured(corpus(self.data), self.readers, self.workspace)
            found[name] = [Pool.of(shipped, own) for own in measured.values()]
        return found

    def model_without(self, prompt):
        model = aesfeat.load_model("starter", workspace=self.workspace)
        if prompt not in self.weights:
            return model
        ((target, own),), reader = model.trained.items(), data_sets.reader_for(prompt, self.readers)
        general = own.regressors[None]
        general = replace(general, weights=general.weights | {"shipped": self.weights[prompt]})
        features = data_sets.starter_reading_with(reader, self.workspace)[1]
        return Model({target: replace(own, features=features, regressors={None: general})})

    def taught(self, essays):
        """The model that the ratings of this class's eight picks give."""
        model = self.model_without(*essays.prompts)
        picks = {e.id for e in aesfeat.choose_anchors(essays.without_ratings(), 8, model=model)}
        return aesfeat.score(essays, model, anchors=picks).model

    def classes(self):
        for name, pools in self.pools.items():
            show(f"{name}, no ratings", [{"r": correlation(p.levels(), p.human)} for p in pools])
            words = (np.array([len(t.split()) for t in p.examples.corpus.texts]) for p in pools)
            right = np.concatenate(list(map(shorter_and_better, pools, words)))
            print(f"  shorter and better: {right.mean():.1%} of {len(right):,} pairs")
            show("  30, 8 ratings", [in_classes(pool, 30, 8, 5 * CLASSES) for pool in pools])
            show("  120, 20 ratings", [in_classes(pool, 120, 20, CLASSES) for pool in pools])
        pools = self.pools["PERSUADE"]
        show("In percent", [in_classes(pool.in_percent(), 30, 8, 2 * CLASSES) for pool in pools])
        for change, how in (
            (np.random.default_rng(0).permutation, "random"),
            (lambda x: 7 - x, "reversed"),
        ):
            odd = (replace(pool, human=change(pool.human)) for pool in pools)
            show(f"With {how} ratings", [in_classes(pool, 30, 8, CLASSES) for pool in odd])
        for count in (3, 5):
            alone = [in_classes(pool, 30, count, 2 * CLASSES) for pool in pools]
            show(f"{count} ratings", alone)
            show("  and 8 on another prompt", [carried(p, pools, count) for p in pools])

    def curve(self):
        """Classes of 120, whose other essays are scored. `svr` needs ten ratings."""
        curves = {}
        for name, pools in self.pools.items():
            pools = list(map(self.with_svrs_features, pools))
            for count in COUNTS:
                drawn = [(pool, list(pool.classes(120, count, CLASSES))) for pool in pools]
                for way in (Pool.with_starter, Pool.with_svr)[: 1 + (count >= 10)]:
                    marked = (np.vstack([way(p, *own) for own in each]) for p, each in drawn)
                    found = np.mean([qwk(own[:, 0], own[:, 1]) for own in marked])
                    curves.setdefault(name, {}).setdefault(way, {})[count] = found
                    print(f"{name}, {count} ratings, {way.__name__}: {found:.3f}", flush=True)
        draw(curves)

    def with_svrs_features(self, pool):
        """Its defaults, with the neurons that the starter has and without `relevance`."""
        corpus, names = pool.examples.corpus, ["extent", "surface", "char-ngrams"]
        features = Plan.of(Recipe(features=names), corpus).unfitted_features(self.workspace)
        features = fit_features(features, corpus)
        blocks = features.blocks(corpus) | {"neurons": pool.examples.blocks["argument-neurons"]}
        weighed = Plan.of(Recipe(features=list(blocks)), corpus).selection
        features = replace(features, selection=weighed)
        return replace(pool, examples=aesfeat.Examples(corpus, blocks, features))

    def groups(self):
        """Each half of ELLIPSE's prompts with a starter that was fitted on the other."""
        rated = aesfeat.read_corpus(self.data / "ellipse/ellipse.csv")
        prompts, levels = list(self.sources.learners), {}
        for half in (prompts[::2], prompts[1::2]):
            weights = Regressions.of(self.sources.without(half)).weights()
            for examples in map(self.sources.learners.get, half):
                for trait in ("overall", "language"):
                    own = Pool.of(weights, examples).levels(trait=trait)
                    levels.setdefault(trait, {}).update(zip(examples.corpus.ids, own, strict=True))
        for trait, own in levels.items():
            scores = np.array([own[name] for name in rated.ids])
            gaps = standardised(scores) - standardised(rated.human)
            print(f"From {trait}: r {correlation(scores, rated.human):.3f}")
            for column in rated.essays[0].groups:
                values = np.array([essay.groups[column] for essay in rated])
                large = (v for v in np.unique(values) if np.sum(values == v) >= 100)
                print(
                    f"  DSM by {column}:", *(f"{v} {gaps[values == v].mean():+.3f};" for v in large)
                )

    def final_essays(self, count):
        return [pool.examples.corpus.take(range(count)) for pool in self.pools["PERSUADE"]]

    def reading(self):
        rows = []
        for essays in self.final_essays(ESSAYS_READ):
            read, marks = [], []
            for seed in range(CLASSES):
                drawn = essays.take(np.random.default_rng(seed).permutation(len(essays))[:30])
                model = self.model_without(*drawn.prompts)
                picks = aesfeat.choose_anchors(drawn.without_ratings(), 8, model=model)
                ids = {essay.id for essay in picks}
                given = drawn.with_essays(
                    e if e.id in ids else replace(e, human=None) for e in drawn
                )
                final = aesfeat.score(given, model).final
                read.append(sum(bool(own.by_person or own.held) for own in final.values()))
                marks += [(e.human, final[e.id].value) for e in drawn if e.id not in ids]
            rows.append(
                {"read": np.mean(read), "median": np.median(read), "QWK": qwk(*np.array(marks).T)}
            )
        show("Of 30 essays", rows)

    def mending(self):
        changes = []
        for essays in self.final_essays(ESSAYS_READ):
            faulty = essays.take(range(30, len(essays))).where(lambda e: mended(e.text) != e.text)
            faulty = faulty.with_essays(faulty.essays[:ESSAYS_MENDED]).without_ratings()
            better = faulty.with_essays(replace(e, text=mended(e.text)) for e in faulty)
            model = self.taught(essays.take(range(30)))
            for old, new in zip(model.score(faulty), model.score(better), strict=True):
                gain = (new.calibrated - old.calibrated) / essays.human.std()
                changes.append((new.score < old.score, gain < -1 / 16, gain))
        lowered, far, gain = np.mean(changes, axis=0)
        print(
            f"Of {len(changes)} mended essays, {lowered:.1%} get a lower mark, and {far:.1%} lose"
        )
        print(f"half a point where a standard deviation is 8. The mean gain is {gain:+.2f}.")

    def tricks(self):
        """Against the model of a class of 30 with eight ratings."""
        columns, assignments = [], list(tricks.read_assignments(self.data))
        for each in assignments:
            rows = data_sets.FINAL if each.name == "PERSUADE" else slice(300)
            essays = data_sets.of_each_prompt(each.essays, rows)
            rated = essays.where(lambda essay, held=each.held_out: essay.id not in held)
            model = self.taught(rated.take(range(30)))
            columns.append(tricks.play(model, replace(each, essays=essays), ESSAYS_TRICKED))
        tricks.show("starter", assignments, columns)


def carried(pool, pools, count):
    others = [other for other in pools if other is not pool]
    earlier = [o.lesson(*own) for o in others for own in o.classes(31, 8, CLASSES)]
    drawn = zip(
        pool.classes(30, count, 2 * CLASSES),
        np.random.default_rng(0).permutation(earlier),
        strict=False,
    )
    return figures([pool.with_starter(*own, [past]) for own, past in drawn])


def show(label, prompts):
    """The mean over prompts, and then each prompt's first figure."""
    means = (f"{name} {np.mean([own[name] for own in prompts]):.3f}" for name in prompts[0])
    each = " ".join(f"{next(iter(own.values())):.2f}" for own in prompts)
    print(f"{label}: {', '.join(means)} ({each})", flush=True)


def draw(curves):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.1), layout="constrained")
    looks = {
        Pool.with_starter: ("starter", "#1b6ca8", "o-"),
        Pool.with_svr: ("svr", "#c2571a", "s--"),
    }
    for axes, (name, ways) in zip(figure.subplots(1, 3, sharey=True), curves.items(), strict=True):
        for way, points in ways.items():
            label, colour, line = looks[way]
            axes.plot(list(points), list(points.values()), line, color=colour, label=label, ms=4)
        axes.set(title=name, xlabel="Essays rated, of 120", xticks=(0, 8, 20, 40, 80))
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("QWK on the other essays")
    figure.axes[0].legend(loc="lower right", frameon=False)
    figure.savefig(CHART, dpi=110)


@in_context()
def main():
    args = command_line(__doc__, "classes", "curve", "groups", "reading", "mending", "tricks")
    bench = Bench(args)
    with quietly():
        for task in args.tasks:
            getattr(bench, task)()


if __name__ == "__main__":
    main()
