"""What becomes of a class's essays and marks when work comes late or the rubric is corrected."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from aesfeat.corpora.corpus import Alternative, Corpus, Essay
from aesfeat.corpora.formats.table import grouped
from aesfeat.corpora.late import with_earlier_ids
from aesfeat.corpora.names import column_key, person_key, unused_name
from aesfeat.corpora.rubric import Rubric
from aesfeat.corpora.scale import Scale, named_level
from aesfeat.support.messages import AesfeatError, Question
from aesfeat.workflows.class_marks import Ratings

KEEP, CONVERT = "keep", "convert"
FIRST_FILE, LATER_FILE = "The first file", "A later file"
MOST_EXAMPLES = 3


def with_work(essays: Corpus, new: Corpus, students: Mapping[str, str]) -> Corpus:
    """New students come last, and a new text takes the place of a student's own, which is kept.

    `students` are names by ID, also of those who have no essay yet.
    """
    new = with_earlier_ids(new, essays)
    bearers = grouped((person_key(name), student) for student, name in students.items())
    loose = set(new.ids).difference(essays.ids, new.students)
    named = {i: own[0] for i in loose if len(own := bearers[person_key(i)]) == 1}
    for essay in (new := new.renamed({i: to for i, to in named.items() if to not in new.ids})):
        name = new.students.get(essay.id) or students.get(essay.id, "")
        essays = with_essay(essays, new, essay, name)
    return essays


def with_essay(essays: Corpus, read: Corpus, essay: Essay, name: str) -> Corpus:
    """One essay of those that were `read`. A text that came before is nothing new."""
    (prompt,), key = essays.prompts, essay.id
    essay = Essay(key, prompt, essay.text, unscored=essay.unscored)
    earlier = next((one for one in essays if one.id == key), None)
    files = list(essays.alternatives.get(key, ()))
    if earlier and not earlier.is_empty and earlier.text not in (file.text for file in files):
        files.append(Alternative(FIRST_FILE, earlier.text))
    if earlier and (essay.is_empty or essay.text in (file.text for file in files)):
        return essays
    for file in reversed(read.alternatives.get(key) or [Alternative(LATER_FILE, essay.text)]):
        if file.text not in (known.text for known in files):
            is_taken = file.name in (taken := {known.name for known in files})
            files.insert(0, file._replace(name=unused_name(file.name, taken)) if is_taken else file)
    unread = {i: why for i, why in essays.unread.items() if i != key}
    listed = [essay if one.id == key else one for one in essays] if earlier else [*essays, essay]
    return replace(
        essays,
        essays=tuple(listed),
        unread=unread | ({key: read.unread[key]} if key in read.unread else {}),
        students={**({key: name} if name else {}), **essays.students},
        alternatives={**essays.alternatives, **({key: tuple(files)} if files[1:] else {})},
    )


def lone_essay(read: Corpus, student: str) -> Corpus:
    """As that student's."""
    if len(read) > 1:
        raise AesfeatError(f"This holds {len(read)} essays. Give one student’s file.")
    if not read.written():
        raise AesfeatError(next(iter(read.unread.values()), "This file holds no text."))
    return read.renamed({read.ids[0]: student})


class Move(NamedTuple):
    """Where a row's marks come from, and what each becomes."""

    source: str
    mark: Callable[[float], float]


def moves(before: Rubric, after: Rubric, given: Ratings, how: str) -> dict[str, Move]:
    """By new row. `how` is `keep` or `convert`, and is asked for where the two would differ."""
    sources, old, new = _sources(before, after), before.scales, after.scales
    ways = {
        way: {
            row: Move(was, _mark(old[was], new[row], is_kept=way == KEEP))
            for row, was in sources.items()
        }
        for way in (KEEP, CONVERT)
    }
    examples = {
        old[was].name_of(value): [new[row].name_of(own[row].mark(value)) for own in ways.values()]
        for row, was in sources.items()
        for value in sorted(set(given.get(was, {}).values()), reverse=True)
        if old[was] != new[row]
    }
    if how in ways or all(own == [name, name] for name, own in examples.items()):
        return ways.get(how, ways[KEEP])

    def label(start: str, way: int) -> str:
        told = [f"{name} becomes {own[way]}" for name, own in examples.items() if name != own[way]]
        more = ", and so on" * (len(told) > MOST_EXAMPLES)
        return f"{start} ({', '.join(told[:MOST_EXAMPLES])}{more})" if told else start

    answers = {label("Convert them in proportion", 1): CONVERT}
    if any(kept != converted for kept, converted in examples.values()):
        answers[label("Keep them as I gave them", 0)] = KEEP
    raise Question("You have given marks on the old scale. What should they be?", "marks", answers)


def _sources(old: Rubric, new: Rubric) -> dict[str, str]:
    """A row keeps its marks by its name, or else by its place and its descriptors."""
    known = {column_key(name): name for name in old.scales}
    found = {name: known[column_key(name)] for name in new.scales if column_key(name) in known}
    gone = [row for row in old.criteria if row.name not in found.values()]
    come = [row for row in new.criteria if row.name not in found]
    for row, was in zip(come, gone, strict=True) if len(come) == len(gone) else ():
        own, earlier = ({level.descriptor for level in one.levels} - {""} for one in (row, was))
        if own & earlier or not earlier:
            found[row.name] = was.name
    return found


def _mark(old: Scale, new: Scale, *, is_kept: bool) -> Callable[[float], float]:
    def mark(value: float) -> float:
        same = named_level(old.level_of(value), new) if old.levels and new.levels else None
        if is_kept and same is not None:
            return same
        if is_kept and not old.levels and not new.levels:
            return float(new.snap(value))
        share = 1 - old.to_unit(value) if old.is_best_first else old.to_unit(value)
        return value if old == new else float(new.snap(new.from_unit(share)))

    return mark
