"""A rubric as it is typed, with a criterion to a line."""

import re
from collections.abc import Sequence

from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.rubric.cells import BULLETS, LONGEST_CRITERION, NUMBER, UNIT, fault, weight_in
from aesfeat.corpora.rubric.rows import Found, Row
from aesfeat.corpora.scale import PERCENT, Draft, Scale, draft_scale
from aesfeat.support.messages import AesfeatError, Question, shorten, shown

LONGEST_SCALE, MOST_LEVEL_WORDS, MOST_UNKNOWN_WORDS = 2000, 6, 3
_HEADING = re.compile(
    r"[^:]{0,90}\brubric(?: \(.*\))?\W*|(?:student )?(?:name|date|class):[ _]*(?:_.*)?", re.I
)
_WEIGHT_FIRST = re.compile(
    rf"\W{{0,3}}((?P<amount>{NUMBER}) ?{UNIT})[ ):–—-]+(?P<name>[^.]{{1,{LONGEST_CRITERION}}})",
    re.I,
)
_TRAIT = re.compile(
    r"(?:content|ideas|thesis|evidence|analysis|organi[sz]ation|structure|introduction|body|"
    r"conclusion|style|voice|language|vocabulary|grammar|spelling|mechanics|conventions)"
    r"(?: and | ?[&/,]| paragraphs?$| statement$|$)",
    re.IGNORECASE,
)


def read_lines(lines: Sequence[str]) -> Found:
    """Each line is a name, and after a colon any scale of its own, or what it is about."""
    rows, above, is_in_a_list = list[Row](), list[str](), False
    for number, line in enumerate(lines):
        start, colon, rest = line.partition(":")
        if not rows and lines[number + 1 :] and _HEADING.fullmatch(line):
            above.append(line)
            continue
        # Under a line with its points stand its parts, whose points it has already.
        is_a_part = line[0] in BULLETS and not is_in_a_list
        if rows and rows[-1].weight and (is_a_part or (line[-1] == "." and _is_unweighted(line))):
            rows[-1].about = f"{rows[-1].about}\n{line}".strip()
            continue
        is_in_a_list = line[0] in BULLETS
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
    return Found(rows, above)


def _is_unweighted(line: str) -> bool:
    return ":" not in line and not Row.named(line).weight


def weights_last(lines: list[str]) -> list[str]:
    """Lines such as "30 points: Content" would pass for levels."""
    found = {at: own for at, line in enumerate(lines) if (own := _WEIGHT_FIRST.fullmatch(line))}
    if len(found) < max(2, len(lines) - 2):
        return lines
    amounts = [parse_number(own["amount"]) or 0 for own in found.values()]
    is_whole = all("%" in own[1] for own in found.values()) and sum(amounts) == PERCENT
    are_traits = 2 * sum(bool(_TRAIT.match(own["name"])) for own in found.values()) > len(found)
    if not (is_whole or are_traits):
        return lines
    return [
        f"{own['name']} ({own[1]})" if (own := found.get(at)) else x for at, x in enumerate(lines)
    ]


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
