"""Which of a quiz's or a form's questions ask for an essay."""

from collections.abc import Sequence
from statistics import mean

from aesfeat.corpora.fields.columns import PROSE_WORDS, SAMPLED_ROWS
from aesfeat.support.messages import first_few, notice, shown

SHARE_OF_LONGEST = 0.25
LONGEST_CHOICE = 40
"""Answers of more words are written, not chosen, even if many are the same."""


def essay_questions(answers: Sequence[tuple[str, Sequence[str]]], *fixes: str) -> list[int]:
    """The places of those whose answers are long, and differ as the choices of a list do not.

    Each question is given as its name and its answers.
    """
    words, written = [], []
    for at, (_, own) in enumerate(answers):
        cells = list(filter(None, map(str.strip, own)))
        sampled = cells[:: len(cells) // SAMPLED_ROWS + 1] or [""]
        words.append(mean(len(cell[:2000].split()) for cell in sampled))
        if words[at] > LONGEST_CHOICE or 3 * len(set(cells)) > 2 * len(cells):
            written.append(at)
    prose = [at for at, length in enumerate(words) if length >= PROSE_WORDS]
    prose = [at for at in prose if at in written] or prose
    least = SHARE_OF_LONGEST * max((words[at] for at in prose), default=0)
    if short := [shown(answers[at][0]) for at in prose if words[at] < least]:
        notice(f"Too short beside the essays, so not read: {first_few(short)}.", *fixes)
    return [at for at in prose if words[at] >= least]
