"""Takes off what an essay picked up on its way, so that only the writing is scored."""

import ast
import html
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from html.entities import html5
from unicodedata import normalize

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.document.markup import BLOCKS, PARAGRAPH, html_text
from aesfeat.support.messages import counted

MOST_LAYERS = 4
"""HTML may have been escaped, and then put in HTML again."""
_STRING = re.compile(r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'""")
_LIST = re.compile(rf"\s*+\[\s*+(?:(?:{_STRING.pattern})(?:,\s*+|\s++|(?=\])))++\]\s*")
_ATTRIBUTE = r"""\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_TAG = re.compile(
    rf"<(/?)([a-z][\w:]*+)((?:{_ATTRIBUTE}(?:\s++[\w-]++(?!\s*=))*+)*+)\s*+/?>"
    r"|<!--[^<>]*+(?:>(?<!-->)|(?<=--)>)|<!doctype[^<>]*+>|<!\[[^<>]*+>|<",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z]\w{1,30};)")
_EXCEL_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# Not in a formula, such as 2^p - 1.
_PARAGRAPH_MARK = re.compile(
    r"""\^p(?:(?<=[.!?,:"”\s]\^p)|(?<=[a-z]{3}\^p)|(?=[A-Z]|\^p))(?:\s*\^p)*\s*"""
)
_WRITTEN_BREAK = re.compile(r"""[.!?"”] ?(?:\\r)?\\n""")
_LOST_QUOTE = re.compile(r"â€(?:[\ufffd?]|(?![^ \n.,]))")
# Joiners are part of emoji and of some scripts, so they go only beside a plain character.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|"
    "[\0-\x08\x0e-\x1f\x7f\xad\u034f\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffc]"
    "|[\u200c\u200d](?:(?<![^\0-\x7f].)|(?![^\0-\x7f]))"
)
_ACCENTED = re.compile("[a-zA-Z][\u0300-\u036f]{1,2}")
_LOOKALIKES = {ord(c): normalize("NFKC", c) for c in "ﬀﬁﬂﬃﬄﬅﬆ"}
_LOOKALIKES |= {0x0B: "\n", 0x0C: "\n", 0x2028: "\n", 0x2029: PARAGRAPH, 0x2010: "-", 0x2011: "-"}
_LOOKALIKE = re.compile(f"[{''.join(map(chr, _LOOKALIKES))}]")


def _join_list(text: str) -> str:
    """As JSON, Python and NumPy write a list of strings."""
    if text.count(",") > limits.ESSAY_CHARACTERS or not _LIST.fullmatch(text):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            parts = [ast.literal_eval(part.replace("\\/", "/")) for part in _STRING.findall(text)]
    except (SyntaxError, ValueError):
        return text
    return PARAGRAPH.join(filter(None, map(str.strip, parts)))


def _remove_tags(text: str) -> str:
    """A tag is one that is closed, has attributes or breaks lines: `a <b> c` and `<name>` stay."""
    if "<" not in text:
        return text
    tags = [(end, name.lower(), more) for end, name, more in _TAG.findall(text) if name]
    opened = {name for end, name, _ in tags if not end}
    real = {name for end, name, more in tags if more or name == "br" or (end and name in opened)}
    if real or re.search(r"(?:^|[.!?])\s*+</?p>|</p>", text, re.IGNORECASE):
        real |= BLOCKS
    if not (real := real & {name for _, name, _ in tags}):
        return text

    def escaped(tag: re.Match[str]) -> str:
        return (
            tag[0] if tag[0][1:2] == "!" or (tag[2] or "").lower() in real else f"&lt;{tag[0][1:]}"
        )

    markup = _TAG.sub(escaped, text)
    return html_text(markup if real & {*BLOCKS, "br"} else f"<pre>{markup}</pre>")


def _decode_entities(text: str) -> str:
    def decoded(found: re.Match[str]) -> str:
        is_known = found[1] in html5 or found[1][0] == "#"
        return html.unescape(found[0]).replace("\xa0", " ") if is_known else found[0]

    return _ENTITY.sub(decoded, text)


def _restore_breaks(text: str) -> str:
    text = _EXCEL_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    if "\\n" in text and "\n" not in text and _WRITTEN_BREAK.search(text):
        text = text.replace("\\r\\n", "\n").replace("\\n", "\n")
    *parts, last = _PARAGRAPH_MARK.split(text)
    return PARAGRAPH.join([*map(str.rstrip, parts), last])


def _repair_encoding(text: str) -> str:
    if text.isascii():
        return text
    from ftfy import fix_encoding

    # The last byte of a closing quote has no Windows-1252 character, and is often lost.
    return fix_encoding(_LOST_QUOTE.sub("â€\x9d", text))


def _plain_characters(text: str) -> str:
    # Writers' own text has a few no-break spaces too, and saved models have scored those.
    if text.count("\xa0") > text.count(" ") / 5:
        text = text.replace("\xa0", " ")
    text = _LOOKALIKE.sub(lambda found: _LOOKALIKES[ord(found[0])], text)
    return text if text.isascii() else _ACCENTED.sub(lambda c: normalize("NFC", c[0]), text)


_REPAIRS: dict[str, Callable[[str], str]] = {
    "Joined a list of paragraphs in": _join_list,
    "Repaired garbled characters, such as â€™, in": _repair_encoding,
    "Restored line breaks, written as _x000D_, ^p or \\n, in": _restore_breaks,
    "Removed HTML tags from": _remove_tags,
    "Decoded HTML entities, such as &amp;, in": _decode_entities,
    "Removed soft hyphens and other invisible characters from": lambda t: _INVISIBLE.sub("", t),
    "Replaced ligatures and other typesetting characters in": _plain_characters,
    "Trimmed the spaces around": str.strip,
}


def clean_essay(text: str) -> str:
    return _cleaned(text)[0]


def clean_essays(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    """The essays as they were written, and a sentence for each kind of repair."""
    cleaned = list(map(_cleaned, texts))
    done = Counter(name for _, names in cleaned for name in names)
    said = [f"{name} {counted(done[name], 'essay')}." for name in _REPAIRS if done[name]]
    return [text for text, _ in cleaned], said


def _cleaned(text: str) -> tuple[str, set[str]]:
    text, done = clean_text(text), set()
    # A text past this limit is refused for its length, and need not be waited for.
    for _ in range(MOST_LAYERS if len(text) <= limits.CELL_CHARACTERS else 0):
        start = text
        for name, repair in _REPAIRS.items():
            if (repaired := repair(text)) != text:
                text = clean_text(repaired)
                done.add(name)
        if text == start:
            break
    return text, done
