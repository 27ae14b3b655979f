"""HTML and RTF as text."""

import re
from html.parser import HTMLParser

_BLOCKS = "p div li h1 h2 h3 h4 h5 h6 blockquote pre td th tr ul ol table hr section article"
BLOCKS = frozenset(_BLOCKS.split())
_UNSEEN = frozenset(("title", "script", "style"))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.unseen = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.unseen = tag in _UNSEEN
        self.pieces.append("\n" * (tag in BLOCKS or tag == "br"))

    def handle_endtag(self, tag: str) -> None:
        self.unseen = False
        self.pieces.append("\n" * (tag in BLOCKS))

    def handle_data(self, data: str) -> None:
        if not self.unseen:
            self.pieces.append(re.sub(r"\s+", " ", data))


def html_text(markup: str) -> str:
    page = _Page()
    page.feed(markup)
    page.close()
    lines = (" ".join(line.split()) for line in "".join(page.pieces).split("\n"))
    return "\n\n".join(filter(None, lines))


def rtf_text(data: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    return rtf_to_text(data.decode("latin-1"), errors="replace")
