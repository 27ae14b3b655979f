"""Capitals and punctuation."""

import math
import re
from itertools import pairwise

from aesfeat.featurizers.builtin.surface.prose import Prose

MARKS = {
    "colons_and_semicolons": (":", ";"),
    "question_marks": ("?",),
    "exclamation_marks": ("!",),
    "quotation_marks": ('"',),
    "brackets_and_dashes": ("(", "--", "–", "—"),
    "hyphens": ("-",),
    "apostrophes": ("'s", "n't", "'re", "'ve", "'ll", "'d", "'m"),
}
_SPACING_SLIP = re.compile(r"[,.;!?](?:(?<=\w .)|(?<=[a-z]{2}.)(?=[A-Za-z]{2}))")
_ENDING = re.compile(r"[.!?…][\"'”’)\]]*$")


def mechanics(prose: Prose) -> dict[str, float]:
    sentences = prose.sentences
    # Content words may be names; function words are not.
    stray_capitals = sum(
        after.text.istitle() and after.is_vocabulary and not after.topic and after.lower != "i"
        for sentence in sentences
        for before, after in pairwise(sentence.tokens)
        if before.is_word and after.is_word
    )
    inner = [w for sentence in sentences for w in sentence.words[1:] if w.topic]
    return {
        **{name: prose.rarely(prose.count(marks)) for name, marks in MARKS.items()},
        "commas": prose.per_word(prose.counts[","]),
        "root_commas": math.sqrt(prose.counts[","]),
        "kinds_of_mark": sum(prose.count(marks) > 0 for marks in [",", *MARKS.values()]),
        "lower_case_starts": prose.per_sentence(
            sum(s.words[0].text[0].islower() for s in sentences)
        ),
        "lower_case_i": prose.rarely(sum(w.text == "i" for w in prose.words)),
        "stray_capitals": prose.rarely(stray_capitals),
        "capitalised_content_words": prose.per_word(sum(w.text.istitle() for w in inner)),
        "words_in_capitals": prose.rarely(sum(w.text.isupper() for w in inner)),
        "spacing_slips": prose.rarely(len(_SPACING_SLIP.findall(prose.text))),
        "ends_with_a_stop": float(bool(_ENDING.search(prose.text[-10:]))),
        "numbers": prose.rarely(sum(w.lower[:1].isdigit() for w in prose.words)),
        "placeholders": prose.per_word(sum(w.is_placeholder for w in prose.words)),
    }
