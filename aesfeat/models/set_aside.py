"""Only the student's essay is scored: a corpus without its headings, sources and sheets."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.recipe import Plan
from aesfeat.support.messages import counted, notice
from aesfeat.text.parts import PART_NAMES, Part, parts_of, without_parts


def found_parts(corpus: Corpus, plan: Plan | None = None) -> dict[str, tuple[Part, ...]]:
    """By ID, for the essays that have any. A plan may measure every text as written."""
    if plan and not plan.credit.sets_parts_aside:
        return {}
    found = ((e.id, parts_of(e.text, corpus.prompts[e.prompt])) for e in corpus)
    return {name: parts for name, parts in found if parts}


def essays_alone(corpus: Corpus, plan: Plan | None = None) -> Corpus:
    """The same rows without those parts. A text that holds nothing else becomes empty."""
    parts = found_parts(corpus, plan)
    essays = tuple(
        replace(e, text=without_parts(e.text, parts[e.id])) if e.id in parts else e for e in corpus
    )
    return replace(corpus, essays=essays)


def with_an_essay(corpus: Corpus, plan: Plan | None = None) -> Corpus:
    """As written, the texts that hold something of the student's."""
    return corpus.among(essays_alone(corpus, plan).written().ids)


def describe_parts(found: Iterable[Collection[Part]]) -> str:
    """A sentence about the parts of each essay, or none if there are no parts."""
    kinds = [{part.kind for part in parts} for parts in found if parts]
    counts = Counter(kind for own in kinds for kind in own)
    listed = [f"{name.lower()} ({counts[k]:,})" for k, name in PART_NAMES.items() if counts[k]]
    if not listed:
        return ""
    return f"Set aside and not scored, in {counted(len(kinds), 'essay')}: {', '.join(listed)}."


def notice_parts(corpus: Corpus, plan: Plan) -> None:
    if described := describe_parts(found_parts(corpus, plan).values()):
        notice(described)
