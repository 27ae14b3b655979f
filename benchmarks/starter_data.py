"""The essays that the starter learns from and is tested on."""

import gzip
import json
from dataclasses import replace
from itertools import islice

import numpy as np
from argument_reader import HELD_OUT, PERSUADE, labelled, reader_without
from starter_copies import mended

from aesfeat import Corpus, Essay, Examples, Prompt, Scale, read_corpus
from aesfeat.corpora.corpus import LONE_PROMPT
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.featurizers.argument_reading import ArgumentReading
from aesfeat.featurizers.cache import as_stored
from aesfeat.featurizers.features import measure_ahead
from aesfeat.models.teaching import shipped_features
from aesfeat.text.argument.reader import SHIPPED, stored_reader

TUNING, FINAL = slice(0, 300), slice(300, 600)
"""Of each PERSUADE prompt's essays. The first chose the settings, and the second test them."""
LANGUAGE = ("cohesion", "syntax", "vocabulary", "phraseology", "grammar", "conventions")
FROM_ELLIPSES_TRAINING_PART, FROM_EACH_ASAP_SET, FROM_FCE = 700, 300, 1000
ALTERED, ALTERED_LEARNERS, MOST_WORDS_ALTERED = 110, 30, 450
MENDED = 150
FCE_PAPERS = ("0100*2000*01", "0102*2000*01")
FCE_MARKS = [f"{band}.{third}" for band in range(1, 6) for third in (1, 2, 3)]


def of_each_prompt(corpus, rows):
    return corpus.with_essays(e for part in corpus.by_prompt().values() for e in part.essays[rows])


def persuade(data):
    return read_corpus(data / "persuade/essays.csv.gz", scale="1:6")


def arguments(data):
    """Each rated by the mean effectiveness of its elements. A topic is a prompt."""
    texts, labels, topics = labelled(data)

    def strength(elements):
        return np.average(
            [e.strength for e in elements], weights=[e.end - e.start for e in elements]
        )

    rated = (name for name in texts if labels.get(name))
    essays = (Essay(n, topics[n], clean_essay(texts[n]), strength(labels[n])) for n in rated)
    prompts = {
        topic: Prompt(topic, scale=Scale(0, 1, None)) for topic in sorted({*topics.values()})
    }
    return Corpus(tuple(essays), prompts)


def holistic(data, argued):
    """PERSUADE's first essays on each prompt, and those others whose arguments are labelled."""
    corpus, known = persuade(data), {" ".join(text.split()) for text in argued.texts}
    first = set(of_each_prompt(corpus, slice(FINAL.stop)).ids)
    return corpus.where(lambda essay: essay.id in first or " ".join(essay.text.split()) in known)


def ellipse(data):
    """With the six traits as labels. The training part names no prompts, and is only altered."""
    options = {"target": list(LANGUAGE), "scale": "1:5:0.5"}
    named, unnamed = (
        read_corpus(data / "ellipse" / n, **options) for n in ("ellipse.csv", "train.csv.gz")
    )

    def with_traits(corpus):
        rows = np.column_stack([own.human for own in corpus.targets.values()])
        essays = (
            replace(essay, human=row.mean(), labels=dict(zip(LANGUAGE, row, strict=True)))
            for essay, row in zip(corpus, rows, strict=True)
        )
        return replace(corpus, others={}).with_essays(essays)

    return with_traits(named) + with_traits(unnamed).take(range(FROM_ELLIPSES_TRAINING_PART))


def to_alter(argued, learners):
    """Short essays on no prompt that the starter is tested on."""

    def spaced(corpus, count):
        short = [essay for essay in corpus if len(essay.text.split()) <= MOST_WORDS_ALTERED]
        return corpus.with_essays(short[:: len(short) // count][:count])

    others = argued.where(lambda essay: essay.prompt not in PERSUADE.values())
    return spaced(others, ALTERED) + spaced(learners.on_prompts({LONE_PROMPT}), ALTERED_LEARNERS)


def to_mend(learners):
    """Many of the others have had their spelling mended already."""
    short = (
        e for e in learners if e.prompt == LONE_PROMPT and len(e.text.split()) <= MOST_WORDS_ALTERED
    )
    return learners.with_essays(islice((e for e in short if mended(e.text) != e.text), MENDED))


def asap(data):
    corpus = read_corpus(data / "asap/training_set_rel3.tsv", prompts=data / "asap/prompts.csv")
    return of_each_prompt(corpus, slice(FROM_EACH_ASAP_SET))


def fce(data):
    """The compulsory letters of two exam papers, on the examiners' 15 marks."""
    with gzip.open(data / "fce/train.jsonl.gz", "rt", encoding="utf-8") as file:
        answers = list(map(json.loads, file))[:FROM_FCE]
    essays = (
        Essay(one["id"], paper, clean_essay(one["text"]), FCE_MARKS.index(mark) + 1)
        for one in answers
        for paper, mark in [(one["id"].partition("*")[2], str(one.get("answer-s"))[:3])]
        if one["q"] == "1" and paper in FCE_PAPERS and mark in FCE_MARKS
    )
    return Corpus(tuple(essays), {paper: Prompt(paper, scale=Scale(1, 15)) for paper in FCE_PAPERS})


def reader_for(prompt, readers):
    """One that has not seen this prompt or topic."""
    for name, topics in HELD_OUT.items():
        if prompt in topics:
            return readers / f"{name}.safetensors"
    is_persuade = any(word in prompt.lower() for word in PERSUADE)
    return reader_without(prompt, readers) if is_persuade else SHIPPED


def starter_reading_with(reader, workspace):
    """The starter's plan and features, with this argument reader."""
    plan, features = shipped_features("starter", None, (), workspace)
    fitted = {(ArgumentReading.name, None): as_stored(stored_reader(reader)).kept_ready()}
    return plan, replace(features, fitted=fitted)


def measured(corpus, readers, workspace):
    """Each prompt's essays with the starter's blocks. No padding is cut from them."""
    found = {}
    for prompt, part in corpus.by_prompt().items():
        _, features = starter_reading_with(reader_for(prompt, readers), workspace)
        measure_ahead(features, part)
        found[prompt] = Examples(part, features.blocks(part), features)
    return found
