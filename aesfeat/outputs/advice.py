"""What a saved model's batch check and second reading found, in words."""

from collections.abc import Iterator
from itertools import compress

from aesfeat.corpora.formats.table import grouped
from aesfeat.evaluation.in_use import ALIKE, MOVED, NEW_PROMPT, TOO_FEW, VERDICTS
from aesfeat.evaluation.metrics import Json
from aesfeat.evaluation.results import Results
from aesfeat.outputs.verdicts import by_target
from aesfeat.support.messages import command, counted, first_few, shorten, told

SECOND_READING = "second-reading.csv"
MOST_OUTLOOKS = 12
RATINGS_TO_TEST = 30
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
SENTENCES = {
    NEW_PROMPT: "Some prompts are new to the model. The writing is within the range that it "
    "learned from, but accuracy differs much from one new prompt to the next.",
    ALIKE: "No shift from the training essays was found in population, length or topic.",
    TOO_FEW: "There are too few essays to compare with the training essays as a batch. "
    "Each one's own flags still apply.",
}


def outlook_sentences(results: Results) -> list[str]:
    """What a pretrained model expects of its marks. Where that differs, each line says where."""
    found = [
        (" ".join(evidence.outlook.sentences(own.scales[prompt])), (target, prompt))
        for target, own in results.targets.items()
        for prompt, evidence in own.evidence.items()
        if evidence.outlook and any(s.prompt == prompt and s.human is None for s in own.scores)
    ]
    said, lines = grouped(found), []
    for sentence, cases in list(said.items())[:MOST_OUTLOOKS]:
        shown = [len(results.targets) > 1, len(results.corpus.prompts) > 1]
        about = first_few(" on ".join(map(shorten, compress(case, shown))) for case in cases)
        lines.append(f"{about}: {sentence}" if len(said) > 1 else sentence)
    return lines


def batch_sentences(measured: Json, *, only_warnings: bool = False) -> list[str]:
    """One or none. Targets share their essays, so the gravest verdict speaks for all."""
    checks = filter(None, (own.get("batch_check") for own in by_target(measured).values()))
    found = {check["verdict"]: batch_sentence(check) for check in checks}
    wanted = (MOVED, NEW_PROMPT) if only_warnings else VERDICTS
    return [found[verdict] for verdict in wanted if verdict in found][:1]


def batch_sentence(check: Json) -> str:
    advice = []
    if check["verdict"] in (MOVED, NEW_PROMPT):
        count = check.get("ratings_advised", RATINGS_TO_TEST)
        advice.append(f"Rate about {count} of them to see how the model does, and to adapt it.")
        advice.append(f"{command('anchors')} picks them.")
    if check["verdict"] != MOVED:
        if not check["in_full"]:
            advice.append(
                "This model keeps little of its training essays, so the check may miss a shift."
            )
        return told(f"Batch check: {SENTENCES[check['verdict']]}", *advice)
    moved = {name: entry for name, entry in check["prompts"].items() if entry["moved"]}
    *kinds, last = check["moved"]
    what = f"{', '.join(kinds)} and {last}" if kinds else last
    if len(check["prompts"]) > 1:
        what += f" on prompt {first_few(map(shorten, moved), 3)}"
    return told(
        f"Warning: these essays differ from the training essays in {what} "
        f"({first_few(changes(next(iter(moved.values()))), 4)}).",
        "The model's stated accuracy no longer applies.",
        *advice,
    )


def changes(entry: Json) -> list[str]:
    """What has moved on one prompt, the largest shift first."""
    trained = " to ".join(f"{words:,}" for words in dict.fromkeys(entry["training_words"]))
    words = CHANGES | {"log_words": (f"about {entry['words']:,} words against {trained}",) * 2}
    ranked = sorted(entry["measures"].items(), key=lambda item: -abs(item[1]["shift"]))
    return [words[name][found["shift"] > 0] for name, found in ranked if found["moved"]]


def second_reader_sentences(measured: Json) -> Iterator[str]:
    """One or none. With several targets, each one's gain is left to the report."""
    found = [
        own["second_reader"] for own in by_target(measured).values() if own.get("second_reader")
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
