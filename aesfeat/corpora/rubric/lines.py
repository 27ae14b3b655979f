"""A rubric as it is typed, with a criterion to a line."""

from collections.abc import Mapping

from aesfeat.corpora.corpus import UNNAMED
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.names import column_key
from aesfeat.corpora.scale import Draft, Scale, draft_scale
from aesfeat.support.messages import AesfeatError, Question, shorten, shown

MOST_CRITERIA, LONGEST_CRITERION, LONGEST_SCALE = 12, 40, 2000
BULLETS = " \t-•*"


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
