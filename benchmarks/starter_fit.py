"""Rebuild the weights that ship with the starter.

    AESFEAT_DATA=DIR python benchmarks/starter_fit.py READERS

It learns from PERSUADE, its argument labels and ELLIPSE alone. READERS is the folder of
`argument_reader.py fit`, which is run first if it is missing: each essay is read by a reader that
has not seen its topic, as a user's essays will be.
"""

import argparse
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import argument_reader
import numpy as np
import starter_data as data_sets
from scipy.linalg import solve
from starter_copies import copies, mended

from aesfeat import Corpus, Essay, Examples, Workspace
from aesfeat.corpora.corpus import LONE_PROMPT
from aesfeat.models.flags import limits
from aesfeat.models.flags.measures import FlagMeasures
from aesfeat.scorers.starter import SHIPPED, columns_key, joined, standard
from aesfeat.scorers.starter.prior import GENERAL, OVERALL, TRAITS
from aesfeat.support.context import in_context
from aesfeat.support.state import to_bytes
from aesfeat.text.argument.reader import weights_of

SHARES = {"argument": 0.3, "argument-neurons": 1.0, "extent": 0.1, "surface": 0.2}
"""Each block's weight in a regression."""
HOLISTIC_PENALTY, LANGUAGE_PENALTY = 3.0, 1.5
MIXES = {
    OVERALL: {"holistic": 1, "structure": 1, "language": 0.3, "strength": 0.15, "length": -0.2},
    "argument": {"holistic": 0.5, "structure": 1, "strength": 1},
    GENERAL: {"wording": 1, "length": 0.5, "language": 0.3},
    "language": {"language": 1, "holistic": 0.1},
    "length": {"length": 1},
    **{own: {own: 1, "holistic": 0.35} for own in data_sets.LANGUAGE},
}
"""Each trait as a sum of regressions and columns, all with a spread of 1 in a class."""
MENDING_GAIN, PADDING_LOSS = 0.1, 0.05
"""The least that each alteration should do, in standard deviations."""
COPY_WEIGHTS, OTHER_COPY_WEIGHT = {"mended": 100.0, "wordy": 3.0, "with_a_note": 3.0}, 1.5
"""In essays. The others are also met by credit, which cuts much of such padding."""
COPY_PENALTY = 1.0
USUAL_ESSAYS = 75
"""Of each source, those that show credit and the flags what is usual."""


@dataclass(frozen=True)
class Sources:
    """Measured essays. Those that are rated are listed by prompt."""

    holistic: dict[str, Examples]
    learners: dict[str, Examples]
    originals: dict[str, Examples]
    copies: dict[str, Examples]
    """In the order of `originals`. An ID begins with the alteration's name."""

    @classmethod
    def read(cls, data, readers, workspace):
        argued, learners = data_sets.arguments(data), data_sets.ellipse(data)
        peers = argued + learners
        altered = list(copies(data_sets.to_alter(argued, learners), peers))
        altered += [("mended", e, mended(e.text)) for e in data_sets.to_mend(learners)]
        pairs = {f"{kind} {essay.id}": (essay, text) for kind, essay, text in altered}
        before = peers.with_essays(Essay(n, e.prompt, e.text) for n, (e, _) in pairs.items())
        after = peers.with_essays(Essay(n, e.prompt, text) for n, (e, text) in pairs.items())
        named = learners.where(lambda essay: essay.prompt != LONE_PROMPT)
        corpora = data_sets.holistic(data, argued), named, before, after
        return cls(*(data_sets.measured(corpus, readers, workspace) for corpus in corpora))

    def without(self, prompts):
        rated = self.holistic, self.learners
        kept = ({name: own for name, own in part.items() if name not in prompts} for part in rated)
        return Sources(*kept, self.originals, self.copies)


@dataclass(frozen=True)
class Regressions:
    scaling: dict
    shares: np.ndarray
    parts: dict[str, np.ndarray]
    """Weights for the standardised columns."""
    classes: np.ndarray
    """PERSUADE's rows, less their prompt's mean."""
    changes: np.ndarray
    is_mended: np.ndarray
    remedy: np.ndarray
    """From what the altered copies lack, the change of weights that least moves other essays."""

    @classmethod
    def of(cls, sources):
        blocks = next(iter(sources.holistic.values())).blocks
        names = [(name, column) for name in sorted(blocks) for column in blocks[name].columns]
        block, column = np.array(names).T
        shares = np.array([SHARES[name] / len(blocks[name].columns) for name in block], np.float32)
        every = np.vstack([joined(own.blocks) for own in sources.holistic.values()])
        unit = every.std(axis=0).clip(min=1e-3)
        scaling = {"centre": every.mean(axis=0), "unit": unit, "columns": columns_key(blocks)}

        def rows(part):
            return [standard(scaling, own.blocks) for own in part.values()]

        classes, learners = _centred(rows(sources.holistic)), _centred(rows(sources.learners))
        holistic = _centred([own.corpus.human for own in sources.holistic.values()])
        labels = [
            np.array([[*map(e.labels.get, data_sets.LANGUAGE), e.human] for e in own.corpus])
            for own in sources.learners.values()
        ]
        length = (block == "extent") & (column == "root_letters")
        chosen = {
            "holistic": shares,
            "wording": shares * (block != "argument"),
            "structure": shares * (block == "argument") / SHARES["argument"] + 0.1 * length,
        }
        parts = {n: _ridge(classes, own, holistic, HOLISTIC_PENALTY) for n, own in chosen.items()}
        language = _ridge(learners, chosen["wording"], _centred(labels), LANGUAGE_PENALTY)
        parts |= dict(zip((*data_sets.LANGUAGE, "language"), language.T, strict=True))
        parts |= {"length": 1.0 * length, "strength": 1.0 * (column == "strength")}
        changes = np.vstack(rows(sources.copies)) - np.vstack(rows(sources.originals))
        kinds = [name.split()[0] for own in sources.copies.values() for name in own.corpus.ids]
        roots = np.sqrt([COPY_WEIGHTS.get(kind, OTHER_COPY_WEIGHT) for kind in kinds], dtype="f4")
        both = np.vstack([classes, learners, roots[:, None] * changes])
        wanted = roots * np.eye(len(both), len(changes), len(changes) - len(both), "f4")
        remedy = _ridge(both, shares, wanted, COPY_PENALTY)
        return cls(scaling, shares, parts, classes, changes, np.array(kinds) == "mended", remedy)

    def head(self, mix):
        """Copies that already do as they should are left as they are."""
        head = self._unit(sum(weight * self._unit(self.parts[n]) for n, weight in mix.items()))
        gains = self.changes @ head
        wanted = np.where(
            self.is_mended, gains.clip(min=MENDING_GAIN), gains.clip(max=-PADDING_LOSS)
        )
        return self._unit(head + self.remedy @ (wanted - gains))

    def weights(self):
        heads = np.array([self.head(MIXES[trait]) for trait in TRAITS])
        prior = {"heads": heads, "shares": self.shares / self.shares.sum()}
        return {"scaling": self.scaling, "prior": prior}

    def _unit(self, weights):
        weights = weights.astype(np.float32)
        return weights / (self.classes @ weights).std()


def _centred(parts):
    """A prompt's level and topic are taken out, so that only what crosses prompts is learned."""
    return np.concatenate([own - own.mean(axis=0) for own in parts]).astype(np.float32)


def _ridge(rows, shares, targets, penalty):
    roots = np.sqrt(shares, dtype=np.float32)
    scaled = rows[:, roots > 0] * roots[roots > 0]
    gram = scaled @ scaled.T
    gram[np.diag_indices_from(gram)] += penalty
    pulls = solve(gram, targets, assume_a="pos", overwrite_a=True, check_finite=False)
    return ((rows.T @ pulls).T * shares).T


def shipped_state(sources, workspace):
    """All that `Starter.shipped` gives."""
    plan, features = data_sets.starter_reading_with(data_sets.SHIPPED, workspace)
    school = [own.corpus.take(range(USUAL_ESSAYS)) for own in sources.holistic.values()]
    named = [own.corpus for own in sources.learners.values()]
    # ELLIPSE gives a prompt's title, and not its wording.
    told = sum(school, Corpus((), {}))
    usual = sum((own.take(range(USUAL_ESSAYS // len(named) + 1)) for own in named), told)
    every = sum((own.corpus for own in sources.holistic.values()), sum(named, Corpus((), {})))
    screen = limits.fit_limits(FlagMeasures.of(every, features), across_prompts=True)
    screen |= limits.fit_new_topic(told, features) | {"usual_words": []}
    state = {
        "weights": Regressions.of(sources).weights(),
        "credit": plan.credit.fit(usual, features),
        "screen": screen,
        "encoder": plan.encoder,
        "encoder_weights": weights_of(features.encoder),
    }
    return state | {"key": hashlib.sha256(to_bytes(state["weights"])).hexdigest()[:12]}


def command_line(description, *tasks):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("readers", type=Path, help="a folder for the held-out argument readers")
    if tasks:
        parser.add_argument("tasks", nargs="+", choices=tasks)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    if not os.environ.get("AESFEAT_DATA"):
        parser.error("set AESFEAT_DATA to the folder that holds persuade/, arguments/ and ellipse/")
    args.data, args.workspace = Path(os.environ["AESFEAT_DATA"]), Workspace(jobs=args.jobs)
    if not all((args.readers / f"{n}.safetensors").exists() for n in argument_reader.HELD_OUT):
        argument_reader.fit(args.data, args.readers, args.workspace)
    return args


@in_context()
def main():
    args = command_line(__doc__)
    sources = Sources.read(args.data, args.readers, args.workspace)
    SHIPPED.write_bytes(to_bytes(shipped_state(sources, args.workspace)))
    print(f"Wrote {SHIPPED}")


if __name__ == "__main__":
    main()
