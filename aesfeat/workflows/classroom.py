"""One teacher's class: its essays and ratings, and how late work and corrections change it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from aesfeat.corpora import sample
from aesfeat.corpora.corpus import LONE_PROMPT, UNNAMED, Corpus, Essay, Prompt
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.rubric import Rubric
from aesfeat.corpora.rubric.read import read_rubric
from aesfeat.corpora.scale import Scale
from aesfeat.models import strays
from aesfeat.models.scores import Passages
from aesfeat.models.teaching import Lesson
from aesfeat.models.trained import text_hashes
from aesfeat.models.wellbeing import disclosures
from aesfeat.support.context import in_context
from aesfeat.workflows import class_changes, class_files
from aesfeat.workflows.class_marks import Marks, Ratings, Scoring

SAMPLE_PROMPT = "late_start"
NO_WORDING = "The assignment’s wording was not given, so pasting it would earn credit."


@dataclass(frozen=True)
class Classroom:
    """A class's essays on one assignment, the rubric, and the teacher's own marks."""

    essays: Corpus
    """Unrated, and on one prompt."""
    rubric: Rubric
    """Its rows are the targets. A bare scale is one row, named `score`."""
    ratings: Ratings = field(default_factory=dict)
    """By target and essay ID. They were given without sight of a machine's score, so they teach."""
    changes: Ratings = field(default_factory=dict)
    """The marks that were given after the scoring. They stand, and teach nothing."""
    notes: Sequence[str] = ()
    """What the teacher should know of how the files were read."""

    @classmethod
    @in_context()
    def read(
        cls,
        source: Any,
        *,
        scale: str = "",
        rubric: str | Rubric = "",
        wording: str | None = None,
        passage: str | None = None,
        part: str = "",
        text_col: str | None = None,
        id_col: str | None = None,
        target: str | None = None,
    ) -> Self:
        """Read what `read_corpus` reads. Ratings in the files count if they fit the scale.

        `rubric` is as `read_rubric` takes or gives it. What is not given is taken from the files.
        Of several questions or folders, `part` names one, or is "*".
        """
        rubric = read_rubric(rubric, scale) if isinstance(rubric, str) else rubric
        columns = {"text_col": text_col, "id_col": id_col, "target": target}
        corpus, notes = class_files.read_on_scale(source, rubric.scales.get(UNNAMED), columns)
        corpus = class_files.one_assignment(corpus, part)
        found = next(iter(corpus.prompts.values()))
        stated = found.scale if found.scale and not found.scale.inferred else None
        rubric = rubric.settled(stated)
        wording = found.text if wording is None else clean_text(wording)
        passage = found.source if passage is None else clean_text(passage)
        if not wording:
            notes.append(NO_WORDING)
        ratings, said = class_files.ratings_in(corpus, rubric.scales, stated)
        return cls(_bare(corpus, wording, passage), rubric, ratings, notes=[*notes, *said])

    @classmethod
    def sample(cls) -> Self:
        """Forty model-written essays, all rated."""
        corpus = read_corpus(sample.ESSAYS, prompts=sample.PROMPTS, only_prompts=[SAMPLE_PROMPT])
        (prompt,) = corpus.prompts.values()
        essays = replace(_bare(corpus, prompt.text, ""), decisions=())
        ratings = {essay.id: essay.human for essay in corpus if essay.human is not None}
        note = (
            "The sample’s essays are model-written. They show the steps, and nothing of accuracy."
        )
        rubric = Rubric.of({UNNAMED: prompt.known_scale})
        return cls(essays, rubric, {UNNAMED: ratings}, notes=[note])

    def with_work(
        self, read: Corpus, *, students: Mapping[str, str] | None = None, student: str = ""
    ) -> Self:
        """With the late essays and new drafts among those that were `read`.

        `students` are a gradebook's names by ID, and `student` is the ID of a lone essay's writer.
        """
        known = {**self.essays.students, **(students or {})}
        if student:
            read = class_changes.lone_essay(read, student)
            name = known.get(student, "")
            essays = class_changes.with_essay(self.essays, read, read.essays[0], name)
            return replace(self, essays=essays).with_text(student, read.texts[0])
        return replace(self, essays=class_changes.with_work(self.essays, read, known))

    def with_text(self, student: str, text: str) -> Self:
        """With another of the student's `alternatives` as their essay."""
        essays = (replace(e, text=text) if e.id == student else e for e in self.essays)
        return replace(self, essays=self.essays.with_essays(essays))

    def with_wording(self, wording: str, passage: str) -> Self:
        prompt = replace(self.prompt, text=clean_text(wording), source=clean_text(passage))
        notes = [note for note in self.notes if note != NO_WORDING or not prompt.text]
        return replace(self, essays=replace(self.essays, prompts={prompt.id: prompt}), notes=notes)

    def moves_to(self, rubric: Rubric, marks: str = "") -> dict[str, class_changes.Move]:
        """By row of a corrected rubric, the row whose marks it takes, and what each becomes.

        Where a scale has changed, a `Question` asks whether to `keep` or `convert` the marks.
        """
        return class_changes.moves(self.rubric, rubric, self.given, marks)

    @property
    def scales(self) -> dict[str, Scale]:
        return self.rubric.scales

    @property
    def prompt(self) -> Prompt:
        (prompt,) = self.essays.prompts.values()
        return prompt

    @property
    def corpus(self) -> Corpus:
        """The essays with each target's ratings and scale."""
        targets = {}
        for target, scale in self.scales.items():
            given = self.ratings.get(target, {})
            essays = tuple(replace(essay, human=given.get(essay.id)) for essay in self.essays)
            prompts = {self.prompt.id: replace(self.prompt, scale=scale)}
            targets[target] = replace(self.essays, essays=essays, prompts=prompts, target=target)
        return Corpus.of(targets)

    @property
    def given(self) -> Ratings:
        """Every mark of the teacher's, wherever it was given."""
        return {t: {**self.ratings.get(t, {}), **self.changes.get(t, {})} for t in self.scales}

    @property
    def marked(self) -> set[str]:
        """The IDs of the essays that have the teacher's mark for every target."""
        return set(self.essays.ids).intersection(*self.given.values())

    @property
    def rated(self) -> set[str]:
        """The IDs of the essays that have a text and every target's rating."""
        given = (self.ratings.get(target, {}) for target in self.scales)
        return set(self.essays.written().ids).intersection(*given)

    def lessons(self, taught: Sequence[Lesson], outdated: Collection[str] = ()) -> list[Lesson]:
        """A scoring's lessons, with the teacher's marks as they now stand.

        A mark that was not `taught` has no profile, and so only stays with its essay.
        """
        essays, found = self.essays.written(), []
        hashes = dict(zip(essays.ids, text_hashes(essays), strict=True))
        for target, given in self.given.items():
            own: Lesson = next((one for one in taught if one["target"] == target), {})
            profiles = dict(zip(own.get("hashes", ()), own.get("profiles", ()), strict=True))
            marks = {hashes[i]: given[i] for i in hashes if i in given and i not in outdated}
            lesson = {
                "target": target,
                "scale": self.scales[target].as_cell(),
                "model": own.get("model", ""),
                "hashes": list(marks),
                "ratings": list(marks.values()),
                "profiles": list(map(profiles.get, marks)),
            }
            found += [lesson] * bool(marks)
        return found

    def passages_to_read(self) -> dict[str, Passages]:
        """By essay ID, where the writer may be telling of danger."""
        return disclosures(self.essays)

    def describe_strays(self, passed_over: Mapping[str, str]) -> str:
        """Such as `Ana Ruiz (on another subject), 17 (not in English)`."""
        return strays.listed(passed_over, self.essays)

    def marks(self, scoring: Scoring, **more: Any) -> Marks:
        """As they stand. `more` are the other fields of `Marks`."""
        return Marks(self.corpus, self.rubric, self.changes, scoring, **more)


def _bare(corpus: Corpus, wording: str, passage: str) -> Corpus:
    return Corpus(
        tuple(Essay(e.id, LONE_PROMPT, e.text, unscored=e.unscored) for e in corpus),
        {LONE_PROMPT: Prompt(LONE_PROMPT, wording, passage)},
        decisions=corpus.decisions,
        unread=corpus.unread,
        students=corpus.students,
        alternatives=corpus.alternatives,
    )
