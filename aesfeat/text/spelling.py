"""The word that a misspelling stands for, where that is clear."""

import math
import re
from collections.abc import Container, Iterator
from functools import cache, lru_cache

from aesfeat.text.dictionary import is_misspelt, zipf
from aesfeat.text.lexicon import WORDS_KEPT
from aesfeat.text.proofreader import is_listed, slips

WORDS_SUGGESTED, LONGEST_WORD = 30_000, 24
LANGUAGES = ("de", "es", "fr", "it", "pt")
# A guess's odds are its Zipf value, less these for what must be changed to reach it,
LETTER, SOUND, FIRST_SOUND, ENDING, SPACE = 1.3, 0.6, 0.6, 0.5, 2.5
# and plus these for the slips that writers make most, and for a word of the essay or its prompt.
LEFT_OUT, JUMBLED, DOUBLED, USED_NEARBY = 0.7, 0.9, 0.4, 0.9
COMMONEST, LEAST_ODDS, NEARLY_AS_LIKELY = 5.5, 1.5, 0.6
USUAL_SLIP = 3.4
"""The word lists hold some misspellings, such as `occured`. None is commoner than this."""
_UNSUITABLE = re.compile(
    r"rap(?:e[ds]?|ing|ists?)|sexy?|porn.*|slut.*|whor(?:es?)|nigg.*|fag.*|retard.*|boobs?|penis"
    r"|vagina|anal|anus|horny|nudes?|naked|pimp|gays?|dykes?|dicks?|cocks?|puss.*|tits?|semen"
)
# Slips so common that they pass for words.
_HABITS = {"ect": "etc", "aswell": "as well", "infront": "in front", "noone": "no one"}
_HABITS |= {"samething": "same thing"}
_VARIANT = re.compile(r"(?:focuss|benefitt|buss)(?:ed|es|ing)")
_DOUBLE = re.compile(r"(.)\1+")
_SOUNDS = [
    (re.compile(written), spoken)
    for written, spoken in {
        r"[tsc]+i(?=[oa])|sch": "sh",
        r"ph": "f",
        r"s?c(?=[eiy])|z": "s",
        r"c(?!h)|q": "k",
        r"x": "ks",
        r"(?<=[aeiou])gh|^k(?=n)|^w(?=r)|(?<=w)h|(?<=..[^aeiou])e$": "",
        r"(?<=.)y|[aeiou]": "a",
        r"(.)\1+": r"\1",
    }.items()
]


def corrections(word: str, nearby: Container[str] = ()) -> list[str]:
    """For a lower-case word, one or two likely words. None for what may be right or foreign."""
    odds = {guess: x + USED_NEARBY * (guess in nearby) for guess, x in _guesses(word).items()}
    best = max(odds.values(), default=-math.inf)
    # A word that is commoner than its slips would be is a word of its own.
    # One that nobody uses is less often near another by chance, the longer it is.
    least = max(LEAST_ODDS - 0.3 * max(len(word) - 7, 0), zipf(word) or -1)
    if best < least or _VARIANT.fullmatch(word) or is_listed(word, as_name=True):
        return []
    ranked = filter(_is_fit, sorted(odds, key=lambda guess: -odds[guess])[:4])
    found = [guess for guess in ranked if odds[guess] >= least]
    likely = [guess for guess in found[:2] if odds[guess] > odds[found[0]] - NEARLY_AS_LIKELY]
    likely[1:] = [guess for guess in likely[1:] if " " not in guess]
    return [] if likely and _may_be_borrowed(word, likely[0], odds[likely[0]]) else likely


@lru_cache(WORDS_KEPT)
def _guesses(word: str) -> dict[str, float]:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if word in _HABITS:
        return {_HABITS[word]: COMMONEST}
    if len(word) > LONGEST_WORD or (zipf(word) > USUAL_SLIP and not is_misspelt(word)):
        return {}
    regular = re.sub("fe?s$", "ves", re.sub("ys$", "ies", re.sub("y(?=e[dr]$)", "i", word)))
    if regular != word and zipf(regular) > USUAL_SLIP:
        return {regular: COMMONEST}
    if re.fullmatch(".{3,}[^s]s", word) and zipf(word[:-1]) > USUAL_SLIP:
        return {}  # As in `homeworks` and `todays`, the fault is not one of spelling.
    most = 1 + (len(word) > 4) + (len(word) > 6)
    near = process.extract(word, _vocabulary(), scorer=OSA.distance, score_cutoff=most, limit=None)
    odds = {g: min(zipf(g), COMMONEST) - _cost(word, g, edits) for g, edits, _ in near if edits}
    return {guess: x for guess, x in [*odds.items(), *_splits(word)] if x > -1}


def _cost(word: str, guess: str, edits: int) -> float:
    from rapidfuzz.distance import OSA, LCSseq

    sound, meant = _sound(word), _sound(guess)
    is_jumbled = edits < 3 and sorted(word) == sorted(guess)
    return (
        edits * (LETTER - LEFT_OUT * (LCSseq.similarity(word, guess) == len(word)))
        + (-JUMBLED if is_jumbled else SOUND * OSA.distance(sound, meant))
        + FIRST_SOUND * (sound[:1] != meant[:1])
        + ENDING * any(word.endswith(end) != guess.endswith(end) for end in ("s", "ing", "y", "ed"))
        - DOUBLED * (_DOUBLE.sub(r"\1", word) == _DOUBLE.sub(r"\1", guess))
    )


def _splits(word: str) -> Iterator[tuple[str, float]]:
    for at in range(1 if word[0] == "a" else 2, len(word) - 1):
        rarer = min(zipf(word[:at]), zipf(word[at:]))
        if rarer >= 5.2 and max(zipf(word[:at]), zipf(word[at:])) >= 6.3:  # One is a small word.
            yield f"{word[:at]} {word[at:]}", rarer - SPACE + 1.5 * (at == 1)


@lru_cache(WORDS_KEPT)
def _is_fit(guess: str) -> bool:
    """Whether it is spelt right, is no name, and can be suggested to a child."""
    is_rude = _UNSUITABLE.fullmatch(guess) or slips(guess, ("AvoidCurses",))
    return not is_rude and all(map(is_listed, guess.split()))


def _may_be_borrowed(word: str, guess: str, odds: float) -> bool:
    """Whether it could be another language's, as `familia` is, or a rare one, as `arepas` is."""
    from wordfreq import zipf_frequency

    is_close = _sound(word) == _sound(guess) or sorted(word) == sorted(guess)
    if any(zipf_frequency(word, language, "small") > 3.5 for language in LANGUAGES):
        return not (is_close and word[-1] == guess[-1] and len(word) > 4)
    return not is_close and zipf(word) > 0 and odds < zipf(word) + 1.5


@lru_cache(WORDS_KEPT)
def _sound(word: str) -> str:
    for written, spoken in _SOUNDS:
        word = written.sub(spoken, word)
    return word


@cache
def _vocabulary() -> list[str]:
    from wordfreq import top_n_list

    common = top_n_list("en", WORDS_SUGGESTED)
    return [w for w in common if w.isascii() and w.isalpha() and len(w) > 1 and not is_misspelt(w)]
