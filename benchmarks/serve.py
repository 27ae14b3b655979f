"""`aesfeat serve` beside `score_text` and the batch command, and its memory over many requests.

    AESFEAT_DATA=DIR python benchmarks/serve.py [--model FOLDER | --features A,B]

Without --model, it trains one on 300 essays of ASAP's set 1. The set's other essays are scored
first, then the other sets', all as answers to one prompt. No essay is sent twice or is in a cache.
"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from aesfeat import Recipe, Workspace, load_model, read_corpus, train

ASAP = Path(os.environ.get("AESFEAT_DATA", "AESFEAT_DATA")) / "asap"
AESFEAT = [sys.executable, "-m", "aesfeat"]
TRAINING, WARMING, CLIENTS, WORDS = 300, 16, 16, 400
# In float32 a sum depends on the number of threads, of which the command's workers have one.
RAW_TOLERANCE = 1e-4


class Server:
    def __init__(self, process, prompt):
        self.process, self.prompt = process, prompt
        address = process.stdout.readline().split()[-1]
        self.client = httpx.Client(base_url=address, timeout=None, trust_env=False)

    def score(self, essay):
        given = {"id": essay.id, "prompt": self.prompt, "text": essay.text}
        answer = self.client.post("/v1/score", json={"essays": [given]})
        return answer.raise_for_status().json()["scores"][0]

    def score_together(self, essays):
        with ThreadPoolExecutor(CLIENTS) as clients:
            return list(clients.map(self.score, essays))

    def cpu(self):
        return sum(sum(p.cpu_times()[:2]) for p in (self.process, *self.process.children()))

    def megabytes(self):
        return sum(p.memory_info().rss for p in (self.process, *self.process.children())) / 1e6


def timed(cpu, work, *arguments):
    """The result, the seconds, and the CPU seconds."""
    start, used = time.perf_counter(), cpu()
    return work(*arguments), time.perf_counter() - start, cpu() - used


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def command(essays, model, prompt):
    """The rows of `aesfeat score`, from an empty cache."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "new.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [(essay.id, prompt, essay.text) for essay in essays]
            csv.writer(file).writerows([("id", "prompt_id", "essay"), *rows])
        places = ["--out", folder / "out", "--cache-dir", folder / "cache"]
        words = [*AESFEAT, "score", folder / "new.csv", "--model", model, *places]
        subprocess.run(words, check=True, capture_output=True)
        with (folder / "out/scores.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


def check(answers, rows):
    """A request of one essay has no other essay to share a passage with."""
    gaps = []
    for answer, row in zip(answers, rows, strict=True):
        flags = [flag for flag in row["flags"].split(";") if flag not in ("", "shared-passage")]
        gaps.append(abs(answer["raw_score"] - float(row["raw_score"])))
        expected = {"id": row["id"], "score": float(row["score"]), "flags": flags}
        if answer != answer | expected or gaps[-1] > RAW_TOLERANCE:
            sys.exit(f"The server gave {answer}, and the command {row}.")
    print(f"  all {len(rows):,} equal the command's; raw scores differ by {max(gaps):.2g} at most")


def latency(server, model, warming, essays):
    """In turn, so that both meet the same load. Without its cache, `score_text` is quickest."""
    for essay in warming:
        server.score(essay), model.score_text(essay.text, server.prompt)
    served, direct = [], []
    for essay in essays:
        answer, *cost = timed(server.cpu, server.score, essay)
        score, *usual = timed(time.process_time, model.score_text, essay.text, server.prompt)
        if answer["raw_score"] != score.raw_score:
            sys.exit(f"The server gave {answer}, and score_text {score}.")
        served.append(cost), direct.append(usual)
    for at, (unit, average) in enumerate([("median", statistics.median), ("CPU", statistics.mean)]):
        ours, usual = (1000 * average(cost[at] for cost in costs) for costs in (served, direct))
        print(f"One essay, {unit}: {ours:.0f} ms, score_text {usual:.0f} ms: {ours / usual:.2f}x")


def throughput(server, model, essays):
    answers, *ours = timed(server.cpu, server.score_together, essays)
    rows, *batch = timed(children_cpu, command, essays, model, server.prompt)
    _, *start = timed(children_cpu, command, essays[:1], model, server.prompt)
    for unit, own, whole, fixed in zip(("s", "CPU s"), ours, batch, start, strict=True):
        print(
            f"{len(essays):,} essays from {CLIENTS} clients: {own:.1f} {unit}, the command "
            f"{whole:.1f}: {whole / own:.0%} of its rate. Less the {fixed:.1f} that it takes for "
            f"one essay: {(whole - fixed) / own:.0%}"
        )
    check(answers, rows)


def memory(server, model, essays):
    answers, sizes, step = [], [server.megabytes()], -(-len(essays) // 10)
    for start in range(0, len(essays), step):
        answers += server.score_together(essays[start : start + step])
        sizes.append(server.megabytes())
    print(f"MB after each {step:,} more requests: {', '.join(f'{size:,.0f}' for size in sizes)}")
    check(answers, command(essays, model, server.prompt))


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path, help="a saved model of one target")
    parser.add_argument("--features", type=lambda names: names.split(","), help="to train with")
    parser.add_argument("--singles", type=int, default=40, help="requests for the latency")
    parser.add_argument("--essays", type=int, default=1000, help="requests for the throughput")
    parser.add_argument("--requests", type=int, default=5000, help="requests for the memory")
    args = parser.parse_args()
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # As every command does.
    os.environ.pop("AESFEAT_TOKEN", None)
    asap = read_corpus(ASAP / "training_set_rel3.tsv", prompts=ASAP / "prompts.csv")
    if not (saved := args.model):
        rated, recipe = asap.with_essays(asap.essays[:TRAINING]), Recipe(features=args.features)
        train(rated, recipe, Workspace(folder / "cache"), folds=0).save(saved := folder / "model")
    model = load_model(saved, workspace=Workspace(caching=False))
    own = asap.on_prompts("1").essays[TRAINING:]
    nearest = sorted(own, key=lambda essay: abs(len(essay.text.split()) - WORDS))
    singles = nearest[: WARMING + args.singles]
    used = {essay.id for essay in singles}
    others = [essay for essay in asap.essays[TRAINING:] if essay.id not in used]
    words = [*AESFEAT, "serve", "--model", saved, "--port", "0"]
    with psutil.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process, next(iter(model.prompts)))
            print(f"{model}; {Workspace().processes} workers; load {psutil.getloadavg()[0]:.1f}")
            if args.singles:
                latency(server, model, singles[args.singles :], singles[: args.singles])
            if args.essays:
                throughput(server, saved, others[: args.essays])
            if args.requests:
                memory(server, saved, others[args.essays :][: args.requests])
        finally:
            process.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
