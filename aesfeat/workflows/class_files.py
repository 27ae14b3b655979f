"""What a teacher types and uploads: the rubric, the essays, and any ratings among them."""

from collections.abc import Mapping
from typing import Any

from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.corpora.fields.extras import OUT_OF
from aesfeat.corpora.fields.ratings import ratings_of
from aesfeat.corpora.names import column_key
from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.scale import Scale
from aesfeat.support.context import quietly
from aesfeat.support.messages import AesfeatError, Question, counted, option
from aesfeat.workflows.class_marks import Ratings

EVERY_PART, MOST_PARTS = "*", 100


def read_on_scale(
    source: Any, scale: Scale | None, columns: Mapping[str, Any]
) -> tuple[Corpus, list[str]]:
    """Numbers in the files that are off the scale do not keep the essays from being read."""
    try:
        with quietly() as context:
            corpus = read_corpus(source, scale=scale, **columns)
    except AesfeatError:
        if scale is None or scale.levels:
            raise
        return read_on_scale(source, None, columns)
    # Advice on the scale concerns the reader's guess, and an unread file's cause is kept with it.
    needless = (option("scale").removesuffix("`"), *corpus.unread.values())
    return corpus, [note for note in context.notices if not any(n in note for n in needless)]


def one_assignment(corpus: Corpus, part: str) -> Corpus:
    if part in corpus.prompts:
        return corpus.on_prompts([part])
    if (count := len(corpus.prompts)) > 1 and part != EVERY_PART:
        message = f"These files hold {count} questions or folders. Choose what to score."
        raise Question(message, "part", list(corpus.prompts)[:MOST_PARTS])
    return corpus


def ratings_in(
    corpus: Corpus, scales: Mapping[str, Scale], stated: Scale | None
) -> tuple[Ratings, list[str]]:
    """Scores in the files count as the teacher's, if a whole column of them fits the scale."""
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
        found = f"The files hold {counted(len(cells), 'score')}"
        found += "" if is_lone else f" for {target}"
        if len(fitting) < len(cells):
            notes.append(f"{found} on another scale, which are not used.")
        else:
            ratings[target] = fitting
            notes.append(f"{found}, which count as your own{how and f': {how}'}.")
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
