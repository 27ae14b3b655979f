"""How many unaltered essays have a sentence discounted. It is the first table of tricks.py."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from aesfeat import Corpus, Recipe, Workspace
from aesfeat.models.credit import Credited
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import REASONS
from aesfeat.models.set_aside import essays_alone
from aesfeat.support.context import quietly

CLASS, CLASSES = 30, 5
MUCH = 0.25


def credited(recipe: Recipe, rated: Corpus, unseen: Corpus) -> Iterator[tuple[str, Credited]]:
    """Each unseen essay and what counts of it. No scorer is fitted, as none has a say in that."""
    with quietly():  # Each class without a wording would be told so.
        plan = Plan.of(recipe, rated)
        features = plan.unfitted_features(Workspace())
        state = plan.credit.fit(essays_alone(rated, plan), features)
    unseen = essays_alone(unseen, plan).written()
    return zip(unseen.texts, plan.credit.credit(state, unseen, features).values(), strict=True)


def conditions(corpus: Corpus, held_out: set[str]) -> Iterator[tuple[str, Corpus, Corpus]]:
    """For one prompt: a condition's name, the essays that teach, and those that are judged."""
    unseen = corpus.where(lambda essay: essay.id in held_out).essays
    drawn = corpus.with_essays(Random(0).sample(unseen, min(len(unseen), CLASS * CLASSES)))
    yield "all other essays", corpus.where(lambda essay: essay.id not in held_out), drawn
    blank = {name: replace(prompt, text="", source="") for name, prompt in drawn.prompts.items()}
    for name, essays in (("", drawn), (", no wording", replace(drawn, prompts=blank))):
        classes = list(essays.chunks(CLASS))
        for rated, judged in zip(classes, classes[1:] + classes[:1], strict=True):
            yield f"a class of {CLASS}{name}", rated, judged


def show_cuts(recipe: Recipe, corpora: dict[str, tuple[Corpus, set[str]]]) -> None:
    """`corpora` has, by name, rated essays and the IDs of those that are held out."""
    columns = ["any cut", "a quarter or more", *REASONS]
    print("| Unaltered essays | Trained on | Essays |", *(f"{name} |" for name in columns))
    print("|---" * (3 + len(columns)) + "|")
    for name, (corpus, held_out) in corpora.items():
        counts: dict[str, Counter[str]] = {}
        for part in corpus.by_prompt().values():
            for condition, rated, unseen in conditions(part, held_out):
                count = counts.setdefault(condition, Counter())
                for text, essay in credited(recipe, rated, unseen):
                    share = sum(d.stop - d.start for d in essay.discounted) / len(text)
                    count.update({"essays", *(d.reason for d in essay.discounted)})
                    count.update({"any cut": int(share > 0), columns[1]: int(share >= MUCH)})
        for condition, count in counts.items():
            cells = (f"{count[column] / count['essays']:.1%} |" for column in columns)
            print(f"| {name} | {condition} | {count['essays']} |", *cells, flush=True)
