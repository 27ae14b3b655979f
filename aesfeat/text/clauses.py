"""Cutting a prompt into what it asks and what it claims, by its wording alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from aesfeat.text.analysis import analyse, is_content


def _any(words: str) -> str:
    return "(?:" + "|".join(words.split()).replace("_", " ") + ")"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_AUXILIARY = _any("is are was were do does did has have had can could should would will must may")
_ASKING = _any("how why what whether which who where")
_ORDER = _any(
    """write describe explain discuss argue tell say state analy[sz]e compare(?:_and_contrast)?
    contrast evaluate identify summari[sz]e answer consider imagine suggest propose decide examine
    assess outline define choose name comment narrate recount reflect take_a_(?:position|stand)
    think_(?:about|of)"""
)
_PIECE = _any("essay letter response story narrative paragraph article report speech composition")
_READING = _any("essay passage story article excerpt memoir text source paragraph poem")
_EVIDENCE = _any("reasons examples details evidence information arguments facts quotations")
_VIEW = _any("opinions? views? positions? answers? responses? ideas? conclusions? claims? choice")

# Words about the job of writing, which no essay needs to use.
_TASK_WORD = _pattern(
    rf"{_PIECE}s?|{_READING}s?|{_EVIDENCE}|{_VIEW}|"
    + _any(
        """write explain describe discuss argue agree disagree believe think true extent following
        example etc said wrote writer reader readers statement question mean means certain today
        way ways thing things different including based known know use used element issue topic
        """
    )
)
# Prompts are edited prose. The essays' splitter, made for careless text, would cut at "etc.,".
_SENTENCE_END = re.compile(
    r"""(?:(?<=[.!?])|(?<=[.!?]["”]))(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!\bMrs\.)"""
    r"""\s+(?=["“]?[A-Z\d])|\n\s*\n|\n\s*(?:[-*•]|\d[.)]) """
)
_SIGNATURE = re.compile(r"""(?<=[.!?]["”])\s*(?:--|[–—-])\s*[A-Z][^.!?\n]{0,80}(?:\.|$)""", re.M)
_ADVICE = _pattern(
    r"support (?:your|it|this)|(?:be|make) sure|remember to|do not (?:forget|write|use)"
    rf"|(?:use|include|give|provide|cite)\b.*\b{_EVIDENCE}\b(?! (?:why|of|that show))"
    r"|(?:persuade|convince) (?:the|your) (?:readers?|audience)"
    r"|(?:re-?)?read (?:the|this|these)\b"
    r"|(?:check|proofread|edit|plan) your|you (?:will )?have \w+ minutes"
    rf"|your {_PIECE} (?:should|must|will)|(?:write|use) (?:at least|about|between) \d"
    r"|(?:why or )?why not\W*$|(?:explain|justify) your \w+\W*$"
)
_LEAD_IN = _pattern(
    r"^(?:(?:then|next|also|first|finally|now|please|however|therefore|for example|or|and|but)\b,? "
    r"|(?:based on|using|according to|after reading|in your) [^,]{1,80}, "
    rf"|(?:re-?)?read .*? (?:and|then) (?={_ORDER}\b)"
    r"|[^:]{0,60}\bthe following(?: \w+)?: )+"
)
_ATTRIBUTION = _pattern(
    r"^.{0,120}?\b(?:(?:said|wrote|writes|says|stated|claimed|remarked|observed)"
    r"(?: that\b|[,:]? (?=[\"“]))"
    r"|(?:people|some|others|experts|many|those who .{1,60}?) "
    r"(?:say|believe|think|argue|claim|feel|are concerned) that\b)"
)
_AFTER_AUDIENCE = r"(?:in which|that|about|\w+ing (?:your|why|how|whether|for|what))\b"
# Peeled off an order one after another: "Write a letter to X | in which you | state | your view".
_FRAMES = [
    _pattern(
        rf"^write (?:an?|your) (?:[\w-]+ ){{0,3}}?{_PIECE}\b"
        rf"(?: to .{{1,60}}?(?= {_AFTER_AUDIENCE}))?"
    ),
    _pattern(r"^(?:in which you|in your own way|that|to)\b"),
    _pattern(rf"^(?:{_ORDER}s?|(?:explain|describ|discuss|argu|reflect|stat|giv)ing|give)\b"),
    _pattern(rf"^your (?:own )?{_VIEW}\b"),
    _pattern(r"^(?:about|on|of|for or against)\b(?: a time when)?"),
    _pattern(
        r"^(?:to what extent )?do you (?:believe|think|agree(?: or disagree)?)(?: that| with)?"
    ),
]
_TRAILING_ADVICE = _pattern(
    r"(?:(?:,? (?:giving|using|citing)|,? and (?:give|use|support))"
    rf"\b[^,]{{0,80}}\b(?:{_EVIDENCE}|{_VIEW})\b.*|,? and why(?: or why not)?)$"
)
_BREAK = _pattern(
    rf"[;:] |, (?:but|yet|while|whereas) |(?-i: OR )"
    rf"|,? (?:and|but|or) (?=(?:{_AUXILIARY}|{_ASKING}|(?:it|they|he|she|we) {_AUXILIARY})\b)"
    rf"|,? and (?:then )?(?={_ORDER} (?:{_ASKING}|the|an?|your|one)\b)"
)
_STANCE = _pattern(r"\b(?:for or against|agree|disagree|true|your (?:opinion|view|position))\b")
_SUBJECT = _pattern(rf"^(?:no )?(.+?) {_AUXILIARY}\b")
_PRONOUN = _pattern(rf"^(?:they |it (?={_AUXILIARY}\b)|(?={_AUXILIARY}\b))")


@dataclass(frozen=True)
class Clause:
    text: str
    asked: bool
    """Whether the writer is told to address it. Otherwise it is a claim, or sets the scene."""
    subject: str = ""
    """The subject that it takes over from the clause before."""

    @property
    def whole(self) -> str:
        return f"{self.subject} {self.text}".strip()


def topic_words(text: str) -> list[str]:
    """The distinct words that an essay on this text might use, in lower case."""
    analysis = analyse(text)
    words: dict[str, str] = {}
    for word, lemma in zip(analysis.words, analysis.word_lemmas, strict=True):
        is_topic = is_content(word) and is_content(lemma) and not word[0].isdigit()
        if is_topic and not _TASK_WORD.fullmatch(word):
            words.setdefault(lemma, word)
    return list(words.values())


def clauses(prompt: str) -> list[Clause]:
    """The prompt's clauses, without attributions and advice on how to write."""
    found: list[Clause] = []
    for sentence in _sentences(prompt):
        asked = sentence.endswith("?") or bool(re.match(rf"{_ORDER}\b", sentence, re.I))
        body = sentence if asked else _ATTRIBUTION.sub("", sentence)
        body = _TRAILING_ADVICE.sub("", re.sub('["“”]', "", body).strip(" .?!"))
        parts: list[Clause] = []
        for part in _BREAK.split(body):
            parts.append(_clause(part, asked, parts or found))
        if found and asked and _STANCE.search(sentence) and _points_back(parts):
            # "How true is this?" asks about the claim before it.
            found[-1] = replace(found[-1], asked=True)
        else:
            found += [part for part in parts if topic_words(part.text)]
    return found


def _sentences(prompt: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(_SIGNATURE.sub(" ", prompt)):
        sentence = _LEAD_IN.sub("", " ".join(sentence.split()).strip('"“” '))
        if not _ADVICE.match(sentence):
            yield sentence


def _clause(text: str, asked: bool, before: list[Clause]) -> Clause:
    text = _LEAD_IN.sub("", text.strip())
    if asked:
        for frame in _FRAMES:
            text = frame.sub("", text).strip()
    elif before and _PRONOUN.match(text) and (subject := _SUBJECT.match(before[-1].whole)):
        return Clause(_PRONOUN.sub("", text), asked, subject[1])
    return Clause(text, asked)


def _points_back(parts: list[Clause]) -> bool:
    text = " ".join(part.text for part in parts)
    words = len(topic_words(text))
    return not words or (words == 1 and bool(re.search(r"\b(?:this|that|these|the)\b", text)))
