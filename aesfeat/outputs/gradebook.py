"""`gradebook.csv`: the teacher's own Moodle worksheet or Canvas gradebook, with the marks in."""

import html
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple, TypeVar

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.fields.ids import NUMBERED
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.names import column_key, name_key
from aesfeat.corpora.platforms.gradebooks import GradebookFile, read_gradebook
from aesfeat.corpora.scale import Scale
from aesfeat.corpora.traits import Traits
from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.outputs.scores_file import level_name
from aesfeat.stats.verdicts import WEAK_QWK
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, shown

Part = TypeVar("Part", Corpus, Results)
MARKED = "already marked"
NEARLY_FULL = 0.75
"""Ratings with no stated scale that reach this share of the points were given in points."""
_OVERALL = [column_key(name) for tier in names.SCORE_TIERS[:2] for name in tier]


class LeftOut(NamedTuple):
    """A student or an essay that got no mark in the gradebook."""

    id: str
    name: str
    reason: str


def check_gradebook(
    corpus: Corpus | Traits, gradebook: str | Path, *, assignment: str | None = None
) -> bool:
    """Refuse early a file that cannot take these essays' marks. True if it takes comments."""
    book, corpus = read_gradebook(gradebook), _counting(corpus)[0]
    column = book.column_for(_match(book, corpus).keys(), assignment)
    if "<" not in book.layout.out_of[column]:
        book.points(column)  # Also where no scale is known yet.
    for scale in {p.scale for p in corpus.prompts.values() if p.scale}:
        _mark([(scale.maximum, scale)], book, column)
    return book.layout.comment is not None


def write_gradebook(
    results: Results | Mapping[str, Results],
    gradebook: str | Path,
    path: str | Path,
    *,
    assignment: str | None = None,
    comments: Mapping[str, str] | None = None,
) -> list[LeftOut]:
    """Write a copy of `gradebook` with the final scores as marks, and give those who got none.

    `assignment` names a column of Canvas's. `comments` are plain text by essay ID, for Moodle.
    """
    if Path(path).resolve() == Path(gradebook).expanduser().resolve():
        raise AesfeatError(f"Writing to {path} would replace your own gradebook. Choose another.")
    book, counting = read_gradebook(gradebook), _counting(results)
    essays = {essay.id: essay for part in counting for essay in part.corpus}
    rows = _match(book, counting[0].corpus.with_essays(essays.values()))
    column, layout = book.column_for(rows.keys(), assignment), book.layout
    finals, flags = _finals(counting)
    left, filled = [], 0
    for row, student in layout.students.items():
        essay, cells = rows.get(row), book.table.rows[row]
        if book.is_marked(row, column):
            reason = MARKED
        elif essay is None:
            reason = "no essay"
        elif row in layout.locked:
            reason = "the grade is locked"
        elif essay.id in flags:
            reason = flags[essay.id]
        else:
            cells[column], filled = _mark(finals[essay.id], book, column), filled + 1
            comment = (comments or {}).get(essay.id)
            if comment and layout.comment is not None and not cells[layout.comment].strip():
                cells[layout.comment] = _as_html(comment)
            continue
        left.append(LeftOut(student, layout.names[row], reason))
    matched = {essay.id for essay in rows.values()}
    left += [LeftOut(i, "", "not in the gradebook") for i in essays if i not in matched]
    book.save(Path(path))
    if isinstance(results, Mapping) and len(results) > 1:
        targets = ", ".join(str(part.corpus.target) for part in counting)
        notice(f"The gradebook's marks are {'the mean of ' * (len(counting) > 1)}{targets}.")
    _announce(book, column, next(iter(counting[0].corpus.prompts.values())).known_scale, filled)
    for part in counting:
        _warn_if_weak(part)
    return left


def _warn_if_weak(results: Results) -> None:
    tested = metrics(results)["mean"]
    if tested["n"] >= FEWEST_RATED and (tested["qwk"] or 0) < WEAK_QWK:
        notice(
            f"Check the machine's marks before you import them: it agrees weakly with your "
            f"{tested['n']:,} ratings (QWK {tested['qwk'] or 0:.2f}). Rating more usually helps."
        )


def write_left_out(left: Sequence[LeftOut], path: Path) -> None:
    """List them in a file, and name in notices those who need a person."""
    write_csv(path, ["\ufeffid", "name", "reason"], left)
    by_reason = defaultdict(list)
    for one in left:
        named = f"{one.name} ({one.id})" if one.name else one.id
        by_reason[one.reason.partition(":")[0]].append(named)
    for reason, named_all in by_reason.items():
        who = counted(len(named_all), "student") if reason == MARKED else first_few(named_all, 30)
        notice(f"No new mark in the gradebook ({reason}): {who}.")


def _counting(by_target: Part | Mapping[str, Part]) -> list[Part]:
    """Of several targets, the overall one gives the mark. Without one, all do."""
    if not isinstance(by_target, Mapping):
        return [by_target]
    overall = [target for key in _OVERALL for target in by_target if column_key(target) == key]
    return [by_target[target] for target in overall[:1] or by_target]


def _match(book: GradebookFile, corpus: Corpus) -> dict[int, Essay]:
    """By row. In an ID such as Q1/101, the student is the last part."""
    name, students = book.table.name, [essay.id.rpartition("/")[2] for essay in corpus]
    found = book.rows_of(set(students))
    # A few equal numbers may be chance, and would give marks to the wrong students.
    is_few = 2 * len(found) < min(len(set(students)), len(book.layout.students))
    if not found or is_few or NUMBERED in corpus.decisions:
        own, theirs = first_few(corpus.ids[:3]), first_few([*book.layout.students.values()][:3])
        raise AesfeatError(
            f"The essays' IDs, such as {own}, are not those of the students in {name}, such as "
            f"{theirs}. Give this assignment's own file, or choose a column of logins or addresses "
            "with --id-col."
        )
    counts = Counter(found[student] for student in students if student in found)
    if twice := [s for s in found if counts[found[s]] > 1]:
        raise AesfeatError(
            f"{name} takes one mark from each student, and {shown(min(twice))} has several essays. "
            "Choose one question or folder with --only-prompts."
        )
    return {found[s]: essay for s, essay in zip(students, corpus, strict=True) if s in found}


def _finals(counting: list[Results]) -> tuple[dict[str, list[tuple[float, Scale]]], dict[str, str]]:
    """Each essay's final scores, or why a person must give them. A rating outweighs a flag."""
    finals: dict[str, list[tuple[float, Scale]]] = {}
    reasons = {}
    for results in counting:
        for score in results.scores:
            rating = results.overrides.get(score.id, score.human)
            if (final := score.score if rating is None else rating) is None:
                reasons[score.id] = f"not scored: {results.corpus.unread.get(score.id, 'no text')}"
            elif rating is None and score.warnings:
                reasons[score.id] = f"flagged: {', '.join(flag.name for flag in score.warnings)}"
            else:
                scale = results.corpus.prompts[score.prompt].known_scale
                finals.setdefault(score.id, []).append((final, scale))
    return finals, reasons


def _mark(finals: list[tuple[float, Scale]], book: GradebookFile, column: int) -> str:
    """A score's share of the scale's top is its share of the points: 4 of 6 is 66.67 of 100."""
    if len(words := book.layout.out_of[column].split("<")) > 1:
        ranks = [_rank(score, scale, words, book.table.name) for score, scale in finals]
        return words[int(mean(ranks) + 0.5)]
    points, shares = book.points(column), []
    for score, scale in finals:
        is_in_points = scale.inferred and NEARLY_FULL * points <= scale.maximum <= points
        floor, top = (
            min(scale.minimum, 0),
            points if is_in_points and not scale.levels else scale.maximum,
        )
        shares.append((float(scale.clip(score)) - floor) / (top - floor))
    return book.written(points * mean(shares), column)


def _rank(score: float, scale: Scale, words: list[str], name: str) -> int:
    """In a scale of words: the level of the same name, or else in the same place."""
    keys = list(map(name_key, words))
    own = [name_key(level_name(scale, point) or f"{point:g}") for point in scale.points]
    place = round(float(scale.to_unit(scale.clip(score))) * (len(own) - 1))
    if set(own) <= set(keys):
        return keys.index(own[place])
    if len(own) != len(words):
        raise AesfeatError(
            f"{name} takes the levels {', '.join(words)}, which the scale {scale} doesn't fit. "
            f'Rate with those levels, and give --scale "{",".join(words)}".'
        )
    return place


def _as_html(comment: str) -> str:
    paragraphs = (html.escape(part, quote=False) for part in comment.strip().split("\n\n"))
    return "".join(f"<p>{'<br>'.join(part.strip().splitlines())}</p>" for part in paragraphs)


def _announce(book: GradebookFile, column: int, scale: Scale, filled: int) -> None:
    low, high = (_mark([(end, scale)], book, column) for end in (scale.minimum, scale.maximum))
    guessed = " If that is not the rubric's whole scale, give --scale." if scale.inferred else ""
    notice(
        f"{counted(filled, 'mark')} went into {shown(book.table.columns[column])}, where the scale "
        f"{scale} gives {low} to {high}.{guessed}"
    )
