"""The batch check and the second reading, in words and as a file."""

from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.evaluation.batch_check import ALIKE, MOVED, NEW_PROMPT, TOO_FEW, VERDICTS
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.second_reader import second_reading
from aesfeat.support.messages import counted, first_few, shorten

SECOND_READING = "second-reading.csv"
COLUMNS = ("id", "prompt", "human", "score", "unrounded", "gap", "advised", "target")
CHANGES = {
    "word_length": ("shorter words", "longer words"),
    "long_words": ("fewer long words", "more long words"),
    "content_words": ("more small words such as “the”", "fewer small words such as “the”"),
    "top_word": ("less use of one word", "more use of one word"),
    "non_letters": ("less punctuation", "more punctuation"),
    "unknown": ("fewer misspellings", "more misspellings"),
    "repeated": ("less repeated text", "more repeated text"),
    "sentence_length": ("shorter sentences", "longer sentences"),
    "topic": ("less of the topic’s usual words", ""),
    "off_topic": ("", "many essays flagged off-topic"),
}
"""How a fall and a rise of each measure is told."""
ANCHORS = "Rate about 30 of them (`aesfeat anchors`) to see how the model does, and to adapt it."
SENTENCES = {
    NEW_PROMPT: "Some prompts are new to the model. The writing is within the range that it "
    f"learned from, but accuracy differs much from one new prompt to the next. {ANCHORS}",
    ALIKE: "No shift from the training essays was found in population, length or topic.",
    TOO_FEW: "There are too few essays to compare with the training essays as a batch. "
    "Each one's own flags still apply.",
}
PARTLY = " This model keeps little of its training essays, so the check may miss a shift."


def batch_sentences(measured: dict[str, Any], *, only_warnings: bool = False) -> list[str]:
    """One or none. Targets share their essays, so the gravest verdict speaks for all."""
    checks = filter(None, (own.get("batch_check") for own in _by_target(measured).values()))
    found = {check["verdict"]: batch_sentence(check) for check in checks}
    told = (MOVED, NEW_PROMPT) if only_warnings else VERDICTS
    return [found[verdict] for verdict in told if verdict in found][:1]


def batch_sentence(check: dict[str, Any]) -> str:
    if check["verdict"] != MOVED:
        return f"Batch check: {SENTENCES[check['verdict']]}{PARTLY * (not check['in_full'])}"
    moved = {name: entry for name, entry in check["prompts"].items() if entry["moved"]}
    where = f" on prompt {first_few(map(shorten, moved), 3)}" * (len(check["prompts"]) > 1)
    kinds = " and ".join(check["moved"]).replace(" and", ",", len(check["moved"]) // 3)
    return (
        f"Warning: these essays differ from the training essays in {kinds}"
        f"{where} ({first_few(changes(next(iter(moved.values()))), 4)}). The model's stated "
        f"accuracy no longer applies. {ANCHORS}"
    )


def changes(entry: dict[str, Any]) -> list[str]:
    """What has moved on one prompt, the largest shift first."""
    trained = " to ".join(f"{words:,}" for words in dict.fromkeys(entry["training_words"]))
    told = CHANGES | {"log_words": (f"about {entry['words']:,} words against {trained}",) * 2}
    ranked = sorted(entry["measures"].items(), key=lambda item: -abs(item[1]["shift"]))
    return [told[name][found["shift"] > 0] for name, found in ranked if found["moved"]]


def second_reader_sentences(measured: dict[str, Any]) -> Iterator[str]:
    """One or none. With several targets, each one's gain is left to the report."""
    found = [
        own["second_reader"] for own in _by_target(measured).values() if own.get("second_reader")
    ]
    if not found:
        return
    waiting = sum(summary["advised"]["waiting"] for summary in found)
    ratings = f"{waiting:,} of {counted(sum(summary['n'] for summary in found), 'rating')}"
    sentence = f"Second reader: another person should check {ratings}"
    if waiting:
        sentence += f", listed first in {SECOND_READING}"
    before, after = found[0]["thresholds"][0]["qwk"], found[0]["advised"]["qwk"]
    if waiting and len(found) == 1 and after is not None:
        gain = f"from {before:.3f} to about {after:.3f}"
        sentence += f". That takes the marks' QWK with full double marking {gain}"
    yield f"{sentence}."


def write_second_reading(results: Results, path: Path) -> None:
    """Only for a saved model's run with ratings. Several targets share one order."""
    runs = results.targets
    readings = {target: second_reading(own) for target, own in runs.items() if own.batch_check}
    if any(reading.summary["n"] for reading in readings.values()):
        doubts = [(d, target) for target, reading in readings.items() for d in reading.essays]
        doubts.sort(key=lambda pair: -pair[0].gap)
        width = len(COLUMNS) - (not results.parts)
        rows = ((*astuple(d), int(d.is_advised), target)[:width] for d, target in doubts)
        write_csv(path, COLUMNS[:width], rows)


def _by_target(measured: dict[str, Any]) -> dict[str, Any]:
    return measured.get("targets", {"": measured})
