"""The library's messages and figures, for a teacher who has no command line."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from aesfeat import AesfeatError, Scale
from aesfeat.outputs.render import plain
from aesfeat.server.desk.store import Accuracy
from aesfeat.server.errors import Refusal
from aesfeat.stats.verdicts import FEWEST_FOR_ANY_VERDICT, THRESHOLDS, WEAK_QWK

Fields = Mapping[str, tuple[str, str]]
"""The name and label of a form's field, by the option that it stands for."""
ESSAY_FIELDS = {
    "--text-col": ("text_col", "“Column of essays”"),
    "--id-col": ("id_col", "“Column of students”"),
    "--target": ("target", "“Column of your scores”"),
}
GRADEBOOK_FIELDS = {
    "--gradebook-column": ("column", "“Assignment’s column”"),
    "--id-col": ("files", "“Column of students” in a new assignment"),
}
GOOD_QWK = THRESHOLDS["qwk"].least
FEW_STEPS = 3
"""On a scale of so few points, nearly any score is within a step of any other."""


class FieldError(Refusal):
    """A mistake, to be shown beside this field. `choices` fill a list that would settle it.

    As a mapping they are the answers to a question: each one's label, and the field's new text.
    """

    def __init__(
        self, field: str, message: str, choices: list[str] | dict[str, str] | None = None
    ) -> None:
        super().__init__(422, message, field)
        self.choices = choices or []

    @classmethod
    def of(cls, error: AesfeatError, folder: Path, fields: Fields) -> "FieldError":
        """A fault of the files, unless one of the form's `fields` would mend it."""
        named = (name for option, (name, _) in fields.items() if option in str(error))
        return cls(next(named, "files"), for_the_page(error, folder, fields))


def for_the_page(message: object, folder: Path | None = None, fields: Fields = ESSAY_FIELDS) -> str:
    """Without the server's own folder, or advice that only a terminal can follow."""
    text = re.sub(rf"{re.escape(str(folder))}[/\\]?", "", str(message)) if folder else str(message)
    for option, (_, label) in fields.items():
        text = text.replace(option, label)
    first, *others = re.split(r"(?<=[.?]) (?=[A-Z`-])", text)
    return " ".join([first, *(s for s in others if not re.search(r"(?<!\S)--\w|`aesfeat", s))])


def score_name(scale: Scale, value: float | None) -> str:
    return scale.level_of(value) or plain(value and round(value, 2))


def scale_name(scale: Scale) -> str:
    if scale.levels:
        return f"{scale.levels[0]} (lowest) to {scale.levels[-1]} (highest)"
    ends = f"{score_name(scale, scale.minimum)} to {score_name(scale, scale.maximum)}"
    return ends if scale.step in (1, None) else f"{ends}, in steps of {scale.step:g}"


def verdict(accuracy: Accuracy) -> tuple[str, str]:
    """A tone and a title."""
    if accuracy.qwk is None:
        return "unsure", "Accuracy cannot be judged from these ratings"
    if accuracy.qwk >= GOOD_QWK:
        return "good", "Good agreement with you"
    if accuracy.qwk >= WEAK_QWK:
        return "unsure", "Fair agreement with you: treat the scores as a first draft"
    return "poor", "Weak agreement with you: do not rely on the scores"


def accuracy_sentences(accuracy: Accuracy, scale: Scale) -> Iterator[str]:
    same, near = (round(share * accuracy.essays) for share in (accuracy.exact, accuracy.adjacent))
    close = f", and came within one step for {near}" if scale.point_count > FEW_STEPS else ""
    yield (
        f"Tested on the {accuracy.essays} essays that you rated, each with your score hidden, the "
        f"machine gave the same score to {same}{close}."
    )
    if accuracy.qwk is None or accuracy.qwk < GOOD_QWK:
        yield "Rating more essays, both weak and strong, usually helps."
    elif accuracy.essays < FEWEST_FOR_ANY_VERDICT or (accuracy.qwk_low or 0) < GOOD_QWK:
        yield "That is a small test, so it may do worse on the others."
    else:
        yield "Expect about the same on the others."
