"""How unlikely it is that a writer who means one word writes another."""

from functools import cache, lru_cache
from itertools import pairwise, permutations

from aesfeat.text.lexicon import WORDS_KEPT

# Each cost is roughly -log10 of the slip's chance, against that of a usual misspelling.
DOUBLING, SWAPPED, BY_EAR, NEAR_SOUND, NEAR_KEY, ANY_LETTER = 0.6, 1.3, 1.3, 2.1, 2.7, 3.6
LOST_VOWEL, LOST_CONSONANT, EXTRA_VOWEL, EXTRA_CONSONANT = 1.3, 1.7, 1.9, 2.8
FINAL_E, APOSTROPHE, FIRST_LETTER, ENDING = 1.0, 0.3, 0.8, 0.7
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


@lru_cache(WORDS_KEPT)
def slip_cost(written: str, meant: str) -> float:
    """An edit distance in which the slips that people make cost least."""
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
