"""Guesses the encoding of text that is not UTF-8, from how its accents and quotes would read."""

import re
import unicodedata

# Ties go to the earliest, which is by far the commonest.
CANDIDATES = ("cp1252", "mac_roman", "cp850", "cp1250", "cp932", "gbk")
_USUAL_LETTERS = frozenset("áàâäãåæçéèêëíìîïñóòôöõøœßúùûüąćčęěłńňőřśšůűźżž")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_CONTRACTION = re.compile(r"(?i)(?:s|t|d|m|re|ve|ll)\b")
_FOREIGN_RUN = re.compile(rb"[\x80-\xff]{4,}")
_LOW_BYTES = bytes(range(128))


def guess_encoding(sample: bytes) -> str:
    """`sample` holds the stretches of a file that have bytes beyond ASCII."""
    in_runs = sum(len(run) for run in _FOREIGN_RUN.findall(sample) if len(set(run)) > 3)
    if in_runs * 2 > len(sample.translate(None, _LOW_BYTES)):
        # Whole words beyond ASCII mean another script, which takes letter frequencies to tell.
        from charset_normalizer import from_bytes

        if (best := from_bytes(sample).best()) and not best.encoding.startswith("utf"):
            return best.encoding
    return max(CANDIDATES, key=lambda name: _plausibility(f" {sample.decode(name, 'replace')}   "))


def _plausibility(text: str) -> int:
    places = (found.start() for found in _BEYOND_ASCII.finditer(text))
    return sum(_credit(text[at - 1], text[at], text[at + 1 : at + 4]) for at in places)


def _credit(before: str, character: str, following: str) -> int:
    """How likely a writer is to have put this character here."""
    after = following[0]
    if character == "\ufffd" or unicodedata.category(character) in ("Cc", "Co"):
        return -3
    if character == "’":
        return 3 if before.isalpha() and _CONTRACTION.match(following) else 1
    if character in "“‘«¿¡":
        return 0 if before.isalpha() else 2
    if character in "”»":
        return 0 if after.isalpha() else 2
    if character in "…–—•\xa0":
        return 2 if before.isspace() and after.isspace() else 1
    if character in "£€¥¢°½¼¾²³×±§":
        return 2 if before.isdigit() or after.isdigit() else -(before.isalpha() and after.isalpha())
    if not character.isalpha():
        return -(before.isalpha() and after.isalpha())
    if character.isupper() and before.islower():
        return -2
    in_word = any(side.isascii() and side.isalpha() for side in (before, after))
    if character.lower() in _USUAL_LETTERS:
        return int(in_word or character == "à")
    return -in_word
