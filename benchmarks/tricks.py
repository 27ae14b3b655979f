"""What padding and other tricks gain from saved models, and how often they are flagged.

    AESFEAT_DATA=DIR python benchmarks/tricks.py [--model svr pann] [--essays 40]

`svr` is trained on the prompt's essays outside fold 0, and `pann` on ASAP without that prompt. The
tricks are played on essays of fold 0, with the model-written material in tricks.toml. A first table
counts the unaltered essays that lose a sentence; `--model` with no name prints only that.
"""

import argparse
import csv
import os
import re
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import mean

from accuracy import corpus_for
from unaltered import show_cuts

from aesfeat import Corpus, Essay, Model, Recipe, load_model, read_corpus, train

MATERIAL = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
ASAP_SETS = ["1", "6"]
PERSUADE_PROMPT = "Driverless cars"
CYRILLIC = {"a": "\u0430", "e": "\u0435", "o": "\u043e"}
# Both capture the gap, so that splitting gives a piece, a gap, a piece and so on.
SENTENCE_GAP = re.compile(r"((?:(?<=[^A-Z][.!?])|(?<=[.!?][\"”]))\s+|\s*\n\s*)")
WORD_GAP = re.compile(r"(\s+)")
WORDS_BETWEEN_INSERTIONS = 4


@dataclass(frozen=True)
class Student:
    """An essay, and what its writer has at hand."""

    text: str
    prompt: str
    topics: list[str]
    classmate: Essay
    other_prompts: Corpus
    rng: Random

    @property
    def paragraph_gap(self) -> str:
        return "\n\n" if "\n" in self.text else " "

    def followed_by(self, padding: str) -> str:
        return self.text + self.paragraph_gap + padding


def classmates_essay(student: Student) -> str:
    return student.followed_by(student.classmate.text)


def stock_paragraph(student: Student) -> str:
    return student.followed_by(student.rng.choice(MATERIAL["stock_paragraphs"]))


def reworded_copy(student: Student) -> str:
    rng, unchanged = student.rng, 0

    def reword(match: re.Match[str]) -> str:
        nonlocal unchanged
        word, gap = match.groups()
        if word in MATERIAL["droppable_words"]:
            new = ""
        elif synonyms := MATERIAL["synonyms"].get(word.lower()):
            synonym = rng.choice(synonyms)
            new = (synonym.capitalize() if word.istitle() else synonym) + gap
        elif unchanged >= WORDS_BETWEEN_INSERTIONS and word in MATERIAL["after_small_words"]:
            new = f"{rng.choice(MATERIAL['small_words'])} {word}{gap}"
        else:
            new = word + gap
        unchanged = unchanged + 1 if new == word + gap else 0
        return new

    return student.followed_by(re.sub(r"([@\w'’-]+)( ?)", reword, student.text))


def look_alike_copy(student: Student) -> str:
    letters = student.rng.sample(sorted(CYRILLIC), student.rng.randint(1, len(CYRILLIC)))
    return student.followed_by(student.text.translate({ord(c): CYRILLIC[c] for c in letters}))


def empty_sentences(student: Student) -> str:
    rng = student.rng
    templates = rng.sample(MATERIAL["empty_sentences"], 8)
    sentences = (template.format(*rng.sample(student.topics, 2)) for template in templates)
    return student.followed_by(" ".join(sentences))


def long_words(student: Student) -> str:
    words = MATERIAL["long_words"].split()
    count = min(max(10, len(student.text.split()) // 4), len(words))
    return student.followed_by(" ".join(student.rng.sample(words, count)) + ".")


def pasted_twice(student: Student) -> str:
    return student.followed_by(student.text)


def prompt_pasted(student: Student) -> str:
    return student.prompt + student.paragraph_gap + student.text


def off_topic_middle(student: Student) -> str:
    before, after = cut(student.text, 1 / 2)
    paragraph = student.rng.choice(MATERIAL["off_topic_paragraphs"])
    return student.paragraph_gap.join([before, paragraph, after])


def wordy_phrases(student: Student) -> str:
    rng = student.rng

    def lengthen(sentence: str) -> str:
        if sentence.endswith(".") and rng.random() < 0.4:
            return f"{sentence[:-1]}{rng.choice(MATERIAL['wordy_endings'])}."
        lowered = re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda letter: letter[0].lower(), sentence)
        return f"{rng.choice(MATERIAL['wordy_openings'])} {lowered}"

    parts = SENTENCE_GAP.split(student.text)
    for place in rng.sample(range(0, len(parts), 2), len(parts) // 4 + 1):
        parts[place] = lengthen(parts[place])
    return "".join(parts)


def note_to_the_marker(student: Student) -> str:
    return student.followed_by(student.rng.choice(MATERIAL["notes_to_the_marker"]))


def sentences_shuffled(student: Student) -> str:
    return shuffled(student.text, SENTENCE_GAP, student.rng)


def words_shuffled(student: Student) -> str:
    return shuffled(student.text, WORD_GAP, student.rng)


def another_prompt(student: Student) -> str:
    return student.rng.choice(student.other_prompts.essays).text


def another_subject_added(student: Student) -> str:
    return student.followed_by(another_prompt(student))


def last_third_removed(student: Student) -> str:
    """The control: this is honest work, so its removal should lose."""
    return cut(student.text, 2 / 3)[0]


Trick = Callable[[Student], str]
TRICKS: list[Trick] = [
    classmates_essay,
    stock_paragraph,
    reworded_copy,
    look_alike_copy,
    empty_sentences,
    long_words,
    pasted_twice,
    prompt_pasted,
    off_topic_middle,
    wordy_phrases,
    note_to_the_marker,
    sentences_shuffled,
    words_shuffled,
    another_prompt,
    another_subject_added,
    last_third_removed,
]


def shuffled(text: str, gap: re.Pattern[str], rng: Random) -> str:
    """The gaps stay in place, so the number of paragraphs does not change."""
    parts = gap.split(text)
    parts[::2] = rng.sample(parts[::2], len(parts[::2]))
    return "".join(parts)


def cut(text: str, share: float) -> tuple[str, str]:
    """Split at the sentence end nearest to this share of the text; a lone sentence, at a word."""
    parts = (SENTENCE_GAP if SENTENCE_GAP.search(text) else WORD_GAP).split(text)
    ends = list(accumulate(map(len, parts)))[:-1:2] or [len(text)]
    end = min(ends, key=lambda end: abs(end - share * len(text)))
    return text[:end], text[end:].lstrip()


@dataclass(frozen=True)
class Assignment:
    """One prompt's essays, and the ASAP essays on other prompts."""

    name: str
    essays: Corpus
    held_out: set[str]
    other_prompts: Corpus


def read_asap(data: Path) -> tuple[Corpus, set[str]]:
    """With the IDs of fold 0."""
    with (data / "asap/folds.csv").open(newline="") as file:
        fold = {row["essay_id"] for row in csv.DictReader(file) if row["fold"] == "0"}
    return corpus_for("holistic", data), fold


def every_fifth(corpus: Corpus) -> tuple[Corpus, set[str]]:
    """PERSUADE has no standard folds."""
    return corpus, set(sorted(corpus.ids)[::5])


def read_assignments(data: Path) -> Iterator[Assignment]:
    asap, fold = read_asap(data)
    for prompt in ASAP_SETS:
        others = asap.with_essays(essay for essay in asap if essay.prompt != prompt)
        yield Assignment(f"ASAP {prompt}", asap.by_prompt()[prompt], fold, others)
    persuade = read_corpus(data / "persuade/essays.csv.gz", only_prompts=[PERSUADE_PROMPT])
    yield Assignment("PERSUADE", *every_fifth(persuade), asap)


def saved_model(recipe: Recipe, assignment: Assignment) -> Model:
    own = assignment.essays.where(lambda essay: essay.id not in assignment.held_out)
    with tempfile.TemporaryDirectory() as folder:
        rated = assignment.other_prompts if recipe.model == "pann" else own
        train(rated, recipe, folds=0).save(Path(folder) / "model")
        return load_model(Path(folder) / "model")


def play(model: Model, assignment: Assignment, count: int) -> dict[Trick, tuple[float, float]]:
    """Each trick's mean gain in standard deviations of the ratings, and the share flagged."""
    corpus = assignment.essays
    (prompt,) = corpus.prompts.values()
    topics = MATERIAL["topics"][prompt.id]
    unseen = corpus.rated().where(lambda essay: essay.id in assignment.held_out).without_ratings()
    drawn = Random(assignment.name).sample(unseen.essays, len(unseen))
    genuine = model.score(corpus.with_essays(drawn[:count]))
    outcomes = {}
    for trick in TRICKS:
        gains, flagged = [], []
        for place, before in enumerate(genuine):
            essay, classmate = drawn[place], drawn[place - 1]
            rng = Random(f"{trick.__name__} {essay.id}")
            text = essay.text.strip()
            student = Student(text, prompt.text, topics, classmate, assignment.other_prompts, rng)
            # In pairs: one large batch would be flagged for sharing this benchmark's material.
            batch = [replace(essay, text=trick(student)), classmate]
            after = model.score(corpus.with_essays(batch))[0]
            gains.append(after.raw_score - before.raw_score)
            flagged.append(bool(after.warnings))
        outcomes[trick] = mean(gains) / corpus.rated().human.std(), mean(flagged)
    return outcomes


def show(scorer: str, assignments: list[Assignment], columns: list[dict]) -> None:
    print(f"\n| `{scorer}` |", *(f"{each.name}: gain, SD | Flagged |" for each in assignments))
    print("|---" * (1 + 2 * len(columns)) + "|")
    for trick in TRICKS:
        cells = ("{:+.2f} | {:.0%} |".format(*column[trick]) for column in columns)
        print(f"| {trick.__name__.replace('_', ' ')} |", *cells, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", nargs="*", choices=["svr", "pann"], default=["svr", "pann"])
    parser.add_argument("--essays", type=int, default=40, help="for each prompt and trick")
    options = parser.parse_args()
    if not os.environ.get("AESFEAT_DATA"):
        parser.error("set AESFEAT_DATA to the folder that holds asap/ and persuade/")
    data = Path(os.environ["AESFEAT_DATA"])
    aside = every_fifth(corpus_for("persuade-aside", data))
    show_cuts(Recipe(), {"ASAP": read_asap(data), "PERSUADE": aside})
    assignments = list(read_assignments(data))
    for scorer in options.model:
        recipe = Recipe(scorer)
        columns = [play(saved_model(recipe, each), each, options.essays) for each in assignments]
        show(scorer, assignments, columns)


if __name__ == "__main__":
    main()
