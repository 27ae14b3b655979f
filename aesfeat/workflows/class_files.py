"""What a teacher types and uploads: the rubric, the essays, and any ratings among them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.corpora.fields.extras import OUT_OF
from aesfeat.corpora.fields.ratings import are_slips, ratings_of
from aesfeat.corpora.formats.workbook import SeveralSheets
from aesfeat.corpora.names import column_key
from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.scale import Scale
from aesfeat.support.context import quietly
from aesfeat.support.messages import (
    AesfeatError,
    Question,
    counted,
    first_few,
    option,
    shorten,
    shown,
)
from aesfeat.workflows.class_marks import Ratings

EVERY_PART, MOST_PARTS = "*", 100
LONGEST_CHOICE = 100


def read_on_scale(
    source: Any, scale: Scale | None, columns: Mapping[str, Any]
) -> tuple[Corpus, list[str]]:
    """No rating in the files keeps the essays from being read. Each sheet of essays is a prompt."""
    try:
        with quietly() as context:
            corpus = read_corpus(source, scale=scale, forgiving=True, **columns)
    except SeveralSheets as several:
        if "sheet" in columns:
            raise
        return _read_sheets(source, scale, columns, several.titles)
    except AesfeatError:
        if scale is None:
            raise
        return read_on_scale(source, None, columns)
    # Advice on the scale concerns the reader's guess, and an unread file's cause is kept with it.
    needless = (option("scale").removesuffix("`"), *corpus.unread.values())
    return corpus, [note for note in context.notices if not any(n in note for n in needless)]


def _read_sheets(
    source: Any, scale: Scale | None, columns: Mapping[str, Any], titles: list[str]
) -> tuple[Corpus, list[str]]:
    sheets, notes, errors = [], [], []
    for title in titles[:MOST_PARTS]:
        try:
            corpus, said = read_on_scale(source, scale, {**columns, "sheet": title})
            sheets.append(_under(title, corpus))
        except AesfeatError as error:
            errors.append(error)
            said = [f"Not read. {error}"]
        notes += [f"Sheet {shown(title)}: {note}" for note in said]
    if not sheets:
        raise errors[0]
    return sum(sheets[1:], sheets[0]), notes


def _under(title: str, corpus: Corpus) -> Corpus:
    """With the sheet's title before each ID and prompt, since another sheet may have the same."""
    names = {own: f"{title}/{own}" if len(corpus.prompts) > 1 else title for own in corpus.prompts}
    named = replace(
        corpus,
        essays=tuple(replace(essay, prompt=names[essay.prompt]) for essay in corpus),
        prompts={names[own]: replace(p, id=names[own]) for own, p in corpus.prompts.items()},
        students={i: name for i in corpus.ids if not (name := corpus.name_of(i)).isdigit()},
    )
    return named.renamed({essay_id: f"{title}/{essay_id}" for essay_id in corpus.ids})


def one_assignment(corpus: Corpus, part: str) -> Corpus:
    if part in corpus.prompts:
        return corpus.on_prompts([part])
    if (count := len(corpus.prompts)) > 1 and part != EVERY_PART:
        message = f"These files hold {count} questions, sheets or folders. Choose what to score."
        prompts = list(corpus.prompts.values())[:MOST_PARTS]
        worded = (
            (f"{p.id}: {' '.join(p.text.split())}" if p.text else p.id, p.id) for p in prompts
        )
        choices = {shorten(words, len(name) + LONGEST_CHOICE): name for words, name in worded}
        raise Question(message, "part", choices | {"All of them, as one assignment": EVERY_PART})
    return corpus


def ratings_in(
    corpus: Corpus, scales: Mapping[str, Scale], stated: Scale | None
) -> tuple[Ratings, list[str]]:
    """Scores in the files count as the teacher's, if all but a slip or two fit the scale."""
    is_lone = len(scales) == 1
    columns = _rating_columns(corpus, UNNAMED if is_lone else str(corpus.target), stated)
    ratings, notes = {}, []
    for target, scale in scales.items():
        cells = columns.get(column_key(target), columns.get(UNNAMED) if is_lone else None)
        if not cells:
            continue
        values, how = ratings_of(list(cells.values()), scale)
        fitting = {
            essay: float(scale.snap(value))
            for essay, cell in cells.items()
            if (value := values[cell]) is not None and scale.fits(value)
        }
        is_usable = are_slips(len(cells) - len(fitting), len(cells))
        found = f"The files hold {counted(len(fitting if is_usable else cells), 'score')}"
        found += "" if is_lone else f" for {target}"
        if not is_usable:
            notes.append(f"{found} on another scale, which are not used.")
            continue
        ratings[target] = fitting
        notes.append(f"{found}, which count as your own{how and f': {how}'}.")
        if off := [corpus.name_of(essay) for essay in cells if essay not in fitting]:
            notes.append(
                f"Not used, since they are not on the scale: those of {first_few(off, 30)}."
            )
    return ratings, notes


def _rating_columns(corpus: Corpus, own: str, stated: Scale | None) -> dict[str, dict[str, str]]:
    """By column and essay ID, each number as it might be typed. `own` names the ratings' column."""

    def cell(value: str, most: float | None) -> str:
        return f"{value} / {most:g}" if most else value

    top = stated.maximum if stated and not stated.levels else None
    columns: dict[str, dict[str, str]] = {}
    for essay in corpus:
        labels = essay.labels
        cells = {name: cell(str(x), labels.get(name + OUT_OF)) for name, x in labels.items()}
        if essay.human is not None:
            scale = corpus.prompts[essay.prompt].known_scale
            cells[own] = cell(scale.name_of(essay.human), top)
        for name, text in cells.items():
            columns.setdefault(column_key(name), {})[essay.id] = text
    return columns
