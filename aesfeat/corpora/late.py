"""A class is downloaded again with its late work, and each student keeps their ID."""

from collections.abc import Callable, Hashable, Iterable

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.fields.ids import NUMBERED
from aesfeat.corpora.formats.table import grouped
from aesfeat.corpora.names import person_key, unused_name

Signs = Callable[[Corpus, Essay], Iterable[Hashable]]


def with_earlier_ids(new: Corpus, earlier: Corpus) -> Corpus:
    """`new`, in which students who are in `earlier` have their IDs of then, and no others do.

    An ID that is only a row's number, or that tells namesakes apart, proves nothing by itself.
    """
    is_numbered = any(map(_is_numbered, (new, earlier)))

    def by_text(corpus: Corpus, essay: Essay) -> list[Hashable]:
        # Two students may hand in one text.
        writer = "" if is_numbered else _writer(corpus, essay)
        return [(writer, text) for text in _texts(corpus, essay)]

    def by_name(corpus: Corpus, essay: Essay) -> list[Hashable]:
        is_nameless = _is_numbered(corpus) and essay.id not in corpus.students
        return [] if is_nameless else [_writer(corpus, essay)]

    def by_id(corpus: Corpus, essay: Essay) -> list[Hashable]:
        return [essay.id]

    def by_student(corpus: Corpus, essay: Essay) -> list[Hashable]:
        """An ID gains its question or folder once the download has several."""
        is_plain = corpus is (earlier if any("/" in i for i in new.ids) else new)
        return [essay.id if is_plain else essay.id.rpartition("/")[2]]

    ids: dict[str, str] = {}
    for signs in (by_text, by_name) if is_numbered else (by_text, by_id, by_student):
        ids |= _pairs(new, earlier, signs, ids)
    taken = {*earlier.ids, *new.ids}
    for essay_id in (i for i in earlier.ids if i not in ids and i in new.ids):
        ids[essay_id] = unused_name(essay_id, taken)
        taken.add(ids[essay_id])
    return new.renamed(ids)


def _pairs(new: Corpus, earlier: Corpus, signs: Signs, found: dict[str, str]) -> dict[str, str]:
    """Of the essays that have no partner yet, those that alone share a sign."""
    own, theirs = (
        grouped((sign, e.id) for e in corpus if e.id not in done for sign in signs(corpus, e))
        for corpus, done in ((new, set(found)), (earlier, set(found.values())))
    )
    pairs = {theirs[s][0]: ids[0] for s, ids in own.items() if len(ids) == len(theirs[s]) == 1}
    # Essays that are unchanged need no sign of their own.
    pairs |= {i: i for s, ids in own.items() for i in set(ids) & set(theirs[s])}
    return {now: then for then, now in pairs.items()}


def _is_numbered(corpus: Corpus) -> bool:
    return NUMBERED in corpus.decisions


def _texts(corpus: Corpus, essay: Essay) -> set[str]:
    texts = essay.text, *(one.text for one in corpus.alternatives.get(essay.id, ()))
    return {" ".join(text.split()) for text in texts} - {""}


def _writer(corpus: Corpus, essay: Essay) -> str:
    return person_key(corpus.name_of(essay.id).rpartition("/")[2])
