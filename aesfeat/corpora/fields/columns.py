"""Which column plays which part."""

import re
from collections.abc import Collection, Sequence

from aesfeat.corpora import names
from aesfeat.corpora.formats.cells import is_unrated, parse_number, split_mark
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.public import KnownCorpus
from aesfeat.corpora.scale import Scale
from aesfeat.support.messages import AesfeatError, first_few, notice, option, shown

PROSE_WORDS = 8
SAMPLED_ROWS = 500
_SCORE_LIKE = re.compile(r"score|rating|(?<![a-z])(mark|grade)s?(?![a-z_ ]*level)", re.IGNORECASE)
_CHECKER = re.compile(r"similarity|plagiarism", re.IGNORECASE)
_NOT_SCORES = (
    *(*names.SECOND_RATING, *names.MINIMUM, *names.MAXIMUM, *names.SCALE, *names.STEP),
    *(*names.RATER, *names.RATER_ID),
)

LAST_YEAR = 13
SECONDARY_FROM = 6
"""Marks seldom keep to this and above, and the years of those who write essays mostly do."""
FEWEST_ALIKE, FEWEST_FOR_SPREAD = 3, 8
_EITHER = {"grade", "grades", "level", "year", "class"}
_BESIDE = (
    "student students pupil s school current your what which is are you in and or section group"
)
"""With any other word, as in "Essay grade" or "Grade / 10", the name is one of marks."""
_YEAR = re.compile(
    r"(?:years?|yr|y|grade|gr|g|class|form|klasse)[ .]{0,2}\d\d?[a-z]?|"
    r"\d\d?(?:st|nd|rd|th)(?: grade)?|"
    r"(?:[6-9]|1[0-3])[ -]?[a-z]|k|kindergarten|freshman|sophomore|junior|senior|"
    r"(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th(?: grade)?"
)


def mean_words(table: Table, column: str | int) -> float:
    """The mean length of the column's filled cells, over a spread of rows."""
    index = column if isinstance(column, int) else table.columns.index(column)
    rows = table.rows[:: len(table) // SAMPLED_ROWS + 1]
    lengths = [words for row in rows if (words := len(row[index][:2000].split()))]
    return sum(lengths) / len(lengths) if lengths else 0.0


def is_prose(table: Table, column: str | int) -> bool:
    return mean_words(table, column) >= PROSE_WORDS


def named_columns(table: Table, usual_names: Sequence[str]) -> list[str]:
    """All columns that bear one of these names, in the order of the names."""
    found = (c for n in usual_names for c in table.columns if column_key(c) == column_key(n))
    return list(dict.fromkeys(found))


def choose_text(table: Table, given: str | None) -> str:
    if given:
        return table.resolve(given, "text_col")
    usual = named_columns(table, names.TEXT)
    prose = [column for column in usual if is_prose(table, column)]
    if len(prose) > 1 and any(table.column(c) != table.column(prose[0]) for c in prose[1:]):
        raise AesfeatError(
            f"{table.name}: the essays could be in {' or '.join(map(repr, prose))}.",
            f"Choose with {option('text_col')}.",
            option="text_col",
        )
    if usual:
        return (prose or usual)[0]
    about_prompt = named_columns(table, (*names.PROMPT_EITHER, *names.PROMPT_TEXT, *names.SOURCE))
    prose = [c for c in table.columns if c not in about_prompt and is_prose(table, c)]
    if len(prose) == 1 and not _first_row_is_data(table, prose[0]):
        notice(
            f"{table.name}: the essays are taken from {shown(prose[0])}, the only column of prose.",
            f"Choose another with {option('text_col')}.",
        )
        return prose[0]
    raise AesfeatError(
        f"{table.name}: cannot tell which column holds the essays. The header has "
        f"{first_few(map(shown, table.columns), 30)}.",
        f"Name the column with {option('text_col')}.",
        "If that line is not a header, add one such as id,essay,score.",
        option="text_col",
    )


def _first_row_is_data(table: Table, prose: str) -> bool:
    if any(column_key(column) in names.USUAL_KEYS for column in table.columns):
        return False
    return len(prose.split()) > 3 or any(parse_number(c) is not None for c in table.columns)


def choose_id(table: Table, given: str | None, text: str | None) -> str | None:
    if given:
        return table.resolve(given, "id_col")
    if found := table.find(names.ID):
        return found
    ending_in_id = [c for c in table.columns if re.search(r"(?i:[\W_]id)$|[a-z]I[Dd]$", c)]
    taken = {text, *named_columns(table, names.PROMPT_ID)}
    # Beside a first name, a column called Name may hold only the other part.
    taken |= {table.find(["name"]) if table.find((*names.FIRST_NAME, *names.SURNAME)) else None}
    for column in (*named_columns(table, names.WRITER_ID), *ending_in_id):
        distinct = {cell.strip() for cell in table.column(column)} - {""}
        if column not in taken and len(distinct) == len(table):
            return column
    return None


def choose_prompt(table: Table, given: str | None, known: KnownCorpus | None) -> None:
    """Give their roles to the columns of the prompt's name and text, which may be the same."""
    taken = table.roles["ID"], table.roles["essay"]
    usual = (*([known.prompt] if known else []), *names.PROMPT_ID, *names.PROMPT_EITHER)
    free = [c for c in named_columns(table, (*usual, *names.PROMPT_TEXT)) if c not in taken]
    filled = [column for column in free if any(map(str.strip, table.column(column)))]
    prompt = table.resolve(given, "prompt_col") if given else next(iter(filled), None)
    wordings = [
        column
        for column in named_columns(table, names.PROMPT_TEXT)
        if column in filled and column != prompt
        if column_key(column).endswith("text") or mean_words(table, column) > 2
    ]
    is_text = (prompt and column_key(prompt).endswith("text")) or (known and known.prompt_is_text)
    wording = next(iter(wordings), prompt if is_text else None)
    table.roles |= {"prompt": prompt, "prompt text": wording}


def _is_score_like(table: Table, column: str) -> bool:
    is_named_so = len(column) < names.LONGEST_USUAL_NAME and _SCORE_LIKE.search(column)
    if not is_named_so or _CHECKER.search(column):
        return False
    cells = table.column(column)[:SAMPLED_ROWS]
    return mean_words(table, column) < 3 or any(split_mark(cell)[1] for cell in cells)


def choose_target(
    table: Table,
    given: str | None,
    known: KnownCorpus | None,
    taken: Collection[str | None],
    scale: Scale | None = None,
    *,
    is_sheet: bool = False,
) -> str | None:
    """The rating column. One that came from a sheet of labels beats one of the corpus's own."""
    if given:
        return table.resolve(given, "target")
    excluded = {*taken, *named_columns(table, _NOT_SCORES)}
    free = [column for column in table.columns if column not in excluded]
    tiers = [named_columns(table, tier) for tier in names.SCORE_TIERS]
    joined = [[column for column in tier if column in table.cell_places] for tier in tiers[:2]]
    own = named_columns(table, [known.target]) if known else []
    score_like = [column for column in free if _is_score_like(table, column)]
    first = named_columns(table, names.FIRST_RATING)
    if known:
        # PERSUADE's and ELLIPSE's "grade" is the writer's year at school.
        ranked = [[c for c in own if c in table.cell_places], *joined, own, *tiers[:2]]
    else:
        ranked = [*joined, *tiers[:2], first, score_like, tiers[2]]
    empty = None
    for tier in ranked:
        years = [c for c in tier if c in free and holds_years(table, c, scale, is_sheet=is_sheet)]
        free = [column for column in free if column not in years]
        found = [column for column in tier if column in free]
        filled = [column for column in found if not all(map(is_unrated, table.column(column)))]
        if len(filled) > 1:
            raise AesfeatError(
                f"{table.name}: the ratings could be in {first_few(map(repr, filled), 12)}.",
                f"Choose one with {option('target')}.",
                option="target",
            )
        is_guess = not known and any(tier is weak for weak in ranked[-2:])
        # An empty "score" column means unrated essays, not that "grade" holds the ratings.
        if filled and not (empty and is_guess):
            if is_guess or tier is first:
                notice(
                    f"The ratings are taken from {filled[0]!r}.",
                    f"Choose others with {option('target')}.",
                )
            return filled[0]
        empty = empty or next(iter(found), None)
    return empty


def holds_years(table: Table, column: str, scale: Scale | None, *, is_sheet: bool = False) -> bool:
    """Whether the column is, or may well be, the writers' school year. A notice then says so.

    In a sheet of ratings, and in a column that is partly empty, marks are the likelier.
    """
    words = set(re.findall(r"[^\W\d_]+|/ ?\d", names.spaced(column)))
    if not words & _EITHER or words - _EITHER - set(_BESIDE.split()):
        return False
    cells, prompts = table.column(column), table.playing("prompt")
    filled = [(c.strip(), p) for c, p in zip(cells, prompts, strict=True) if not is_unrated(c)]
    values = list(dict.fromkeys(cell for cell, _ in filled))
    levels = {level.casefold() for level in scale.levels} if scale else set()
    if all(value.casefold() in levels for value in values):
        return False
    is_partial = is_sheet or column in table.cell_places or 3 * len(filled) <= 2 * len(cells)
    is_worded = 2 * sum(bool(_YEAR.fullmatch(cell.casefold())) for cell, _ in filled) > len(filled)
    if not (is_worded or _may_be_years(filled, scale, is_partial=is_partial)):
        return False
    notice(
        f"{table.name}: {column!r} is not taken for ratings, since {first_few(map(shown, values))} "
        "may be the school year.",
        f"If these are marks, name the column with {option('target')}.",
    )
    return True


def _may_be_years(
    filled: Sequence[tuple[str, str]], scale: Scale | None, *, is_partial: bool
) -> bool:
    numbers = [parse_number(cell) for cell, _ in filled]
    years = {number for number in numbers if number in range(1, LAST_YEAR + 1) and number}
    if not set(numbers) <= years:
        return False
    prompts = {prompt for _, prompt in filled}
    is_constant = len(set(filled)) == len(prompts) and len(filled) >= FEWEST_ALIKE * len(prompts)
    is_high = min(years) >= SECONDARY_FROM
    is_on_scale = bool(scale and not scale.levels and all(scale.fits(year) for year in years))
    if is_constant or (is_high and scale and not is_on_scale):
        return True
    if is_partial:
        return min(years) >= 9 and len(filled) >= FEWEST_FOR_SPREAD and not is_on_scale
    if scale and is_on_scale and scale.maximum < LAST_YEAR:
        return is_high and len(years) <= 3 and scale.maximum > SECONDARY_FROM
    is_narrow = min(years) >= 5 or (min(years) >= 3 and len(years) <= 3)
    return is_high or (is_narrow and len(filled) >= FEWEST_FOR_SPREAD)
