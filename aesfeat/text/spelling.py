"""The word that a misspelling stands for, where that is clear."""

import math
import re
from collections.abc import Container, Iterator
from functools import cache, lru_cache
from itertools import pairwise, permutations

from aesfeat.text.lexicon import (
    WORDS_KEPT,
    affinity,
    is_listed,
    is_misspelt,
    lemma_table,
    listed_words,
    pair_zipf,
    stop_words,
    word_classes,
    zipf,
)

LONGEST_WORD = 24
RAREST_GUESS, RAREST_RIVAL = 2.5, 1.5
MOST_GUESSES = 16
LANGUAGES = ("de", "es", "fr", "it", "pt")
# Odds are logarithms to base 10. A guess's are its Zipf value less the cost of the slip,
COMMONEST = 5.5
LOST_SPACE = 1.8
# plus these for how well it fits each neighbour, and for a word of the essay or its prompt.
FIT = 0.8
MOST_FIT = 2.0
USED_NEARBY = 0.9
LEAD = 1.2
"""By how much a guess must beat all others together."""
UNFORESEEN = 0.6
"""The odds that five letters stand for none of the guesses. More letters leave less to chance."""
BETTER_FIT = 0.2
"""By how much another form of the guess must fit its neighbours better to cast doubt on it."""
SLIGHT = 1.0
"""The cost of a slip such as a silent e."""
ODD = 2.65
"""The cost of a slip too odd to be often found in print."""
USUAL_SLIP = 3.4
"""The word lists hold some misspellings, such as `occured`. None is commoner than this."""
_UNSUITABLE = re.compile(
    r"rap(?:e[ds]?|ing|ists?)|sexy?|porn.*|slut.*|whor(?:es?)|nigg.*|fag.*|retard.*|boobs?|penis"
    r"|vagina|anal|anus|horny|nudes?|naked|pimp|gays?|dykes?|dicks?|cocks?|puss.*|tits?|semen"
    r"|.*(?:fuck|shit|bitch|cunt|damn|asshole).*|(?:ass|arse)(?:es)?|bastards?|crap.*|piss.*|hell"
)
# Slips so common that they pass for words.
_HABITS = {"ect": "etc", "noone": "no one", "alot": "a lot", "aswell": "as well"}
_HABITS |= {"infront": "in front", "everytime": "every time", "eachother": "each other"}
_HABITS |= {"atleast": "at least", "incase": "in case", "ofcourse": "of course"}
_HABITS |= {"highschool": "high school", "samething": "same thing", "eachothers": ""}
_SPELLING_RULES = {"y(?=e[dr]$)": "i", "ys$": "ies", "fe?s$": "ves"}
_NEGATIVE = re.compile(r"(?:are|is|was|were|does|did|has|have|had|[cw]ould|should)t")
_VARIANT = re.compile(r"(?:focuss|benefitt|buss)(?:ed|es|ing)")
_DIALECTS = {r"(?<=...)iz(?=[eia])": "is", r"(?<=...)is(?=[eia])": "iz"}
_DIALECTS |= {r"(?<=...)or": "our", r"(?<=...)our": "or", r"(?<=...)ter(?=s?$)": "tre"}
_PREFIX = re.compile(r"^(?:un|re|non|pre|mis|over|under|anti|multi|semi|super|micro)")
_SUFFIX = re.compile(r"(?:less|ness|ish|like|able|ers?)$")

# Each cost is roughly -log10 of the slip's chance, against that of a usual misspelling.
DOUBLING = 0.6
SWAPPED = 1.3
BY_EAR = 1.3
NEAR_SOUND = 2.1
NEAR_KEY = 2.7
ANY_LETTER = 3.6
LOST_VOWEL = 1.3
LOST_CONSONANT = 1.7
EXTRA_VOWEL = 1.9
EXTRA_CONSONANT = 2.8
FINAL_E = 1.0
APOSTROPHE = 0.3
FIRST_LETTER = 0.8
ENDING = 0.7
VOWELS = "aeiouy"
_SAME_SOUND = """
    a,e,i a,o o,u i,y ee,ea,ie,ei,e ee,ea,i ey,y,ie ai,ay,ei,a oo,ou,u,ew oa,ow,ou,o au,aw,ou,o
    er,or,ur,ar c,k,ck,ch,q c,s,sc,ss s,z f,ph,gh g,j,dg sh,ch,ti,ci,si sh,s ch,tch x,cs,ks,cc,xc,gs
    w,wh r,wr n,kn,gn m,mb,mn qu,kw,cu le,el,al i,igh ite,ight eat,ate t,ed,ght stl,ssl mf,nf mp,np
"""
_NEAR_SOUND = """
    a,e,i,o,u m,n b,p d,t l,r b,v f,v v,w g,k g,c t,th d,th s,th f,th c,t ch,t s,t s,x b,d u,w e,y
"""
_ENDINGS = ("d", "s", "ing", "ly")
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def correction(word: str, before: str = "", after: str = "", nearby: Container[str] = ()) -> str:
    """For a lower-case word between two others. Empty if it may be right, or the doubt is real."""
    if word in _HABITS:
        return _HABITS[word]
    if _NEGATIVE.fullmatch(word):
        return ""  # Dropping its t would reverse the meaning.
    regular = word
    for slip, spelling in _SPELLING_RULES.items():
        regular = re.sub(slip, spelling, regular)
    if regular != word and zipf(regular) > USUAL_SLIP and not is_a_word(word):
        return regular if is_listed(regular) and _can_be_suggested(regular) else ""
    odds = {guess: own + _fit(before, guess, after) for guess, own in _guesses(word).items()}
    for guess in odds:
        odds[guess] += USED_NEARBY * any(form in nearby for form in _forms(guess))
    if not odds:
        return ""
    best = max(odds, key=odds.__getitem__)
    rivals = [x for guess, x in odds.items() if guess != best]
    rivals.append(UNFORESEEN - 0.3 * (len(word) - 5))
    if odds[best] - math.log10(sum(10**x for x in rivals)) < LEAD:
        return ""
    if (
        not _can_be_suggested(best)
        or _may_be_meant(word, best)
        or _is_nearer_a_rare_word(word, best)
    ):
        return ""
    if best not in nearby and _has_two_spellings(best):
        return ""
    return "" if _wants_another_form(before, best, after) else best


@lru_cache(WORDS_KEPT)
def _is_nearer_a_rare_word(word: str, guess: str) -> bool:
    """`forsees` is one letter from `foresees`, which is too rare to be among the guesses."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if OSA.distance(word, guess) < 2:
        return False
    near = process.extract(word, _rare_words(), scorer=OSA.distance, score_cutoff=2, limit=None)
    cost = _slip_cost(word, guess)
    return any(_slip_cost(word, rare) < cost - SLIGHT / 2 for rare, _, _ in near)


@cache
def _rare_words() -> list[str]:
    return [word for word in listed_words() if RAREST_RIVAL <= zipf(word) < RAREST_GUESS]


def _wants_another_form(before: str, guess: str, after: str) -> bool:
    """In `I have recive it`, the nearest word would still be wrong."""
    fit = _fit(before, guess, after)
    gains = ((_fit(before, f, after) - fit, zipf(f) - zipf(guess)) for f in _forms(guess))
    return any(gain > BETTER_FIT and gain + commoner > 0 for gain, commoner in gains)


def _has_two_spellings(guess: str) -> bool:
    """Whether it is only American or only British, when the writer may be either."""
    twins = (re.sub(one, other, guess) for one, other in _DIALECTS.items())
    return any(twin != guess and zipf(twin) > zipf(guess) - 1.2 for twin in twins)


def _forms(word: str) -> list[str]:
    return _families().get(lemma_table().get(word, word), [word])


@cache
def _families() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for form, lemma in lemma_table().items():
        found.setdefault(lemma, [lemma]).append(form)
    return found


def _fit(before: str, guess: str, after: str) -> float:
    words = guess.split()
    sides = (affinity(before, words[0]), affinity(words[-1], after))
    return FIT * sum(max(-MOST_FIT, min(side, MOST_FIT)) for side in sides)


@lru_cache(WORDS_KEPT)
def _guesses(word: str) -> dict[str, float]:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if len(word) > LONGEST_WORD or len(set(word)) < 2 or is_a_word(word):
        return {}
    most = 2 + (len(word) > 5)
    near = process.extract(word, _vocabulary(), scorer=OSA.distance, score_cutoff=most, limit=None)
    rough = {g: min(zipf(g), COMMONEST) - 1.5 * edits - (g[0] != word[0]) for g, edits, _ in near}
    likeliest = sorted(rough.keys() - {word}, key=lambda g: (-rough[g], g))[:MOST_GUESSES]
    odds = {guess: min(zipf(guess), COMMONEST) - _slip_cost(word, guess) for guess in likeliest}
    return odds | dict(_splits(word))


def is_a_word(word: str) -> bool:
    """Whether there is surely nothing to correct."""
    is_common = zipf(word) > USUAL_SLIP and not is_misspelt(word)
    return word not in _HABITS and (is_listed(word) or is_common or bool(_VARIANT.fullmatch(word)))


def _splits(word: str) -> Iterator[tuple[str, float]]:
    """One half must be a small word, since two nouns may be a compound, as `rearview` is."""
    for at in range(1, len(word) - 1):
        halves = word[:at], word[at:]
        if (seen := pair_zipf(*halves)) and not stop_words().isdisjoint(halves):
            yield " ".join(halves), min(seen, COMMONEST) - LOST_SPACE


def _can_be_suggested(guess: str) -> bool:
    """Whether it is no name, and is fit for a child."""
    return all(_is_plain(word) and not _UNSUITABLE.fullmatch(word) for word in guess.split())


def _is_plain(word: str) -> bool:
    """The lists ignore capitals, but a name has no other forms and can only be a noun."""
    return "'" in word or word in _inflected() or bool(word_classes(word) - {"noun"})


def _may_be_meant(word: str, guess: str) -> bool:
    """Whether it may be a rare or foreign word, or a real one in a form that English lacks."""
    from wordfreq import zipf_frequency

    cost = _slip_cost(word, guess.replace(" ", ""))
    rarer_by = max(cost, SLIGHT) + (cost > ODD)
    if zipf(word) and zipf(word) > min(zipf(guess.split()[0]), COMMONEST) - rarer_by:
        return True  # It is commoner than such a slip would be.
    if len(word) == 3 and sorted(word) != sorted(guess):
        return True  # Many abbreviations lie near a short word.
    if re.fullmatch(".{2,}[^s]s", word) and zipf(word[:-1]) > USUAL_SLIP and is_listed(word[:-1]):
        return not guess.endswith("es")  # As in `homeworks` and `todays`.
    is_formed = any(is_listed(base) and len(base) > 3 for base in _bases(word))
    if cost > SLIGHT and (is_formed or not is_misspelt(word)):
        return True
    if len(word) > 4 and word[-1] == guess[-1] and cost < 2 * SLIGHT:
        return False  # As `posible` is, even though Spanish has it.
    return any(zipf_frequency(word, language, "small") > USUAL_SLIP for language in LANGUAGES)


def _bases(word: str) -> set[str]:
    return {_PREFIX.sub("", word), _SUFFIX.sub("", word)} - {word}


@cache
def _inflected() -> frozenset[str]:
    return stop_words().union(lemma_table(), lemma_table().values())


@cache
def _vocabulary() -> list[str]:
    from wordfreq import top_n_list

    common = (word for word in top_n_list("en", 60_000) if zipf(word) >= RAREST_GUESS)
    words = (word for word in common if word in listed_words() or _is_american(word))
    return [word for word in words if len(word) > 1]


def _is_american(word: str) -> bool:
    return word.isascii() and word in _inflected() and zipf(word) > USUAL_SLIP


@lru_cache(WORDS_KEPT)
def _slip_cost(written: str, meant: str) -> float:
    """How unlikely the slip is: an edit distance in which those that people make cost least."""
    extra = [_cost_of(written, at, EXTRA_VOWEL, EXTRA_CONSONANT) for at in range(len(written))]
    lost = [_cost_of(meant, at, LOST_VOWEL, LOST_CONSONANT) for at in range(len(meant))]
    endings = [_endings(meant, stop) for stop in range(len(meant) + 1)]
    rows = [[sum(lost[:stop]) for stop in range(len(meant) + 1)]]
    for i, letter in enumerate(written, 1):
        above, row = rows[-1], [rows[-1][0] + extra[i - 1]]
        heard = [(len(piece), _confusions().get(piece, {})) for piece in _endings(written, i)]
        for j, wanted in enumerate(meant, 1):
            changed = above[j - 1] + ANY_LETTER * (letter != wanted)
            cost = min(changed, above[j] + extra[i - 1], row[-1] + lost[j - 1])
            for size, others in heard:
                for piece in endings[j]:
                    if piece in others:
                        cost = min(cost, rows[i - size][j - len(piece)] + others[piece])
            row.append(cost)
        rows.append(row)
    # Writers know how a word starts, and seldom add an ending that they do not mean.
    has_own_ending = written.endswith(_ENDINGS) and written[-1] != meant.rstrip("e")[-1:]
    return rows[-1][-1] + FIRST_LETTER * (written[0] != meant[0]) + ENDING * has_own_ending


def _endings(word: str, stop: int) -> list[str]:
    return [word[start:stop] for start in range(max(stop - 4, 0), stop)]


def _cost_of(word: str, at: int, vowel: float, consonant: float) -> float:
    """Of a letter that only one of the two words has."""
    letter = word[at]
    if letter == "'":
        return APOSTROPHE
    if at and letter == word[at - 1] and letter not in "aiu":
        return DOUBLING
    if letter == "e" and word[at + 1 :] in ("", "d", "s", "ly", "ing", "ment"):
        return FINAL_E
    return vowel if letter in VOWELS or letter == "h" else consonant


@cache
def _confusions() -> dict[str, dict[str, float]]:
    """For some written letters, the cost of each thing that they may stand for."""
    letters = "".join(_KEY_ROWS)
    costs = {(a + b, b + a): SWAPPED for a, b in permutations(letters, 2)}
    for groups, cost in (
        ([keys for row in _KEY_ROWS for keys in pairwise(row)], NEAR_KEY),
        ([group.split(",") for group in _NEAR_SOUND.split()], NEAR_SOUND),
        ([group.split(",") for group in _SAME_SOUND.split()], BY_EAR),
    ):
        costs |= {pair: cost for group in groups for pair in permutations(group, 2)}
    found: dict[str, dict[str, float]] = {}
    for (written, meant), cost in costs.items():
        found.setdefault(written, {})[meant] = cost
    return found
