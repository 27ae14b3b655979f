"""The sentences that the terminal and the page share."""

from aesfeat.evaluation.explain.explanation import Explanation
from aesfeat.evaluation.explain.parts import FEWEST_PEERS
from aesfeat.featurizers.builtin.panet import Panet
from aesfeat.models.scores import describe_flags
from aesfeat.outputs.render import plain
from aesfeat.outputs.report.examples import FLAG_MEANINGS
from aesfeat.outputs.scores_file import level_name

ATTENTION_NOTE = " The effect of panet is that of its pooled columns, without prompt attention."


def score_name(explanation: Explanation, score: float | None) -> str:
    return level_name(explanation.prompt.known_scale, score) or plain(score and round(score, 2))


def scale_name(explanation: Explanation) -> str:
    scale = explanation.prompt.known_scale
    return " to ".join(score_name(explanation, end) for end in (scale.minimum, scale.maximum))


def interval(explanation: Explanation) -> str:
    score = explanation.score
    return " to ".join(score_name(explanation, end) for end in (score.low, score.high))


def interval_note(explanation: Explanation) -> str:
    if explanation.interval_is_guaranteed:
        return "Nine in ten human ratings fall in such an interval."
    return "The prompt is new to the model, so the interval’s coverage is not guaranteed."


def flag_lines(explanation: Explanation) -> list[tuple[str, str]]:
    flags = explanation.score.flags
    return [(describe_flags((flag,)), FLAG_MEANINGS.get(flag.name, "")) for flag in flags]


def parts_note(explanation: Explanation) -> str:
    parts = explanation.parts
    if parts.additive:
        return (
            "The average training essay’s raw score and the parts add up to this essay’s. "
            "Calibration then puts the raw score on the scale."
        )
    if parts.blocks:
        return (
            f"The {explanation.scorer} scorer is not linear, so these effects do not add up. Each "
            f"is the raw score less what it would be with that block at the mean of "
            f"{parts.compared_with} essays on this prompt in the same file."
        ) + ATTENTION_NOTE * any(block.name == Panet.name for block in parts.blocks)
    return (
        f"The {explanation.scorer} scorer is not linear, so its score has no exact parts. With "
        f"{FEWEST_PEERS} or more essays on this prompt in the file, each block’s effect is shown."
    )


def sentences_heading(explanation: Explanation) -> str:
    if explanation.prompt.text.strip():
        return "Sentences least relevant to the prompt"
    return "Sentences least like the rest of the essay (the prompt has no text)"
