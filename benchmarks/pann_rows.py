"""Table 3 of Jiang et al. (2023) on ASAP, and what its two benchmarks share."""

from collections import defaultdict

import numpy as np
import torch

from aesfeat.scorers.pann.readers import alone
from aesfeat.scorers.pann.trainer import ALIGN, Trainer, mean_qwk, within_tokens
from aesfeat.stats.agreement import Moments
from aesfeat.stats.bootstrap import RESAMPLES, interval
from aesfeat.stats.paired import estimate

PAPER = {
    "PA-net": 0.562,
    "EQ-net": 0.632,
    "EQ-net + NIA": 0.641,
    "EQ-net + ASA": 0.635,
    "EQ-net + NIA&ASA": 0.664,
    "PA-net + EQ-net": 0.631,
    "PA-net + EQ-net + NIA": 0.642,
    "PA-net + EQ-net + ASA": 0.626,
    "PA-net + EQ-net + NIA&ASA": 0.698,
    "PA-net + EQ-net + CST": 0.649,
    "PA-net + EQ-net + NIA&ASA&CST": 0.702,
}


class Seeds(Trainer):
    """Each member is a run of its own, which keeps its own best epoch. The log tells more."""

    def judge(self, stage):
        entry = self.log[-1] = {"stage": stage, "losses": self.log[-1]}
        if stage == ALIGN:
            if self.stages[len(self.log)] != ALIGN:
                entry["norm"] = self._validated(self._norms(), mean_correlation)
            return
        scores = self.predict(self.is_real & self.held_out.any(0)[self.inputs.essay])
        entry["qwk"] = self._validated(scores, mean_qwk)
        so_far = np.array([epoch["qwk"] for epoch in self.log if "qwk" in epoch])
        is_best = torch.tensor(so_far[-1] >= so_far.max(0), device=self.device)
        if is_best.all():
            self.best = {name: weight.detach().clone() for name, weight in self.weights.items()}
        for name, weight in self.head.items():
            self.best[name][is_best] = weight.detach()[is_best]

    @property
    def best_epoch(self):
        return len(self.log)

    def _validated(self, values, measure):
        own = [np.flatnonzero(held) for held in self.held_out]
        return [measure(self.given[m, e], values[m, e], self.prompt[e]) for m, e in enumerate(own)]

    @torch.no_grad()
    def _norms(self):
        norms, essays = np.zeros(self.held_out.shape), np.flatnonzero(self.held_out.any(0))
        self.reader.eval()
        for piece in within_tokens(essays, self.sizes, self.settings.batch_tokens):
            norms[:, piece] = self.network.quality(self.reader(alone(piece))).norm(dim=2).cpu()
        return norms


def mean_correlation(ratings, norms, prompt):
    """Signed: equation 2 does not say whether the better essays get the longer vectors."""
    each = [Moments.of(ratings[prompt == n], norms[prompt == n]) for n in np.unique(prompt)]
    return float(np.nan_to_num([moments.pearson for moments in each]).mean())


def switches(row):
    return {part: part.upper() in row for part in ("nia", "asa", "cst")}


def print_row(row, played, earlier):
    """`played` has, for each test prompt, its ratings, each seed's scores, and the trainers' logs.

    An interval resamples the seeds, and the essays within each prompt. `earlier` gains this row's
    figures, from which a later row's gain is taken on the same resamples.
    """
    human, scores = np.concatenate([p[0] for p in played]), np.hstack([p[1] for p in played])
    prompts = np.split(np.arange(len(human)), np.cumsum([len(p[0]) for p in played])[:-1])
    seeds = [estimate("qwk", human, own, prompts) for own in scores]
    drawn = np.random.default_rng(0).integers(len(seeds), size=(len(seeds), RESAMPLES))
    draws = np.take_along_axis(np.array([s.value + s.deviations for s in seeds]), drawn, 0).mean(0)
    moments = [Moments.of(*p[:2]) for p in played]
    by_prompt = np.array([np.mean(each.qwk) for each in moments])
    earlier[row] = by_prompt, draws
    print(f"{row}: QWK {by_prompt.mean():.3f}", _ends(draws), f"against the paper's {PAPER[row]}")
    base = row.rpartition(" + ")[0] if any(switches(row).values()) else None
    if base in earlier:
        gains = by_prompt - earlier[base][0]
        print(
            f"  gain {gains.mean():+.3f} {_ends(draws - earlier[base][1])}, on {sum(gains > 0)} of "
            f"{len(gains)} prompts; the paper's {PAPER[row] - PAPER[base]:+.3f}"
        )
    print("  by prompt:", *(f"{qwk:.3f}" for qwk in by_prompt))
    print("  by seed:", *(f"{seed.value:.3f}" for seed in seeds))
    pearson, spread = np.mean([(each.pearson, each.sd_ratio) for each in moments], axis=(0, 2))
    shift = np.mean([np.abs(each.smd) for each in moments])
    print(
        f"  Pearson {pearson:.3f}, spread {spread:.2f} of the ratings', mean off by {shift:.2f} SD"
    )
    print_stages([log for p in played for log in p[2]])


def print_stages(logs):
    """Each loss from its stage's first epoch to its last, and the validation essays at that end."""
    stages = defaultdict(list)
    for log in logs:
        for stage in dict.fromkeys(epoch["stage"] for epoch in log):
            own = [epoch for epoch in log if epoch["stage"] == stage]
            stages[stage].append((own[0], own[-1]))
    for stage, ends in stages.items():
        said = []
        for name in ends[0][0]["losses"]:
            first, last = np.mean([[epoch["losses"][name] for epoch in two] for two in ends], 0)
            said.append(f"{name} loss {first:.4f} to {last:.4f}")
        measured = np.concatenate([last["norm" if stage == ALIGN else "qwk"] for _, last in ends])
        if stage != ALIGN:
            said.append(f"validation QWK {measured.mean():.3f}")
        for word, side in (("rises", measured[measured > 0]), ("falls", measured[measured < 0])):
            if stage == ALIGN and len(side):
                said.append(f"norm {word} with rating in {len(side)} fits (r {side.mean():+.2f})")
        print(f"  {stage}:", "; ".join(said), flush=True)


def _ends(draws):
    return "({:.3f} to {:.3f})".format(*interval(draws))
