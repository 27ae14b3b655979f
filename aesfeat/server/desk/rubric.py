"""The scales that a teacher types, and the ratings that are typed or found on them."""

from collections.abc import Mapping

from aesfeat import AesfeatError, Corpus, Scale
from aesfeat.corpora.fields.extras import OUT_OF
from aesfeat.corpora.fields.ratings import ratings_of
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.names import column_key
from aesfeat.corpora.scale import Draft, draft_scale, fits, rating_of
from aesfeat.server.desk.store import Ratings
from aesfeat.server.desk.wording import FieldError, score_name
from aesfeat.support.messages import counted, shorten, shown

MOST_TRAITS, LONGEST_TRAIT, LONGEST_SCALE = 12, 40, 2000
LONE_TRAIT = "score"


def read_rubric(form: Mapping[str, str]) -> dict[str, Scale]:
    """Each line of `traits` is a name, and after a colon any scale of its own."""
    common, scales = _scale(form.get("scale", ""), "scale"), dict[str, Scale]()
    lines = [line for line in form.get("traits", "").splitlines() if line.strip()]
    if len(lines) > MOST_TRAITS:
        raise FieldError("traits", f"Give at most {MOST_TRAITS} traits, a name to a line.")
    for number, line in enumerate(lines):
        start, colon, own = line.partition(":")
        name = start.strip(" \t-•*")
        if not 0 < len(name) <= LONGEST_TRAIT or column_key(name) in map(column_key, scales):
            raise FieldError(
                "traits",
                f"{shown(line)}: each trait needs a name of its own, of up to {LONGEST_TRAIT} "
                "letters. Leave out the descriptions of its levels.",
            )
        before = "\n".join([*lines[:number], f"{start}{colon} "])
        after = "\n".join(["", *lines[number + 1 :]])
        if not (scale := _scale(own, "traits", before, after) if own.strip(" \t-•*") else common):
            raise FieldError("scale", f"Give the scale of {shown(name)}, such as 1 to 4.")
        scales[name] = scale
    return scales or ({LONE_TRAIT: common} if common else {})


def _scale(written: str, field: str, before: str = "", after: str = "") -> Scale | None:
    """`before` and `after` are the rest of the field's text."""
    try:
        scale = draft_scale(written[:LONGEST_SCALE]) if written.strip() else None
    except AesfeatError as error:
        raise FieldError(
            field,
            f"{shown(written.strip())} is not a scale. Write it as “1 to 6”, “1 to 5 by 0.5”, "
            "“out of 20”, “percent”, “A to F”, or as levels, such as “Poor, Fair, Good”.",
        ) from error
    if isinstance(scale, Draft) and scale.lacks_direction:
        question = (
            f"Which is the best level, {shown(scale.levels[0])} or {shown(scale.levels[-1])}?"
        )
        if direction(scale.levels) == 0:
            question = f"These levels are not in their usual order, so check it. {question}"
        answers = {
            f"“{shorten(own.levels[-1], LONGEST_TRAIT)}” is the best": f"{before}{own}{after}"
            for own in reversed(scale.readings)
        }
        raise FieldError(field, question, answers)
    return scale


def valid_rating(written: str, scale: Scale) -> float | None:
    """None if it is not on the scale."""
    return _on_scale(rating_of(written, scale), scale)


def _on_scale(value: float | None, scale: Scale) -> float | None:
    return float(scale.snap(value)) if value is not None and fits(value, scale) else None


def ratings_in(
    corpus: Corpus, scales: Mapping[str, Scale], stated: Scale | None, notes: list[str]
) -> Ratings:
    """Scores in the files count as the teacher's, if a whole column of them fits the scale."""
    columns: dict[str, dict[str, str]] = {}
    for essay in corpus:
        labels = essay.labels
        cells = {name: _mark(str(x), labels.get(name + OUT_OF)) for name, x in labels.items()}
        if essay.human is not None:
            own = score_name(corpus.prompts[essay.prompt].known_scale, essay.human)
            most = stated.maximum if stated and not stated.levels else None
            cells[LONE_TRAIT if len(scales) == 1 else str(corpus.target)] = _mark(own, most)
        for name, cell in cells.items():
            columns.setdefault(column_key(name), {})[essay.id] = cell
    ratings: Ratings = {}
    for trait, scale in scales.items():
        lone = columns.get(LONE_TRAIT, {}) if len(scales) == 1 else {}
        if not (cells := columns.get(column_key(trait), lone)):
            continue
        values, how = ratings_of(list(cells.values()), scale)
        fitting = {
            i: x for i, cell in cells.items() if (x := _on_scale(values[cell], scale)) is not None
        }
        found = f"The files hold {counted(len(cells), 'score')}"
        found += f" for {trait}" * (len(scales) > 1)
        if len(fitting) < len(cells):
            notes.append(f"{found} on another scale, which are not used.")
        else:
            ratings[trait] = fitting
            notes.append(f"{found}, which count as your own{how and f': {how}'}.")
    return ratings


def _mark(value: str, most: float | None) -> str:
    return f"{value} / {most:g}" if most else value
