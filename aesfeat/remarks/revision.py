"""What changed from a first draft to a second. Only what the texts show counts as improved."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback.draft import quoted
from aesfeat.remarks.feedback.needs import NEEDS
from aesfeat.support.messages import counted, first_few

Stretch = tuple[int, int]
MOST_COMPARED_FULLY, FEWEST_KEPT, MOSTLY = 3000, 3, 0.7
_TOKEN = re.compile(r"\w+(?:['’-]\w+)*|[^\w\s]")
_GAINS = {
    "position": "a position",
    "claim": "a reason",
    "evidence": "evidence",
    "counterclaim": "the other side",
    "rebuttal": "an answer to the other side",
    "conclusion": "a conclusion",
}


@dataclass(frozen=True)
class Revision:
    first: Feedback
    second: Feedback
    improved: tuple[str, ...]
    remaining: tuple[str, ...]
    """Sentences on what is still to do, or has become worse."""
    removed: tuple[Stretch, ...]
    """Offsets into the first text."""
    added: tuple[Stretch, ...]
    """Offsets into the second."""


def compare_drafts(first: Feedback, second: Feedback) -> Revision:
    """A step that is no longer given may only have made room for another, so that shows nothing."""
    changes = list(_changes(first.text, second.text))
    removed = _merged([old for old, _ in changes], first.text)
    added = _merged([new for _, new in changes], second.text)
    if not changes:
        return Revision(first, second, (), ("The two drafts have the same words.",), (), ())
    improved, remaining = list[str](), list[str]()
    for sentence, is_better in _marks(first, second):
        (improved if is_better else remaining).append(sentence)
    # An essay that got no remarks was not checked, which is not the same as having no faults.
    if all(one.strengths or one.steps or one.marks for one in (first, second)):
        improved += [*_gains(first, second, added), *_sentences(first, second)]
        remaining += _still(first, second)
    improved += _corrections(first, second, changes)
    return Revision(first, second, tuple(improved), tuple(remaining), removed, added)


def _changes(first: str, second: str) -> Iterator[tuple[Stretch, Stretch]]:
    """Each stretch of the first text that differs, and what stands there in the second."""
    old, new = (list(_TOKEN.finditer(text)) for text in (first, second))
    before, after = [[token[0].replace("’", "'") for token in tokens] for tokens in (old, new)]
    is_long = len(old) + len(new) > MOST_COMPARED_FULLY
    for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=is_long).get_opcodes():
        if kind != "equal":
            yield _stretch(old[a:b]), _stretch(new[c:d])


def _stretch(tokens: Sequence[re.Match[str]]) -> Stretch:
    return (tokens[0].start(), tokens[-1].end()) if tokens else (0, 0)


def _merged(stretches: Sequence[Stretch], text: str) -> tuple[Stretch, ...]:
    """A word or two that both texts have amid new ones is chance."""
    found: list[Stretch] = []
    for start, end in (own for own in stretches if own[0] < own[1]):
        if found and len(text[found[-1][1] : start].split()) < FEWEST_KEPT:
            start = found.pop()[0]
        found.append((start, end))
    return tuple(found)


def _marks(first: Feedback, second: Feedback) -> Iterator[tuple[str, bool]]:
    for target, now in second.scores.items():
        before = first.scores.get(target)
        if not before or before.scale != now.scale or before.released == now.released:
            continue
        if before.released is None or now.released is None:
            continue
        is_better = (now.released > before.released) != now.scale.is_best_first
        what = f"The score for {target}" if len(second.scores) > 1 else "The score"
        ends = " to ".join(now.scale.name_of(score.released) for score in (before, now))
        doubt = "" if before.by_person and now.by_person else ", by the machine’s estimate"
        yield f"{what} {'rose' if is_better else 'fell'} from {ends}{doubt}.", is_better


def _gains(first: Feedback, second: Feedback, added: Sequence[Stretch]) -> Iterator[str]:
    """Parts of the argument that are newly written, and of which the first draft had fewer."""
    for kind, name in _GAINS.items():
        before, now = ([e for e in one.elements if e.type == kind] for one in (first, second))
        is_single = kind in ("position", "conclusion")
        if not first.elements or len(now) <= len(before) or (before and is_single):
            continue
        for element in now:
            new = sum(max(min(b, element.end) - max(a, element.start), 0) for a, b in added)
            words = second.text[element.start : element.end]
            if min(new / len(words), element.certainty) >= MOSTLY and words not in first.text:
                yield f"It adds {name}: {quoted(words)}"
                break


def _sentences(first: Feedback, second: Feedback) -> Iterator[str]:
    """Those that were marked, and that no longer stand as they were."""
    before, now = ([x for x in one.marks if x.is_on_a_sentence] for one in (first, second))
    for kind in dict.fromkeys(note.kind for note in before if note.kind in NEEDS):
        old = [first.text[note.start : note.end] for note in before if note.kind == kind]
        left = sum(note.kind == kind for note in now)
        if left < len(old) and sum(words in second.text for words in old) <= left:
            label = NEEDS[kind].label
            yield f"{label}: {counted(len(old), 'place')} before, and {left or 'none'} now."


def _corrections(
    first: Feedback, second: Feedback, changes: Sequence[tuple[Stretch, Stretch]]
) -> Iterator[str]:
    """A slip that was cut with its sentence was not corrected."""
    notes, made = [note for note in first.marks if note.fix], []
    for note in notes:
        there = (new for (a, b), new in changes if a < note.end and note.start < b)
        fix = rf"(?<!\w)(?:{'|'.join(map(re.escape, note.fix.split('/')))})(?!\w)"
        nearby = (second.text[a:b].replace("’", "'") for a, b in there)
        if found := next(filter(None, (re.search(fix, text) for text in nearby)), None):
            made.append(f"“{found[0]}”")
    if made:
        examples = first_few(dict.fromkeys(made), 4)
        yield f"It makes {len(made)} of the {counted(len(notes), 'correction')}: {examples}."


def _still(first: Feedback, second: Feedback) -> Iterator[str]:
    earlier = {step.kind for step in first.steps}
    labels = {s.kind: NEEDS[s.kind].label.lower() for s in second.steps if s.kind in NEEDS}
    if again := [label for kind, label in labels.items() if kind in earlier]:
        yield f"Still to work on: {', '.join(again)}."
    if others := [label for kind, label in labels.items() if kind not in earlier]:
        yield f"Next to work on: {', '.join(others)}."
    before, now = (sum(bool(note.fix) for note in one.marks) for one in (first, second))
    if now > before:
        yield f"It has {counted(now, 'correction')} to make, and the first draft had {before}."
