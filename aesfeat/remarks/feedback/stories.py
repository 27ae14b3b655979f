"""What is said of a story: what brings it to life, and where it could."""

import re
from collections.abc import Iterator

from aesfeat.remarks.feedback.draft import LONGEST, Draft, Remark, Sentence, quoted
from aesfeat.remarks.feedback.needs import step
from aesfeat.remarks.feedback.strengths import praise

_SPEAKS = re.compile(r"\b(?:said|asked|yelled|replied|shouted|screamed|whispered|exclaimed)\b")
_REPORTS = re.compile(
    r"\b(?:I|we|he|she|they|my \w+) "
    r"(?:said(?! \w*thing)|(?:told|asked) (?:me|us|him|her|them|my|if))\b",
    re.IGNORECASE,
)
_FEELS = re.compile(
    r"\b(?:I|we|he|she|they|everyone) (?:was|were|got|felt|became) (?:(?:so|very|really|getting) )*"
    r"(?P<feeling>mad|angry|sad|happy|excited|nervous|scared|bored|upset|annoyed|frustrated"
    r"|worried|embarrassed|tired|proud|afraid|anxious|impatient|disappointed|surprised|shocked)\b",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?:one (?:day|time|night|morning)|then|after that|later|finally|suddenly|the next day|soon"
    r"|at first|at last|eventually|meanwhile|all of a sudden)\b",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|went|got|said|came|took|saw|told|(?:I|[Ww]e|[Ss]?[Hh]e) \w{3,}[^e]ed)\b"
)
_TELLER = frozenset(("i", "we", "my"))
SHORT_STORY, VIVID = 120, 4
"""In words: of a whole story, and the uncommon ones of a sentence."""


def tells_a_story(draft: Draft) -> bool:
    """For a text whose prompt does not say: most of it is the writer's own past."""
    told = [s for s in _events(draft) if not _TELLER.isdisjoint(s.words)]
    return 2 * len(told) > len(draft.sentences)


def story_strengths(draft: Draft) -> Iterator[Remark]:
    events = _events(draft)
    for sentence in draft.most_specific():
        if sentence in events and draft.specifics(sentence) >= VIVID:
            message = f"This helps a reader to picture it: {draft.quote(sentence, 44)}"
            yield praise("picture", message, sentence)
    for sentence in draft.sound:
        if _SPEAKS.search(sentence.text) and draft.quotations_in(sentence, 3):
            yield praise("dialogue", draft.quote(sentence, 44), sentence)
    found = ((_TIME.match(sentence.text), sentence) for sentence in draft.sentences)
    posts = list({post[0].lower(): (post[0], at) for post, at in found if post}.values())
    if len(posts) >= 3:
        message = "You use {}, {} and {}.".format(*(quoted(words) for words, _ in posts))
        yield praise("order", message, posts[0][1])
    for sentence in (*draft.most_specific(), *draft.sentences):
        if sentence in events and draft.is_own(sentence):
            yield praise("event", draft.quote(sentence, 30), sentence)


def story_steps(draft: Draft) -> Iterator[Remark]:
    events = _events(draft)
    if len(events) <= len(draft.sentences) / 10:
        message = (
            f"You write {draft.quote(draft.sentences[0])} Now tell of one time when it happened. "
            "Who was there, and what went wrong? Try: “One day, …”"
        )
        yield step("story", message, draft.sentences[0])
        return
    for sentence in events:
        if found := _FEELS.search(sentence.text):
            message = (
                f"You tell us the feeling in {quoted(found[0])}. What would someone watching have "
                f"seen or heard? Add an action or a thought that shows “{found['feeling']}”."
            )
            yield step("detail", message, sentence)
    for sentence in () if draft.has_quotation_marks else events:
        if _REPORTS.search(sentence.text) and len(sentence.words) <= LONGEST:
            message = (
                f"Someone speaks in {draft.quote(sentence, LONGEST)} Write their exact words in "
                "quotation marks, and show how they said them."
            )
            yield step("speech", message, sentence)
    middle = events[len(events) // 2]
    size = "three or four sentences" if len(draft.words) < SHORT_STORY else "a paragraph"
    message = (
        f"Find the moment that matters most, perhaps near {draft.quote(middle)} Give it {size} "
        "of its own. What could be seen and heard, and what was going through your mind?"
    )
    yield step("moment", message, middle)


def _events(draft: Draft) -> list[Sentence]:
    return [sentence for sentence in draft.sentences if _PAST.search(sentence.text)]
