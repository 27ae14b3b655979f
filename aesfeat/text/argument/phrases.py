"""An essay as the reader takes it in: phrases, each with the encoder's vectors and its place."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from aesfeat.text.analysis import analyse, plain
from aesfeat.text.encoder import Encoder

LAYER = 5
MOST_WORDS, MOST_PHRASES = 5_000, 1_000
"""What follows is not read. The longest essay that the shipped reader learned from has 1,367."""
FEWEST_WORDS = 2
"""Of a phrase that is less than a sentence."""
_WORD = re.compile(r"\S{1,64}")
_BREAK = re.compile(
    r"""(?<=[,;:])\s+(?=\S) | (?<=[.!?,;:]["')])\s+(?=\S)
    | \s+(?=(?:because|but|and|so|however|since|for\ example)\s)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, eq=False)
class Phrases:
    spans: np.ndarray
    """(phrases, 2): offsets into the text."""
    words: np.ndarray
    opens_sentence: np.ndarray
    opens_paragraph: np.ndarray
    vectors: np.ndarray
    """(phrases, 2, width): the mean of its tokens, and its first token."""
    neurons: np.ndarray
    """(2, neurons): the mean and maximum over the whole text, which the same pass gives."""

    def __len__(self) -> int:
        return len(self.spans)


def phrases_of(text: str, encoder: Encoder, layer: int = LAYER) -> Phrases:
    """The encoder sees no line breaks, so that a text's layout changes none of its vectors."""
    end = max((word.end() for word in islice(_WORD.finditer(text), MOST_WORDS)), default=0)
    spans, opens_sentence = _split(text[:end])
    text = text[: spans.max(initial=0)]
    flat = " ".join(text.split())
    places, states, neurons = encoder.token_states(flat, min(layer, encoder.depth))
    # A token is found in the text by the count of visible characters before it.
    visible = np.flatnonzero([not letter.isspace() for letter in text])
    before = np.cumsum([0, *(letter != " " for letter in flat)])
    firsts = np.searchsorted(before[places], np.searchsorted(visible, spans[:, 0]))
    lasts = np.append(firsts[1:], len(states))[: len(firsts)]
    vectors = np.zeros((len(spans), 2, encoder.width), np.float32)
    for row in np.flatnonzero(lasts > firsts):
        vectors[row] = states[firsts[row] : lasts[row]].mean(0), states[firsts[row]]
    gaps = (text[end:start] for end, start in zip(spans[:-1, 1], spans[1:, 0], strict=True))
    opens_paragraph = np.array([True, *("\n" in gap for gap in gaps)])[: len(spans)]
    counts = np.array([len(text[start:end].split()) for start, end in spans], int)
    return Phrases(
        spans, counts, opens_sentence, opens_paragraph & opens_sentence, vectors, neurons
    )


def _split(text: str) -> tuple[np.ndarray, np.ndarray]:
    """A position and its reasons often share a sentence, so sentences are cut at their joints."""
    found, tidy = [], plain(text)
    for start, end in analyse(text).sentence_spans:
        first = start
        for joint in _BREAK.finditer(tidy, start, end):
            sides = tidy[start : joint.start()], tidy[joint.end() : min(end, joint.end() + 200)]
            if min(len(side.split()) for side in sides) >= FEWEST_WORDS:
                found.append((start, joint.start(), start == first))
                start = joint.end()
        found.append((start, end, start == first))
    table = np.array(found[:MOST_PHRASES], int).reshape(-1, 3)
    return table[:, :2], table[:, 2] == 1
