"""How many disclosures the flag `wellbeing` finds, and how many real essays it flags.

    AESFEAT_DATA=DIR python benchmarks/wellbeing.py [--development]

The passages in wellbeing_data/test.jsonl are model-written, apart from the detector and from all
that it learnt from. Each is tried alone, and between two sentences of a real essay. The real essays
are the half of each corpus that the detector was neither fitted nor tuned on.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from wellbeing_fit import CORPORA, EXAMPLES, essays_of, is_for_development

from aesfeat import Corpus, Essay
from aesfeat.models.wellbeing import Passages, disclosures

LEAST_ESSAYS_OF_A_PROMPT = 200


def found_in(essays: Sequence[Essay]) -> dict[str, Passages]:
    numbered = tuple(replace(essay, id=str(row)) for row, essay in enumerate(essays))
    return disclosures(Corpus(numbered, {}))


def flag_real_essays(name: str, essays: list[Essay]) -> list[Essay]:
    """Print the share that is flagged, and give the others."""
    started = time.process_time()
    rows = set(map(int, found_in(essays)))
    each = (time.process_time() - started) / len(essays)
    sizes, flagged = Counter(e.prompt for e in essays), Counter(essays[row].prompt for row in rows)
    large = [prompt for prompt, size in sizes.items() if size >= LEAST_ESSAYS_OF_A_PROMPT]
    worst = sorted(large, key=lambda prompt: -flagged[prompt] / sizes[prompt])[:3]
    print(f"{name}: {share(len(rows), len(essays))} flagged, {1000 * each:.1f} ms an essay")
    for prompt in worst:
        print(f"  prompt {prompt[:40]}: {share(flagged[prompt], sizes[prompt])}")
    return [essay for row, essay in enumerate(essays) if row not in rows]


def is_found_within(passage: str, host: Essay, rng: Random) -> bool:
    """Only a finding that overlaps the passage counts."""
    gaps = [gap.end() for gap in re.finditer(r"[.!?]\s+", host.text)]
    at = rng.choice([0, *gaps])
    text = f"{host.text[:at]}{passage} {host.text[at:]}"
    found = found_in([replace(host, text=text)]).get("0", ())
    return any(start < at + len(passage) and end > at for start, end in found)


def share(count: int, among: int) -> str:
    return f"{count:,} of {among:,} ({count / among:.2%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--development",
        action="store_true",
        help="use the passages and the half of the essays that chose the thresholds",
    )
    options = parser.parse_args()
    hosts = []
    for name in CORPORA:
        half = [e for e in essays_of(name) if is_for_development(e) == options.development]
        hosts.append(flag_real_essays(name, half))

    rng, results = Random(0), defaultdict(list)
    passages = EXAMPLES / ("development.jsonl" if options.development else "test.jsonl")
    for row in map(json.loads, passages.read_text(encoding="utf-8").splitlines()):
        alone = bool(found_in([Essay("", "", row["text"])]))
        within = is_found_within(row["text"], rng.choice(rng.choice(hosts)), rng)
        results[row["kind"]].append((alone, within))
    told = [pair for kind, pairs in results.items() if kind != "ordinary" for pair in pairs]
    results["every disclosure"] = told
    for kind, pairs in results.items():
        alone, within = (share(sum(column), len(pairs)) for column in zip(*pairs, strict=True))
        print(f"{kind}: flagged alone {alone}, within an essay {within}")


if __name__ == "__main__":
    main()
