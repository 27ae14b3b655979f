"""Suspects are cleared when their words tie them to the rest of the essay.

Examples, stories and conclusions stray from the topic or turn general, as padding does. But they
are brief, or take up the words of the text around them. The numbers were chosen on development
essays and padding.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.models.credit.judge import Verdict, WordJudge
from aesfeat.models.credit.sentences import Kind, general_stems, words_of
from aesfeat.models.credit.subjects import on_another_subject
from aesfeat.models.scores import Discounted
from aesfeat.scorers.assignments import asks_for_a_story

UNRELATED = frozenset({"stock", "empty", "off-topic"})
"""The reasons which say that a passage has little to do with the essay."""
FULL_SENTENCE, LONG_QUOTATION, SIGNING_OFF = 8, 12, 12
"""In words."""
ENOUGH_SENTENCES = 3.5
"""What an essay's untied passages must exceed in all, before any is discounted."""
EACH_TIE, EACH_TIE_IN_A_STORY, EACH_STRENGTH = 0.4, 1.0, 0.2
"""In sentences: what a shared word takes off, and what the judge's evidence adds."""
TOPIC_WORDS = 3
"""So many shared words are no ties for an `empty` passage, which does nothing but name them."""
CONCLUSION = 2.0
"""The sentences that a closing passage may have in addition, if it says that it sums up."""
UPHELD = 1.0
"""The strength that a suspect gains by having no ties. It is then past the lowest bar."""
BEYOND_DOUBT = 14.0
MUCH_REPEATED = 0.2
"""Of the text. So much is repetition even if it is all speech."""
_QUOTATION_MARK = re.compile(r"""["“”«»]|(?<!\w)['‘](?=\w)|[.,!?]['’]""")
_THE_WRITER = re.compile(r"\b(?:i|me|my|we|our)\b", re.IGNORECASE)
_SUMS_UP = re.compile(
    r"\b(?:conclu[sd]|in (?:closing|summary|short|the end)|to (?:sum|wrap|close)|all in all"
    r"|overall|as you can see|(?:that|this)(?: is|['’]?s) why|(?:these|those) reasons)",
    re.IGNORECASE,
)


class SecondJudge(WordJudge):
    """Another judge's verdicts, without the suspects that are cleared. It needs no encoder."""

    name = "credit-upheld"
    version = 4

    def __init__(self, first: WordJudge) -> None:
        super().__init__()
        self.first = first

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [self.first]

    def verdicts(self, batch: Batch) -> Iterator[Verdict]:
        rows = batch.block(self.first.name).values
        for text, row in zip(batch.texts, rows, strict=True):
            verdict = upheld(Verdict.from_row(row), text, batch.prompt)
            yield _with_other_subject(verdict, text, batch.prompt)


def _with_other_subject(verdict: Verdict, text: str, prompt: Prompt) -> Verdict:
    apart = (Discounted(s.start, s.stop, "off-topic") for s in on_another_subject(text, prompt))
    suspects = {**verdict.suspects, **dict.fromkeys(apart, BEYOND_DOUBT)}
    return replace(verdict, suspects=dict(sorted(suspects.items(), key=lambda pair: pair[0].start)))


@dataclass(frozen=True)
class _Suspect:
    start: int
    stop: int
    reasons: frozenset[str]
    stems: frozenset[str]
    weight: float
    """1 for a full sentence, less for a short one, and 0 for a line of speech."""


def upheld(verdict: Verdict, text: str, prompt: Prompt) -> Verdict:
    if not verdict.suspects:
        return verdict
    suspects = _suspects(verdict, text)
    untied = _untied(suspects, text, prompt, max(map(verdict.strength, UNRELATED)))
    is_dialogue = _is_dialogue([s for s in suspects if "repeats" in s.reasons], text)
    kept: dict[Discounted, float] = {}
    for found, strength in verdict.suspects.items():
        if found.reason in UNRELATED:
            if found.start in untied:
                kept[found] = strength + UPHELD
        elif not (found.reason == "repeats" and is_dialogue):
            kept[found] = strength
    return replace(verdict, suspects=kept)


def _suspects(verdict: Verdict, text: str) -> list[_Suspect]:
    spans: dict[tuple[int, int], set[str]] = {}
    for found in verdict.suspects:
        spans.setdefault((found.start, found.stop), set()).add(found.reason)
    suspects = []
    for (start, stop), reasons in spans.items():
        sentence = text[start:stop]
        length = len(words_of(sentence))
        is_saying = "stock" in reasons and length >= LONG_QUOTATION
        is_speech = _QUOTATION_MARK.search(sentence) and not is_saying
        weight = 0.0 if is_speech else min(length / FULL_SENTENCE, 1)
        suspects.append(_Suspect(start, stop, frozenset(reasons), _content(sentence), weight))
    return suspects


def _is_dialogue(repeats: Sequence[_Suspect], text: str) -> bool:
    """Lines such as `"Yes," I said.` come again and again in a story."""
    is_little = sum(s.stop - s.start for s in repeats) < MUCH_REPEATED * len(text)
    return is_little and sum(s.weight for s in repeats) < len(repeats) / 2


def _untied(suspects: Sequence[_Suspect], text: str, prompt: Prompt, strength: float) -> set[int]:
    """Where the sentences start whose passages stand apart from the essay and its task."""
    stops, starts = [0, *(s.stop for s in suspects)], [*(s.start for s in suspects), len(text)]
    between = [text[stop:start] for stop, start in zip(stops, starts, strict=True)]
    # No suspect vouches for another, or padding in two places would be tied to itself.
    known = _content(" ".join(between))
    known |= _content(f"{prompt.text} {prompt.source}") - general_stems()
    passages = _passages(suspects, text)
    if not known and all(_reason(passage) == "off-topic" for passage in passages):
        return set()  # There is no topic to be off.
    spare, untied = 0.0, set[int]()
    for passage in passages:
        apart = sum(s.weight for s in passage) - _ties(passage, known, prompt)
        if _concludes(passage, text):
            apart -= CONCLUSION
        if apart > 0 and not _is_narration(passage, text, prompt):
            spare += apart
            untied.update(s.start for s in passage)
    return untied if spare + EACH_STRENGTH * strength > ENOUGH_SENTENCES else set()


def _passages(suspects: Sequence[_Suspect], text: str) -> list[list[_Suspect]]:
    """Neighbours belong together, whichever of the reasons each is suspected for."""
    passages: list[list[_Suspect]] = []
    for suspect in suspects:
        if not suspect.reasons & UNRELATED:
            continue
        if not passages or words_of(text[passages[-1][-1].stop : suspect.start]):
            passages.append([])
        passages[-1].append(suspect)
    return passages


def _reason(passage: Sequence[_Suspect]) -> str:
    """What most of a passage is suspected for."""
    if sum("empty" in s.reasons for s in passage) > len(passage) / 2:
        return "empty"
    vague = sum(bool(s.reasons & {"stock", "empty"}) for s in passage)
    return "stock" if vague >= len(passage) / 2 else "off-topic"


def _ties(passage: Sequence[_Suspect], known: frozenset[str], prompt: Prompt) -> float:
    shared = known & {stem for suspect in passage for stem in suspect.stems}
    named = min(len(shared - general_stems()), TOPIC_WORDS) if _reason(passage) == "empty" else 0
    each = EACH_TIE_IN_A_STORY if _is_episode(passage, prompt) else EACH_TIE
    return (len(shared) - named) * each


def _is_episode(passage: Sequence[_Suspect], prompt: Prompt) -> bool:
    return _reason(passage) == "off-topic" and asks_for_a_story(prompt)


def _is_narration(passage: Sequence[_Suspect], text: str, prompt: Prompt) -> bool:
    """What happened to a story's teller is the story, however far from the prompt's words."""
    told = _THE_WRITER.search(text, passage[0].start, passage[-1].stop)
    return bool(told) and _is_episode(passage, prompt)


def _concludes(passage: Sequence[_Suspect], text: str) -> bool:
    """Thanks or a signature may follow."""
    first, last = passage[0], passage[-1]
    sums_up = _SUMS_UP.search(text, first.start, first.stop)
    return bool(sums_up) and len(words_of(text[last.stop :])) <= SIGNING_OFF


def _content(text: str) -> frozenset[str]:
    return frozenset(word.stem for word in words_of(text) if word.kind != Kind.FUNCTION)
