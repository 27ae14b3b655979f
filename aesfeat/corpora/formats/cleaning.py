"""Takes off what an essay picked up on its way, so that only the writing is scored."""

import re
from collections import Counter
from collections.abc import Iterable

from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.document.markup import html_text
from aesfeat.support.messages import counted

_TAG = re.compile(r"</(?:p|div|span)>|<br ?/?>")
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")
_REPAIRS = {
    "Removed HTML from": lambda text: html_text(text) if _TAG.search(text) else text,
    "Removed _x000D_ from": lambda text: text.replace("_x000D_", ""),
    "Removed invisible characters from": lambda text: _INVISIBLE.sub("", text),
    "Trimmed the spaces around": str.strip,
}


def clean_essay(text: str) -> str:
    return clean_essays([text])[0][0]


def clean_essays(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    """The essays as they were written, and a sentence for each kind of repair."""
    done: Counter[str] = Counter()
    cleaned = []
    for text in map(clean_text, texts):
        for name, repair in _REPAIRS.items():
            before, text = text, repair(text)
            done[name] += text != before
        cleaned.append(text)
    return cleaned, [f"{name} {counted(count, 'essay')}." for name, count in done.items() if count]
