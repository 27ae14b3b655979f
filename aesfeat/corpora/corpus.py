"""Essays, their prompts and their ratings, as plain data."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.support.messages import AesfeatError, option

LONE_PROMPT = "all"
"""The prompt ID of a corpus that has no prompt column."""
UNNAMED = "score"
"""The name of a target that is no column."""
Value = TypeVar("Value")


class Alternative(NamedTuple):
    """One of a student's files or attempts."""

    name: str
    text: str


@dataclass(frozen=True)
class Prompt:
    """An assignment. `source` is its reading passage, if it has one."""

    id: str
    text: str = ""
    source: str = ""
    scale: Scale | None = None
    rater_factor: float = 1.0
    """How many times one rater's score the target is: 2 where two ratings are added."""
    grade: float | None = None
    """The writers' school grade, as counted in the United States."""
    has_reading: bool | None = None
    """Whether it sets a reading, where that is stated. The passage need not be given."""
    handout: str = field(default="", compare=False, repr=False)
    """What these essays' writers were given, where a saved model's own wording is the `text`."""

    def filled_from(self, known: "Prompt") -> "Prompt":
        """With the grade and kind that are known of the same assignment, where none is stated."""
        grade = known.grade if self.grade is None else self.grade
        has_reading = known.has_reading if self.has_reading is None else self.has_reading
        return replace(self, grade=grade, has_reading=has_reading)

    @property
    def known_scale(self) -> Scale:
        if self.scale is None:
            raise AesfeatError(
                f"Prompt {self.id!r} has no score scale, and no ratings to infer one from.",
                f"Give it with {option('scale', 'MIN:MAX[:STEP]')} or in the prompts file.",
                option="scale",
            )
        return self.scale


@dataclass(frozen=True, slots=True)
class Essay:
    id: str
    prompt: str
    text: str
    human: float | None = None
    """The target rating."""
    raters: tuple[float | None, ...] = ()
    """The first and second independent ratings, where the corpus has them."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """Values of the group columns, for fairness statistics only."""
    labels: Mapping[str, float] = field(default_factory=dict)
    """Other numeric or yes/no columns, such as other ratings and thesis errors."""
    split: str | None = None
    """The essay's part of an official split: train, tune or test."""
    rated_by: str = ""
    """Who gave the rating, for the statistics of raters only."""
    unscored: str = ""
    """What else the writer handed in, such as a note. Only the wellbeing check reads it."""

    @property
    def handed_in(self) -> str:
        return f"{self.text}\n\n{self.unscored}" if self.unscored else self.text

    @property
    def is_empty(self) -> bool:
        return not self.text or self.text.isspace()


@dataclass(frozen=True)
class Corpus:
    """Essays in input order, and the prompts that they answer.

    Their ratings and scales are those of the first target. `targets` has every target's.
    """

    essays: tuple[Essay, ...]
    prompts: Mapping[str, Prompt]
    target: str | None = None
    """The name of the rating column."""
    decisions: tuple[str, ...] = ()
    """How the files were read, a sentence for each decision."""
    sources: tuple[Path, ...] = ()
    """The files and folders that were read."""
    labelled: tuple[str, ...] = ()
    """The IDs of the essays whose rating came from `labels`."""
    unread: Mapping[str, str] = field(default_factory=dict)
    """By essay ID, why a file gave no text. These essays are empty."""
    students: Mapping[str, str] = field(default_factory=dict)
    """By essay ID, the writer's name, where a platform gives one beside its number."""
    others: Mapping[str, "Corpus"] = field(default_factory=dict)
    """The further targets, as they were read. `targets` matches them to these essays by ID."""
    alternatives: Mapping[str, tuple[Alternative, ...]] = field(default_factory=dict)
    """By essay ID, every text of a student who handed in more than the essay, the latest first."""

    @classmethod
    def of(cls, targets: Mapping[str, "Corpus"]) -> "Corpus":
        """One corpus from the same essays as they are rated for each target."""
        (name, first), *others = targets.items()
        return replace(first, target=name, others=dict(others))

    @property
    def targets(self) -> dict[str, "Corpus"]:
        """For each target, these essays with only that target's ratings and scales."""
        first = replace(self, others={}) if self.others else self
        others = {name: first._rated_as(other, name) for name, other in self.others.items()}
        return {self.target or UNNAMED: first, **others}

    def _rated_as(self, other: "Corpus", target: str) -> "Corpus":
        rated = {essay.id: essay for essay in other}
        blank = Essay("", "", "")
        essays = (
            replace(essay, human=own.human, raters=own.raters, labels=own.labels)
            for essay in self
            for own in [rated.get(essay.id, blank)]
        )
        prompts = {
            name: replace(prompt, scale=own.scale, rater_factor=own.rater_factor)
            for name, prompt in self.prompts.items()
            for own in [other.prompts.get(name, Prompt(name))]
        }
        named = replace(self, target=target, decisions=other.decisions, labelled=other.labelled)
        return replace(named, prompts=prompts).with_essays(essays)

    def __len__(self) -> int:
        return len(self.essays)

    def __iter__(self) -> Iterator[Essay]:
        return iter(self.essays)

    def __repr__(self) -> str:
        return f"Corpus({len(self):,} essays, {len(self.prompts):,} prompts)"

    @property
    def ids(self) -> list[str]:
        return [essay.id for essay in self.essays]

    @property
    def texts(self) -> list[str]:
        return [essay.text for essay in self.essays]

    @property
    def human(self) -> np.ndarray:
        """The ratings, with NaN for unrated essays."""
        return np.array([np.nan if e.human is None else e.human for e in self.essays], dtype=float)

    def name_of(self, essay_id: str) -> str:
        return self.students.get(essay_id, essay_id)

    def with_essays(self, essays: Iterable[Essay]) -> "Corpus":
        """These essays, with only the prompts that they answer."""
        kept = tuple(essays)
        used = {essay.prompt for essay in kept}
        prompts = {name: prompt for name, prompt in self.prompts.items() if name in used}
        rated = {essay.id for essay in kept if essay.human is not None} if self.labelled else ()
        labelled = tuple(essay_id for essay_id in self.labelled if essay_id in rated)
        return replace(self, essays=kept, prompts=prompts, labelled=labelled)

    def renamed(self, ids: Mapping[str, str]) -> "Corpus":
        """With a new ID for each of these old ones."""

        def moved(by_id: Mapping[str, Value]) -> dict[str, Value]:
            return {ids.get(old, old): value for old, value in by_id.items()}

        return replace(
            self,
            essays=tuple(replace(essay, id=ids.get(essay.id, essay.id)) for essay in self),
            labelled=tuple(ids.get(old, old) for old in self.labelled),
            unread=moved(self.unread),
            students=moved(self.students),
            others={target: own.renamed(ids) for target, own in self.others.items()},
            alternatives=moved(self.alternatives),
        )

    def where(self, keep: Callable[[Essay], bool]) -> "Corpus":
        return self.with_essays(filter(keep, self.essays))

    def among(self, ids: Iterable[str]) -> "Corpus":
        wanted = set(ids)
        return self.where(lambda essay: essay.id in wanted)

    def on_prompts(self, prompts: Container[str]) -> "Corpus":
        return self.where(lambda essay: essay.prompt in prompts)

    def take(self, rows: Iterable[int]) -> "Corpus":
        return self.with_essays(self.essays[row] for row in rows)

    def chunks(self, size: int) -> Iterator["Corpus"]:
        return (self.with_essays(self.essays[at : at + size]) for at in range(0, len(self), size))

    def written(self) -> "Corpus":
        return self.where(lambda essay: not essay.is_empty)

    def __add__(self, other: "Corpus") -> "Corpus":
        prompts = {**self.prompts, **other.prompts}
        others = {name: own + other.others.get(name, own) for name, own in self.others.items()}
        return replace(
            self,
            essays=self.essays + other.essays,
            prompts=prompts,
            unread={**other.unread, **self.unread},
            students={**other.students, **self.students},
            others=others,
            alternatives={**other.alternatives, **self.alternatives},
        )

    def rated(self) -> "Corpus":
        """The essays that a model can learn from: rated, and not empty."""
        return self.where(lambda essay: essay.human is not None and not essay.is_empty)

    def without_ratings(self) -> "Corpus":
        """The same essays with nothing but their IDs, prompts and text."""
        bare = self.with_essays(Essay(e.id, e.prompt, e.text) for e in self.essays)
        others = {name: other.without_ratings() for name, other in self.others.items()}
        return replace(bare, others=others)

    def rows_by_prompt(self) -> dict[str, np.ndarray]:
        """The positions of each prompt's essays."""
        rows: dict[str, list[int]] = {prompt: [] for prompt in self.prompts}
        for row, essay in enumerate(self.essays):
            rows[essay.prompt].append(row)
        return {prompt: np.array(found) for prompt, found in rows.items() if found}

    def by_prompt(self) -> dict[str, "Corpus"]:
        return {prompt: self.take(rows) for prompt, rows in self.rows_by_prompt().items()}
