"""Harper, an offline checker of English, with only the rules that are asked for."""

import threading
from functools import cache, lru_cache
from typing import Any, NamedTuple

from aesfeat.text.lexicon import WORDS_KEPT

_in_use = threading.Lock()  # A linter serves one thread at a time.


class Slip(NamedTuple):
    rule: str
    start: int
    end: int
    fixes: list[str]


def slips(text: str, rules: tuple[str, ...], dialect: str = "AMERICAN") -> list[Slip]:
    """In the order of `rules`. Offsets count code points."""
    with _in_use:
        found = _linter(rules, dialect).organized_lints(text, language="plaintext", dedup=False)
    return [
        Slip(rule, lint.span.start, lint.span.end, [s.replacement_text for s in lint.suggestions])
        for rule in rules
        for lint in found.get(rule, ())
    ]


@lru_cache(WORDS_KEPT)
def is_listed(word: str, *, as_name: bool = False) -> bool:
    """Whether the word is American or British English, or `as_name` would be with capitals."""
    for dialect in ("AMERICAN", "BRITISH"):
        found = slips(word, ("SpellCheck",), dialect)
        if not found or (as_name and word in map(str.lower, found[0].fixes)):
            return True
    return False


@cache
def _linter(rules: tuple[str, ...], dialect: str) -> Any:
    import harper

    linter = harper.Linter(getattr(harper.Dialect, dialect))
    linter.set_lint_config({rule: rule in rules for rule in linter.get_default_lint_config()})
    return linter
