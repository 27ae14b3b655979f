"""What an essay does well, each with the place that shows it."""

import re
from collections.abc import Iterator, Sequence

from aesfeat.remarks.feedback.draft import Annotation, Draft, Remark, Sentence, quoted, words_of
from aesfeat.scorers.assignments import asks_for_a_story, sets_a_reading
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.clauses import topic_words
from aesfeat.text.keywords import Stems
from aesfeat.text.lexicon import is_listed, is_misspelt, stem, zipf

SHORTEST, LONGEST, HARD_WORD = 8, 44, 9
EVERYDAY = 5.0
"""The Zipf value from which a long word, such as `something`, is no feat to spell."""
_CITES = re.compile(
    r"\b(?:author|text|article|passage|excerpt|memoir|paragraph|source|quote|states|stated|says"
    r"|said|writes|wrote|describes|explains|according)\b|\" ?\(",
    re.IGNORECASE,
)
_SPEAKS = re.compile(r"\b(?:said|asked|yelled|replied|shouted|screamed|whispered|exclaimed)\b")
_EXAMPLE = re.compile(
    r"(?:for (?:example|instance)|(?:one|an|another) example (?:is|would be))\b", re.I
)
_OTHER_SIDE = re.compile(
    r"\b(?:(?:some|other|many) (?:people|students|parents|experts) |some |others |other side )"
    r"(?:may |might |would |could |will )?(?:say|argue|claim|believe|think|object)\b"
    r"|\b(?:critics|opponents) (?:\w+ ){0,3}(?:say|argue|claim|object)\b",
    re.IGNORECASE,
)
_ANSWERS = re.compile(r"\b(?:but|however|yet|although|though|disagree|wrong)\b", re.IGNORECASE)
_VIEW = re.compile(
    r"\b(?:I (?:\w+ly |do not |don't |do |am )?(?:think|believe|agree|disagree)|in my opinion)\b"
    r"|^(?:(?!if|whether|wether|some|many|others?|say|believe|think)[\w']+ ){1,8}should(?:n't)? ",
    re.IGNORECASE,
)
_REFERS = re.compile(
    r"\b(?:in paragraph @?\w*\d|(?:text|article|author|passage) (?:states|says) that)", re.I
)
_CONCLUDES = re.compile(r"(?:in conclusion|to conclude|to sum (?:it )?up|in summary)\b", re.I)
_TIME = re.compile(
    r"(?:one (?:day|time|night|morning)|then|after that|later|finally|suddenly|the next day|soon"
    r"|at first|at last|eventually|meanwhile|all of a sudden)\b",
    re.IGNORECASE,
)
_SIGNPOST = re.compile(
    r"(?:first(?: of all|ly)?|second(?:ly)?|third(?:ly)?|next|finally|lastly|in conclusion"
    r"|to conclude|in addition|furthermore|(?:my|the) (?:first|second|third|last|final) reason"
    r"|another reason)(?=,| is\b| why\b| I\b)",
    re.IGNORECASE,
)
_TIDY = re.compile(r"[^\w@]*+[A-Z@].*[.!?]\W{0,3}", re.DOTALL)
_REASON = re.compile(r"\w(?: \S++){3,} because(?! of)(?: \S+){5,}", re.IGNORECASE)


def strengths(draft: Draft, annotations: Sequence[Annotation]) -> Iterator[Remark]:
    """The rarest skills first. A sentence that is annotated as a whole is never praised."""
    faulty = [(m.start, m.end) for m in annotations if m.is_on_a_sentence]
    faulty += [(found.start, found.stop) for found in draft.discounted]
    sound = [
        sentence
        for sentence in draft.sentences
        if SHORTEST <= len(sentence.words) <= LONGEST
        and not any(start < sentence.end and sentence.start < end for start, end in faulty)
        and sum(map(is_misspelt, sentence.words)) <= len(sentence.words) / 8
    ]
    is_story = asks_for_a_story(draft.prompt)
    praised: set[str | int] = set()
    for kind, title, sentence in (_of_a_story if is_story else _of_an_argument)(draft, sound):
        if praised.isdisjoint((kind, sentence.start)):
            praised |= {kind, sentence.start}
            yield Remark(
                kind, title, quoted(sentence.text, 2 * LONGEST), sentence.start, sentence.end
            )
    yield from _of_the_order(draft)
    yield from _of_accuracy(draft, annotations)


def _of_a_story(draft: Draft, sound: list[Sentence]) -> Iterator[tuple[str, str, Sentence]]:
    for sentence in sound:
        if _SPEAKS.search(sentence.text) and _quotes(draft, sentence, 3):
            yield "dialogue", "You let us hear what people say.", sentence


def _of_an_argument(draft: Draft, sound: list[Sentence]) -> Iterator[tuple[str, str, Sentence]]:
    topic = topic_words(draft.prompt.text)
    own = [s for s in sound if not draft.is_quoted(s.middle)]

    def is_on_topic(sentence: Sentence) -> bool:
        # A mere title has too few words to tell by.
        return len(topic) < 4 or bool(Stems(sentence.text).found(topic))

    for sentence in own:
        found = _OTHER_SIDE.search(sentence.text)
        if found and _ANSWERS.search(draft.text, sentence.start + found.end(), sentence.end + 15):
            yield "other-side", "You think about the other side.", sentence
    for sentence in sound if sets_a_reading(draft.prompt) else ():
        if _CITES.search(sentence.text) and _quotes(draft, sentence, 6):
            yield "quotation", "You quote the text to back up your point.", sentence
    for sentence in own:
        if _EXAMPLE.match(sentence.text) and len(set(content_lemmas(sentence.text))) >= 6:
            yield "example", "You back up a point with an example.", sentence
    for sentence in (sentence for sentence in draft.sentences[:4] if sentence in own):
        if _VIEW.search(sentence.text) and "?" not in sentence.text and is_on_topic(sentence):
            yield "view", "You say early on what you think.", sentence
    for sentence in own:
        if _REASON.search(sentence.text) and is_on_topic(sentence):
            yield "reason", "You give a reason for what you say.", sentence
    for sentence in sound if sets_a_reading(draft.prompt) else ():
        if _REFERS.search(sentence.text):
            yield "quotation", "You point to the text for your evidence.", sentence
    for sentence in (sentence for sentence in draft.sentences[4:][-4:] if sentence in own):
        if _CONCLUDES.match(sentence.text):
            yield "conclusion", "You round off with a conclusion.", sentence


def _quotes(draft: Draft, sentence: Sentence, least: int) -> bool:
    inside = [span for span in draft.quotations if sentence.start <= span[0] < sentence.end - 20]
    said = (draft.text[start + 1 : end - 1] for start, end in inside)
    asked = " ".join(words_of(draft.prompt.text))
    chosen = (words_of(text) for text in said if not _is_title(text))
    starts = (" ".join(words[:least]) for words in chosen if len(words) >= least)
    passage = " ".join(words_of(draft.given))
    return any(s not in asked and (s in passage or not draft.prompt.source) for s in starts)


def _is_title(text: str) -> bool:
    return sum(word[0].isupper() or word[0] == "@" for word in text.split()) > len(text.split()) / 3


def _of_the_order(draft: Draft) -> Iterator[Remark]:
    pattern = _TIME if asks_for_a_story(draft.prompt) else _SIGNPOST
    found = (pattern.match(draft.text, sentence.start) for sentence in draft.sentences)
    signposts = list({post[0].lower(): post for post in found if post}.values())
    if len(signposts) >= 3:
        message = "You use {}, {} and {}.".format(*(quoted(post[0]) for post in signposts))
        yield Remark("order", "You guide your reader.", message, *signposts[0].span())
    paragraphs = [p.strip() for p in re.split(r"\n\s*\n", draft.text) if len(p.split()) > 25]
    whole = [text for text in paragraphs if re.search(r"[.!?]\W*$", text[-9:])]
    if len(whole) >= max(3, 0.75 * len(paragraphs)):
        message = f"One starts {quoted(whole[1], 8)}"
        start = draft.text.index(whole[1])
        title = "You set out your ideas in paragraphs."
        yield Remark("paragraphs", title, message, start, start + len(whole[1]))


def _of_accuracy(draft: Draft, annotations: Sequence[Annotation]) -> Iterator[Remark]:
    words = [word for word in draft.words if word[0].islower() and word[0].isalpha()]
    # Where words are misused, some are likely to be misspellings that make another word.
    faults = {note.kind for note in annotations}
    is_clean = faults.isdisjoint(("spelling", "grammar", "apostrophe"))
    is_clean = is_clean and not any(is_misspelt(word[0]) for word in words)
    given = set(map(stem, draft.given_words))
    own = (w for w in words if stem(w[0]) not in given and not draft.is_quoted(w.start()))
    long = (w for w in own if len(w[0]) >= HARD_WORD and is_listed(w[0]))
    tricky = (w for w in long if zipf(w[0]) < EVERYDAY)
    hard = list({stem(word[0]): word for word in tricky}.values())
    if is_clean and len(hard) >= 3:
        message = "You got {}, {} and {} right.".format(*(quoted(word[0]) for word in hard))
        yield Remark("spelling", "You spell tricky words well.", message, *hard[0].span())
    tidy = [len(s.words) < 35 and _TIDY.fullmatch(s.text) for s in draft.sentences]
    if all(tidy) and len(tidy) > 2 and "capitals" not in faults:
        title = "Your sentences have capital letters and end marks."
        start, end = draft.sentences[0].start, draft.sentences[-1].end
        yield Remark("sentences", title, f"All {len(tidy)} of them do.", start, end)
