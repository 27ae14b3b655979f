"""Show what was read from a corpus, and how."""

import json
from argparse import ArgumentParser, Namespace
from statistics import mean, median

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_table, screen_for_danger
from aesfeat.support.messages import counted, harmless, shorten

DUMPED = ("id", "prompt", "text", "human")
SAID = {True: "yes", False: "no", None: "-"}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_corpus(parser)
    parser.add_argument("--dump", action="store_true", help="print JSON Lines")


def run(args: Namespace) -> None:
    from aesfeat.corpora.traits import described
    from aesfeat.models.set_aside import describe_parts, found_parts

    corpus = described(traits := inputs.traits_from(args))
    if args.dump:
        for at, essay in enumerate(corpus):
            line = {key: getattr(essay, key) for key in DUMPED}
            if len(traits) > 1:
                line["ratings"] = {target: own.essays[at].human for target, own in traits.items()}
            print(json.dumps(line))
        return
    screen_for_danger(corpus)
    rated = sum(essay.human is not None for essay in corpus)
    empty = sum(essay.is_empty for essay in corpus)
    size = f"{counted(len(corpus), 'essay')}, {counted(len(corpus.prompts), 'prompt')}"
    print(f"{size}: {rated:,} rated, {empty:,} empty\n")
    for decision in corpus.decisions:
        print(f"- {harmless(decision)}")
    if set_aside := describe_parts(found_parts(corpus).values()):
        print(f"- {set_aside}")
    print()
    header = ["prompt", "essays", "rated", "scale", "mean score", "median words", "prompt text"]
    rows = [_prompt_row(name, part) for name, part in corpus.by_prompt().items()]
    prompts = [corpus.prompts[name] for name in corpus.by_prompt()]
    if any(p.grade is not None or p.has_reading is not None for p in prompts):
        header[-1:-1] = ["grade", "reading"]
        for row, prompt in zip(rows, prompts, strict=True):
            reading = SAID[bool(prompt.source) or prompt.has_reading]
            row[-1:-1] = ["-" if prompt.grade is None else f"{prompt.grade:g}", reading]
    print_table(header, rows)


def _prompt_row(name: str, corpus: "aesfeat.Corpus") -> list[str]:
    prompt, ratings = corpus.prompts[name], [e.human for e in corpus if e.human is not None]
    scale = prompt.scale
    return [
        shorten(name),
        f"{len(corpus):,}",
        f"{len(ratings):,}",
        f"{scale}{' (inferred)' * scale.inferred}" if scale else "-",
        f"{mean(ratings):.2f}" if ratings else "-",
        f"{median(len(text.split()) for text in corpus.texts):.0f}",
        shorten(prompt.text) or "(none)",
    ]
