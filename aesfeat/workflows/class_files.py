"""What a teacher types and uploads: the rubric, the essays, and any ratings among them."""

from collections.abc import Mapping
from typing import Any

from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.corpora.fields.extras import OUT_OF
from aesfeat.corpora.fields.ratings import ratings_of
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.names import column_key
from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.scale import Draft, Scale, draft_scale
from aesfeat.support.context import quietly
from aesfeat.support.messages import AesfeatError, counted, option, shorten, shown
from aesfeat.workflows.class_marks import Ratings

MOST_CRITERIA, LONGEST_CRITERION, LONGEST_SCALE = 12, 40, 2000
BULLETS = " \t-•*"
EVERY_PART, MOST_PARTS = "*", 100


class Question(AesfeatError):
    """What only the teacher can settle, by giving `option` one of the `choices`.

    As a mapping, they are each answer in words, and the option's value that it stands for.
    """

    def __init__(
        self, message: str, option: str = "", choices: list[str] | dict[str, str] | None = None
    ) -> None:
        super().__init__(message, option=option)
        self.choices = choices or []


def read_rubric(rubric: str, common: str) -> dict[str, Scale]:
    """Each line is a name, and after a colon any scale of its own."""
    usual = _typed_scale(common, "scale") if common.strip() else None
    lines = [line for line in rubric.splitlines() if line.strip()]
    if len(lines) > MOST_CRITERIA:
        message = f"Give at most {MOST_CRITERIA} criteria, a name to a line."
        raise AesfeatError(message, option="rubric")
    scales: dict[str, Scale] = {}
    for number, line in enumerate(lines):
        start, colon, own = line.partition(":")
        name = start.strip(BULLETS)
        if not 0 < len(name) <= LONGEST_CRITERION or column_key(name) in map(column_key, scales):
            raise AesfeatError(
                f"{shown(line)}: each criterion needs a name of its own, of up to "
                f"{LONGEST_CRITERION} letters. Leave out the descriptions of its levels.",
                option="rubric",
            )
        before = "\n".join([*lines[:number], f"{start}{colon} "])
        after = "\n".join(["", *lines[number + 1 :]])
        scale = _typed_scale(own, "rubric", before, after) if own.strip(BULLETS) else usual
        if scale is None:
            raise AesfeatError(f"Give the scale of {shown(name)}, such as 1 to 4.", option="scale")
        scales[name] = scale
    return scales or ({UNNAMED: usual} if usual else {})


def _typed_scale(written: str, name: str, before: str = "", after: str = "") -> Scale:
    """`before` and `after` are the rest of the text of the option `name`."""
    try:
        scale = draft_scale(written[:LONGEST_SCALE])
    except AesfeatError as error:
        raise AesfeatError(
            f"{shown(written.strip())} is not a scale. Write it as “1 to 6”, “1 to 5 by 0.5”, "
            "“out of 20”, “percent”, “A to F”, or as levels, such as “Poor, Fair, Good”.",
            option=name,
        ) from error
    if not (isinstance(scale, Draft) and scale.lacks_direction):
        return scale
    question = f"Which is the best level, {shown(scale.levels[0])} or {shown(scale.levels[-1])}?"
    if direction(scale.levels) == 0:
        question = f"These levels are not in their usual order, so check it. {question}"
    answers = {
        f"“{shorten(own.levels[-1], LONGEST_CRITERION)}” is the best": f"{before}{own}{after}"
        for own in reversed(scale.readings)
    }
    raise Question(question, name, answers)


def settled_scales(typed: Mapping[str, Scale], stated: Scale | None) -> dict[str, Scale]:
    """`stated` is the files' scale. Their ratings may show that "out of 20" has half marks."""
    if not (scales := dict(typed) or ({UNNAMED: stated} if stated else {})):
        raise AesfeatError("Give the scale that you mark on, such as 1 to 6.", option="scale")
    for target, scale in scales.items():
        if isinstance(scale, Draft):
            scales[target] = stated if stated and stated in scale.readings else scale.readings[0]
    return scales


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
