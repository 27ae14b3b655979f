"""How teachers word a sheet, by which one is known when the prompt does not give it."""

import re

from aesfeat.text.parts.lines import (
    CLAUSE_WORDS,
    ends_a_sentence,
    gives_opinion,
    is_title_case,
    sentences_in,
    words_in,
)

LONGEST_DIRECTIONS = 1500
LONGEST_CRITERION = 35
LONGEST_CAPTION = 10
WORDS_TO_A_TERM = 15


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_PIECE = (
    r"(?:essay|response|answer|paper|letter|story|narrative|composition|paragraphs?|draft|"
    r"argument|report|speech|article|editorial|writing|work|introduction|conclusion)"
)
_MARKER = _pattern(
    r"[\W_]{0,80}(?:(?:please |now )?(?:(?:type|write|paste|put|enter|begin|start|compose) "
    rf"(?:or \w+ )?(?:typing |writing )?(?:your (?:\w+ ){{0,2}}{_PIECE} )|(?:begin|start) "
    r"(?:typing|writing) |type |write )(?:here|below|(?:in|on|under|after) th\w+ (?:\w+ )?"
    rf"(?:space|box|lines?|page))|your {_PIECE} (?:goes|starts|begins) (?:here|below)|"
    r"do not (?:write|type|edit|delete)(?: anything)? (?:above|below) this line)"
    r"(?: [\w']+){0,5}[\W_]{0,80}"
)
_ANSWER = _pattern(r"\W{0,3}(?:(?:your|student|student's) )?(?:essay|response|answer):[\W_]{0,80}")
_LABEL = _pattern(
    r"[\W\d]{0,4}(?:(?:essay|writing|your|the|general|grading|scoring|assignment|teacher) )?"
    r"(?:(?P<directions>directions?|instructions?|prompt|task|assignment|requirements|guidelines)|"
    r"(?P<rubric>rubric|checklist|criteria|scoring guide|grading|for teacher use(?: only)?)|"
    r"(?P<note>question|topic|reminders?|note|tips?|format|length|objective|purpose|audience|due|"
    r"background|deadline))(?: ?\([^()]{1,30}\)| #?\d)?(?:\W{0,3}$| ?:| [-–—] )"
)
_OPENING = (
    r"[\W\d]{0,6}(?:(?:using|after|before|when|based on|in|as|once|for)\b[^,]{0,120}, )?"
    r"(?:(?:please|then|now|first|next|finally|also),? )?"
)
_ASSIGNS = _pattern(
    rf"{_OPENING}(?:you (?:will|are to|must) )?(?:write|compose|draft|create|construct|develop) "
    rf"(?:an?|one|your) (?:[\w-]+,? ){{0,4}}{_PIECE}\b"
)
_COMMAND = _pattern(
    rf"{_OPENING}(?:(?:be|make) sure|remember|do not|don['’]t|(?:re)?read|write|compose|explain|"
    r"you (?:will|must|may|should|need|have)|describe|discuss|argue|analy[sz]e|compare|use|include|"
    r"support|cite|proofread|revise|edit|check|submit|turn in|hand in|upload|address|acknowledge|"
    r"state|take a|choose|give|provide|organi[sz]e|plan|answer|respond|annotate|avoid|follow|end|"
    r"begin|start|introduce|conclude|restate|double[- ]space|aim|keep|manage|tell|think about)\b"
)
_RULE = _pattern(
    r"(?:in|for) this (?:essay|assignment|task|paper),? you (?:will|must|should|are to)\b|"
    rf"[\W\d]{{0,6}}(?:(?:your|each|every|all) (?:\w+ ){{0,2}}(?:{_PIECE}|assignment|thesis)s? "
    r"(?:must|should|needs?|will be|is due|is worth|are due)|late (?:work|submissions?|papers?|"
    r"essays?|assignments?) (?:will|loses?|is|are)|(?:this |the )?(?:essay|assignment)s? "
    r"(?:is due|are due|is worth|must|should be \d+|will be (?:graded|scored|marked)))\b"
)
_SCHOOL_WORD = _pattern(
    r"\b(?:essays?|paragraphs?|thesis|claims?|counter\w+|evidence|introduction|conclusion|"
    r"spelling|grammar|punctuation|capitali[sz]ation|conventions|mechanics|organi[sz]\w+|"
    r"transitions?|citations?|cite[sd]?|mla|apa|rubric|proofread|sentences?|vocabulary|errors|"
    r"\d+ words|font|spaced|submit\w*|submissions?|your (?:position|response|answer|work|argument|"
    r"opinion|reasons|ideas|writing)|the (?:article|passage|text)s?|sources)\b"
)
_POINTS = _pattern(
    r"(?<![\w.])\d{1,3} ?(?:points?|pts?|marks?)\b|(?:^|[\s_:(])/ ?\d{1,3}\b|\(\d{1,3} ?%\)|[☐□☑☒]|"
    r"^\[[ x]?\]|^\d ?[-–=:]"
)
_ANALYSES = _pattern(r"\bthe auth[oe]r\b|^in the\b|[\"“]")
_SCORE_BLANK = re.compile(r".{0,40}__ ?/ ?\d{1,3}\W{0,2}\w{0,6}$")
_TO_THE_STUDENT = _pattern(r"\byour (?:essay|response)\b|\bthis (?:essay|assignment),? you\b")
_MARKING_WORD = _pattern(r"\b(?:writer|reader|tone|style|language|ideas|focus|word choice)\b")
_BULLET = re.compile(r"[-–•*·●]|\w[.)] ")
_SHEET_TITLE = _pattern(r"\b(?:unit|assignment|essay|assessment|worksheet|task|exam|prompt)\b")
_CUE = re.compile(r"(?:rite|ompose|raft|reate|onstruct|evelop) (?:an?|one|your) ")


def may_be_sheet(line: str) -> bool:
    """A quick test, which some line of every sheet passes."""
    if _LABEL.match(line) or is_marker(line) or _SCORE_BLANK.match(line):
        return True
    return bool(_COMMAND.match(line) or _RULE.match(line) or _CUE.search(line)) and is_sure(line)


def is_marker(line: str) -> bool:
    return bool(_MARKER.fullmatch(line))


def is_blank(line: str) -> bool:
    return "___" in line and len(words_in(line)) <= LONGEST_CAPTION


def is_label(line: str) -> bool:
    """Such as `Directions:` on a line of its own."""
    return bool(_LABEL.fullmatch(line))


def section_of(line: str) -> str | None:
    """`directions`, `rubric` or `note`, if the line opens one."""
    return label.lastgroup if (label := _LABEL.match(line)) else None


def instructs(line: str) -> bool:
    """Whether any of it tells a student what to do. For lines that the prompt has too."""
    return bool(_LABEL.match(line)) or any(map(_is_instruction, sentences_in(line)))


def is_sure(line: str) -> bool:
    if len(line) > LONGEST_DIRECTIONS or gives_opinion(line):
        return False
    label = _LABEL.match(line)
    sentences = sentences_in(line[label.end() :] if label else line)
    told = [_is_instruction(sentence) for sentence in sentences]
    if _SCORE_BLANK.match(line) or (label and line.endswith("?")):
        return True
    if label and label.lastgroup != "note":
        # The student may have gone on in the same line.
        is_short = 0 < len(sentences) <= 2
        return is_short or (bool(told) and (_asks(sentences[-1]) or sum(told) >= len(told) / 2))
    if not any(map(_ASSIGNS.match, sentences)):
        fewest = 2 if _TO_THE_STUDENT.search(line) else 3
        return sum(told) >= max(fewest, 0.75 * len(told))
    if not _SCHOOL_WORD.search(line) and "story" not in line:
        return False  # An essay may end by urging its reader to write a letter.
    return told[-1] or _asks(sentences[-1]) or sum(told) >= len(told) / 2


def is_likely(line: str, section: str | None, is_announced: bool) -> bool:
    """Whether it goes on a sheet. `is_announced` says that a label stands alone above it."""
    if len(line) > LONGEST_DIRECTIONS or gives_opinion(line):
        return False
    words, sentences = words_in(line), sentences_in(line)
    is_rule = not words and len(line) > 2
    if is_rule or is_label(line) or _ANSWER.fullmatch(line) or line.lower() == "good luck!":
        return True
    told = sum(map(_is_instruction, sentences))
    if told and told >= len(sentences) / 2:
        return True
    is_labelled = bool(sentences and _LABEL.match(line))
    if (is_labelled and len(sentences) == 1) or (
        (is_labelled or is_announced) and sentences and _asks(sentences[-1])
    ):
        return True
    if len(words) > LONGEST_CRITERION:
        return False
    if _POINTS.search(line) and (section or not ends_a_sentence(line)):
        return True
    return bool(section and _BULLET.match(line)) or (section == "rubric" and _is_criterion(line))


def _is_criterion(line: str) -> bool:
    """A rubric's cell is a label, or is dense with the words of marking."""
    size = len(words_in(line))
    if size <= LONGEST_CAPTION and not ends_a_sentence(line):
        return True
    terms = len(_SCHOOL_WORD.findall(line) + _MARKING_WORD.findall(line))
    return size <= WORDS_TO_A_TERM * terms and not _ANALYSES.search(line)


def is_caption(line: str) -> bool:
    """A title, or another short line that is no sentence."""
    words = words_in(line[:200])
    if len(words) > LONGEST_CAPTION or gives_opinion(line):
        return False
    return is_title_case(line) or not ends_a_sentence(line)


def is_sheet_title(line: str) -> bool:
    words = words_in(line)
    is_rule = not words and len(line) > 2
    return is_rule or (bool(_SHEET_TITLE.search(line)) and CLAUSE_WORDS.isdisjoint(words))


def _is_instruction(sentence: str) -> bool:
    if _ASSIGNS.match(sentence) or _RULE.match(sentence) or _MARKER.fullmatch(sentence):
        return True
    return bool(_COMMAND.match(sentence) and _SCHOOL_WORD.search(sentence))


def _asks(sentence: str) -> bool:
    return sentence.endswith("?") or bool(_COMMAND.match(sentence) or _RULE.match(sentence))
