"""A rubric as it is typed, with a criterion to a line."""

import re
from collections.abc import Sequence

from aesfeat.corpora.ladders import direction
from aesfeat.corpora.rubric.cells import BULLETS, LONGEST_CRITERION, fault, weight_in
from aesfeat.corpora.rubric.rows import Found, Row
from aesfeat.corpora.scale import Draft, Scale, draft_scale
from aesfeat.support.messages import AesfeatError, Question, shorten, shown

LONGEST_SCALE, MOST_LEVEL_WORDS, MOST_UNKNOWN_WORDS = 2000, 6, 3


def read_lines(lines: Sequence[str]) -> Found:
    """Each line is a name, and after a colon any scale of its own, or what it is about."""
    rows = []
    for number, line in enumerate(lines):
        start, colon, rest = line.partition(":")
        row, rest = Row.named(start), rest.strip(BULLETS)
        if not scale_in(rest) and (weight := weight_in(rest)):
            row.weight = weight
        elif _is_prose(rest):
            row.about = rest
        elif rest:
            if not scale_in(rest) and (weighted := Row.named(rest)).weight:
                row.weight, rest = weighted.weight, weighted.name
            before = "\n".join([*lines[:number], f"{start}{colon} "])
            after = "\n".join(["", *lines[number + 1 :]])
            row.scale = typed_scale(rest, "rubric", before, after)
        rows.append(row)
    sentences = [row.name for row in rows if row.name.endswith(".") and row.name.count(" ") > 1]
    if 0 < len(sentences) < len(rows):
        raise fault(
            f"{shown(sentences[0])} seems to describe a level, but does not say which. Start each "
            "descriptor with its level, as in “4: …”."
        )
    return Found(rows)


def _is_prose(text: str) -> bool:
    longest = max(len(part.split()) for part in re.split("[,;<>/|]", text))
    return longest > MOST_UNKNOWN_WORDS and not scale_in(text)


def scale_in(text: str) -> Scale | None:
    """If the text can be nothing but a scale."""
    try:
        scale = draft_scale(text[:LONGEST_SCALE])
    except AesfeatError:
        return None
    is_prose = any(len(level.split()) > MOST_LEVEL_WORDS for level in scale.levels)
    is_open = isinstance(scale, Draft) and scale.lacks_direction
    return None if is_open or (is_prose and not scale.is_order_stated) else scale


def typed_scale(written: str, name: str, before: str = "", after: str = "") -> Scale:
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
