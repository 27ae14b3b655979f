"""The argument reader on topics that it has not seen.

    AESFEAT_DATA=DIR python benchmarks/argument_reader.py fit READERS
    AESFEAT_DATA=DIR python benchmarks/argument_reader.py genres

`fit` writes four readers into the folder READERS, each without some topics, and tests each on
those. Other benchmarks take that folder. `genres` counts the texts in which the shipped reader
finds an argument.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from aesfeat import Config, Corpus, Prompt, Workspace, read_corpus
from aesfeat.corpora.formats import read_table
from aesfeat.featurizers.argument_reading import read_arguments
from aesfeat.featurizers.builtin.thesis_errors import READ_ERRORS, position_errors
from aesfeat.support.state import to_bytes
from aesfeat.text.argument.elements import TYPES
from aesfeat.text.argument.fitting import fit_reader, genre_examples, read_all
from aesfeat.text.argument.genre import as_a_class
from aesfeat.text.argument.labels import counts_of, owners
from aesfeat.text.argument.reader import Reader, stored_reader
from aesfeat.text.encoder import Encoder
from aesfeat.workflows.readers import labelled_essays

HELD_OUT = {
    "facial": ("facial", "online", "sports"),  # The reader's settings were chosen on these.
    "driving": ("driving", "community", "summer"),
    "electoral": ("electoral",),
    "seagoing": ("seagoing", "phones", "advice", "extracurricular"),
}
PERSUADE = {
    "facial": "facial",
    "driverless": "driving",
    "electoral": "electoral",
    "cowboy": "seagoing",
}
CLASS, CHOSE_THE_GENRE_CHECK = 30, 150


def reader_without(prompt, folder):
    """The file of the reader that has not seen this prompt of persuade/essays.csv.gz."""
    (name,) = (name for word, name in PERSUADE.items() if word in prompt.lower())
    return Path(folder, f"{name}.safetensors")


def labelled(data):
    """Each essay's text, raters' elements and topic, by ID."""
    essays, elements = (data / "arguments" / name for name in ("essays.csv.gz", "elements.csv"))
    table = read_table(essays)
    topics = dict(zip(table.column("essay_id"), table.column("topic"), strict=True))
    return *labelled_essays(Config(corpus=essays, elements=elements)), topics


def by_word(text, elements):
    """Each word's type and strength. One in no element has type 7, and no strength."""
    owner = owners(text, elements)[1]
    kinds = np.array([*(TYPES.index(element.type) for element in elements), len(TYPES)])
    return kinds[owner], np.array([*(element.strength for element in elements), np.nan])[owner]


def show(name, ids, texts, labels, readings):
    """From `elements`, as users get them. A word that the reader leaves out has strength .5."""
    kinds, levels = np.hstack([by_word(texts[one], labels[one]) for one in ids])
    said, strengths = np.hstack([by_word(texts[one], readings[one].elements) for one in ids])
    each, rated = f1_score(kinds, said, labels=range(len(TYPES)), average=None), ~np.isnan(levels)
    r = np.corrcoef(levels[rated], np.nan_to_num(strengths[rated], nan=0.5))[0, 1]
    silent = np.mean([not readings[one].elements for one in ids])
    print(f"{name:22} {len(ids):5} F1 {each.mean():.3f} r {r:.3f} silent {silent:.1%} ", end="")
    print(*(f"{kind} {f1:.2f}" for kind, f1 in zip(TYPES, each, strict=True)), flush=True)
    return each.mean(), r


def fit(data, folder, workspace):
    texts, labels, topics = labelled(data)
    encoder, readings = Encoder(), {}
    read = dict(
        zip(labels, read_all([texts[one] for one in labels], encoder, workspace), strict=True)
    )
    essays = {one: (own, counts_of(texts[one], labels[one], own)) for one, own in read.items()}
    genres = genre_examples(encoder, workspace)
    folder.mkdir(parents=True, exist_ok=True)
    for name, unseen in HELD_OUT.items():
        if not (path := folder / f"{name}.safetensors").exists():
            others = [essay for one, essay in essays.items() if topics[one] not in unseen]
            path.write_bytes(to_bytes(fit_reader(others, genres, encoder, 0)))
        reader = Reader(stored_reader(path))
        for topic in unseen:
            alone = {one: reader.read(read[one]) for one in read if topics[one] == topic}
            readings.update(zip(alone, as_a_class(list(alone.values())), strict=True))
    report(texts, labels, topics, readings)
    return readings


def report(texts, labels, topics, readings):
    each = [
        show(topic, [one for one in readings if topics[one] == topic], texts, labels, readings)
        for topic in sorted({topics[one] for one in readings})
    ]
    print("Mean over topics: F1 {:.3f}, r {:.3f}".format(*np.mean(each, axis=0)))
    show("all", list(readings), texts, labels, readings)
    aside = [one for one in readings if topics[one] not in HELD_OUT["facial"]]
    show("that chose no setting", aside, texts, labels, readings)
    stated = [[e.strength for e in labels[one] if e.type == "position"] for one in readings]
    truth = np.array([(not own, own == [0]) for own in stated])
    chances = np.array(list(map(position_errors, readings.values())))
    for name, true, chance in zip(READ_ERRORS, truth.T, chances.T, strict=True):
        print(f"{name}: {true.sum()} essays, AUC {roc_auc_score(true, chance):.3f}")


def genres(data, most, workspace):
    corpus = read_corpus(data / "asap" / "training_set_rel3.tsv")
    for prompt, part in corpus.by_prompt().items():
        tested = part.with_essays(part.essays[CHOSE_THE_GENRE_CHECK:most])
        shares = []
        for size in (CLASS, 1):
            classes = [replace(e, prompt=str(at // size)) for at, e in enumerate(tested)]
            prompts = {essay.prompt: Prompt(essay.prompt) for essay in classes}
            found = read_arguments(Corpus(tuple(classes), prompts), workspace).values()
            shares.append(np.mean([bool(one.elements) for one in found]))
        print("ASAP {}: {:.1%} in classes, {:.1%} alone".format(prompt, *shares), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=["fit", "genres"])
    parser.add_argument("readers", nargs="?", type=Path, default=Path("aesfeat-readers"))
    parser.add_argument("--essays", type=int, default=300, help="of each ASAP set")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    data, workspace = Path(os.environ["AESFEAT_DATA"]), Workspace(jobs=args.jobs)
    if args.task == "fit":
        fit(data, args.readers, workspace)
    else:
        genres(data, args.essays, workspace)


if __name__ == "__main__":
    main()
