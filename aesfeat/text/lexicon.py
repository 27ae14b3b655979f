"""What is known of a single word: its lemma, its stem, and whether it says anything."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

WORDS_KEPT = 200_000

_PLACEHOLDER = re.compile(r"@[a-z]+\d*|generic_[a-z]+|[a-z]+_name")
# spaCy's table takes each of these for a form of a rarer or unrelated word.
_OWN_LEMMAS = """
    agenda as bacteria bit broker building ceiling clothes crew d data dive evening feed gamer
    goods ground later liver maria matter media number opera physics politics rent span stranger
    wedding well
"""
_LEMMA_FIXES = {
    **{word: word for word in _OWN_LEMMAS.split()},
    **dict.fromkeys(["n't", "nt"], "not"),
    **dict.fromkeys(["'re", "ai"], "be"),
    **dict.fromkeys(["better", "best"], "good"),
    **dict.fromkeys(["worse", "worst"], "bad"),
    "'s": "'s",
    "ca": "can",
    "criteria": "criterion",
    "does": "do",
    "sha": "shall",
    "wo": "will",
}


def is_placeholder(word: str) -> bool:
    """Whether a lower-case word stands for a removed name, as `@caps1` and `generic_city` do."""
    return _PLACEHOLDER.fullmatch(word) is not None


@lru_cache(WORDS_KEPT)
def lexeme(token: str) -> tuple[str, str, str, bool]:
    """One shared copy of the token, its lower-case form, its lemma, and whether it is a word."""
    lower = unicodedata.normalize("NFKC", token).lower()
    lower = sys.intern(lower.replace("\xad", "").replace(" ", "") or token)
    lemma = lower.rstrip("0123456789") if is_placeholder(lower) else lemma_table().get(lower, lower)
    return sys.intern(token), lower, sys.intern(lemma), any(map(str.isalnum, token))


@lru_cache(WORDS_KEPT)
def stem(word: str) -> str:
    """The Snowball stem, in lower case."""
    return _stemmer()(word)


@cache
def stop_words() -> frozenset[str]:
    """Function words, in lower case, with the pieces that contractions are split into."""
    from spacy.lang.en.stop_words import STOP_WORDS

    return frozenset(STOP_WORDS | {"nt", "wo", "sha", "ai", "s", "m", "d", "ll", "ve"})


def lookup_table(name: str) -> dict[str, Any]:
    """One of the English tables of spacy-lookups-data."""
    from spacy.util import load_language_data
    from spacy_lookups_data import en

    return load_language_data(en[name])


@cache
def lemma_table() -> dict[str, str]:
    table = lookup_table("lemma_lookup")
    # The table turns ordinals into digits: "first" into "1".
    kept = {word: lemma.lower() for word, lemma in table.items() if not lemma.isdigit()}
    return kept | _LEMMA_FIXES


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.snowball import EnglishStemmer

    return EnglishStemmer().stem
