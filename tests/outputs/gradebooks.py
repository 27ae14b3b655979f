"""Gradebooks and scored classes, made by hand."""

import csv

from aesfeat import Corpus, Essay, Flag, Prompt, Results, Scale, Score, write_gradebook

MOODLE = [
    *("Identifier", "Full name", "Status", "Group", "Grade", "Maximum Grade"),
    *("Grade can be changed", "Online text", "Last modified (grade)", "Feedback comments"),
]
GRADED = {"Last modified (grade)": "Monday, 2 March 2026, 9:15 AM"}


def results(scores, scale="1:6", *, flags=None, human=None, overrides=None, students=None):
    """A score of None is an essay with no text."""
    human, flags = human or {}, flags or {}
    essays = [Essay(i, "all", "" if s is None else "x", human.get(i)) for i, s in scores.items()]
    flags = {e.id: "empty" for e in essays if e.is_empty} | flags
    made = tuple(
        Score(i, "all", score, score, human.get(i), (Flag(flags[i]),) if i in flags else ())
        for i, score in scores.items()
    )
    prompts = {"all": Prompt("all", scale=Scale.parse(scale))}
    corpus = Corpus(tuple(essays), prompts, students=students or {})
    return Results(corpus, made, overrides=overrides or {})


def rated(ratings, scale="1:6", **more):
    return results(ratings, scale, human=ratings, **more)


def worksheet(out_of="6.00", rows=({},)):
    """Participants count from 1. Each of `rows` has the cells that are not the usual ones."""
    header = [c.replace("Maximum Grade", "Scale") if out_of[-1] != "0" else c for c in MOODLE]
    table = [header]
    for n, own in enumerate(rows, 1):
        cells = [f"Participant {n}", "Student", "Submitted for grading", "", "", out_of, "Yes"]
        usual = zip(header, [*cells, "", "-", ""], strict=True)
        table.append([own.get(column, cell) for column, cell in usual])
    return table


def fill(folder, table, made, **options):
    """The rows that were written, and those left out."""
    with (folder / "own.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(table) if isinstance(table, str) else csv.writer(file).writerows(table)
    if isinstance(made, dict):
        made = Results.of(made, Corpus.of({target: own.corpus for target, own in made.items()}))
    left = write_gradebook(made, folder / "own.csv", folder / "out.csv", **options)
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file)), left


def grades(rows):
    """A worksheet's marks, by the participant's number."""
    return {row[0].split()[-1]: row[rows[0].index("Grade")] for row in rows[1:]}
