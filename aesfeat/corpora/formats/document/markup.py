"""HTML and RTF as text."""

import email
import re
from html.parser import HTMLParser

from aesfeat.corpora import limits
from aesfeat.corpora.formats.files import (
    LINK,
    SCAN,
    File,
    UnreadableFile,
    explaining_damage,
    read_text,
)

PARAGRAPH = "\n\n"
_BLOCKS = "p div li h1 h2 h3 h4 h5 h6 blockquote pre td th tr ul ol dt dd table hr section article"
BLOCKS = frozenset(_BLOCKS.split())
_BREAKS = dict.fromkeys(BLOCKS, PARAGRAPH) | {"br": "\n"}
_UNSEEN = frozenset(("title", "script", "style", "template", "xml", "del", "svg", "nav"))
# Besides what is hidden, the headers, notes and comments of LibreOffice and Word.
_HIDDEN = re.compile(
    r"display:\s*none|^title=(head|foot)er$|^id=sd(foot|end)note|^class=sd(foot|end)noteanc"
    r"|mso-element:\s*(header|foot|endnote|comment)|mso-list:\s*ignore",
    re.IGNORECASE | re.MULTILINE,
)
_KEEPS_LINES = re.compile(r"white-space:\s*pre", re.I)
_VOID = frozenset(("br", "hr", "img", "input", "meta", "link"))
_HTML_PICTURE = re.compile(rb"(?<=;base64,)[\w+/=\s]*+")
# The parser is slow on comments and tags that never end, and gives up on Word's <![sections]>.
_ASIDE = re.compile(r"<!--.*?(?:-->|\Z)|<!\[[^<>]*+>", re.DOTALL)
_NO_TAG = re.compile(r"<(?![^<>]*+>)")
_REDIRECT = re.compile(r"""http-equiv=["']?refresh[^>]{0,50}url=""", re.I)

_RTF_PICTURE = re.compile(rb"[0-9a-fA-F]{64}[0-9a-fA-F\s]*+")
_RTF_WORD = re.compile(r"\\\*\\shpinst|\\[a-z]+\d*|\\[\\\n]")
# What striprtf would otherwise keep (removed or hidden text, bullets, a link's address), lose
# (a text box), or read as a mere line break.
_RTF_REWRITES = {
    **dict.fromkeys((r"\deleted", r"\v", r"\listtext"), r"\*\v"),
    **dict.fromkeys((r"\field", r"\shp", r"\*\shpinst"), r"\b"),
    **dict.fromkeys((r"\par", r"\cell", r"\nestcell", r"\shptxt"), r"\sect"),
    "\\\n": r"\sect ",
}


def tidy(text: str) -> str:
    """Indents and empty paragraphs are layout, which only some formats can carry."""
    return re.sub(r"\n{3,}", PARAGRAPH, "\n".join(map(str.strip, text.split("\n")))).strip()


def _without_pictures(file: File, picture: re.Pattern[bytes]) -> bytes:
    markup = picture.sub(b"", file.data)
    limits.check_document(len(markup), limits.TEXT_BYTES, file.name, "bytes without its pictures")
    return markup


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.unseen: list[str] = []
        self.keeps_lines = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        style = "\n".join(f"{name}={value}" for name, value in attrs)
        if self.unseen:
            if tag == self.unseen[0]:
                self.unseen.append(tag)
        elif tag not in _VOID and (tag in _UNSEEN or _HIDDEN.search(style)):
            self.unseen.append(tag)
        else:
            self.pieces.append(_BREAKS.get(tag, ""))
            if tag in ("pre", "textarea") or _KEEPS_LINES.search(style):
                self.keeps_lines = self.keeps_lines or tag

    def handle_endtag(self, tag: str) -> None:
        if not self.unseen:
            self.pieces.append(PARAGRAPH if tag in BLOCKS else "")
        elif tag == self.unseen[0]:
            self.unseen.pop()
        if tag == self.keeps_lines:
            self.keeps_lines = ""

    def handle_data(self, data: str) -> None:
        if not self.keeps_lines:
            # A blank line amid words is the writer's; any other line break only wraps the source.
            parts = re.split(r"(?<=\S)[ \t]*+\n[ \t]*+\n\s*+(?=\S)", data)
            data = PARAGRAPH.join(re.sub(r"(?<![ \t])[ \t]*+\n[ \t\n]*", " ", p) for p in parts)
        self.pieces.append("" if self.unseen else data)


def html_text(markup: str) -> str:
    page = _Page()
    markup = re.sub("&nbsp;|&#160;|&#x[aA]0;", " ", _ASIDE.sub("", markup))
    page.feed(_NO_TAG.sub("&lt;", markup))
    page.close()
    return tidy("".join(page.pieces))


def read_html(file: File) -> str:
    markup, _ = read_text(File(file.name, _without_pictures(file, _HTML_PICTURE)), None)
    text = html_text(markup)
    if _REDIRECT.search(markup):
        raise UnreadableFile(f"{file.name} {LINK}")
    if not text and "<img" in markup:
        raise UnreadableFile(f"{file.name} {SCAN}")
    return text


def read_mhtml(file: File) -> str:
    """A web page packed as an email, which is how some editors write .doc and .docx files."""
    limits.check_document(len(file.data), limits.MARKUP_BYTES, file.name, "bytes of markup")
    for part in email.message_from_bytes(file.data).walk():
        if part.get_content_type() == "text/html":
            return read_html(File(file.name, bytes(part.get_payload(decode=True))))
    raise UnreadableFile(f"{file.name} holds no web page. Open it, and save it as .docx.")


def read_rtf(file: File) -> str:
    from striprtf.striprtf import rtf_to_text

    markup = _without_pictures(file, _RTF_PICTURE)
    if not markup.rstrip(b"\0\r\n\t ").endswith(b"}"):
        raise UnreadableFile(f"{file.name} is damaged: it was cut short. Ask for it again.")
    source = markup.decode("windows-1252", "replace").replace("\r\n", "\n")
    source = _RTF_WORD.sub(lambda word: _RTF_REWRITES.get(word[0], word[0]), source)
    # striprtf seeks each font's character set as far as the end of the line.
    source = re.sub(r"(?<!\\)(?=\\f\d)", "\n", source)
    with explaining_damage(file.name, LookupError, TypeError, OverflowError):
        text = rtf_to_text(source, errors="replace")
    if not text.strip() and r"\pict" in source:
        raise UnreadableFile(f"{file.name} {SCAN}")
    return text.replace("\u2011", "-")
