"""What a run's figures mean, in words: for the report's opening and for the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from aesfeat.evaluation.in_use import ALIKE, MOVED, NEW_PROMPT, VERDICTS
from aesfeat.evaluation.metrics import ADDS_NOTHING, Json
from aesfeat.outputs.render import decimal, signed
from aesfeat.stats.verdicts import FAIL, PASS, THRESHOLDS, TOO_FEW, UNDEFINED, worst
from aesfeat.support.messages import counted, first_few, shorten

QUESTIONS = {
    "qwk": "Agrees with people?",
    "degradation": "As well as a second rater?",
    "smd": "Not harsh or lenient?",
    "dsm": "Fair across groups?",
}
TARGETS = {
    "qwk": f"at least {THRESHOLDS['qwk'].least:.2f}",
    "degradation": f"at most {THRESHOLDS['degradation'].most:.2f}",
    "smd": f"within ±{THRESHOLDS['smd'].most:.2f}",
    "dsm": f"within ±{THRESHOLDS['dsm'].most:.2f}",
}
LABELS = {"qwk": "QWK", "degradation": "QWK lost", "smd": "SMD"}
SCALE_LEAK = (
    "A held-out prompt’s scale was inferred from its own ratings. That is a leak, so agreement may "
    "be too good."
)
SHORTFALLS = {
    "qwk": "Agreement with human ratings is too low",
    "degradation": "Human raters agree clearly better with each other than with the machine",
    "smd": "The machine is too harsh or too lenient",
    "dsm": "Compared with raters, the machine is",
}

SECOND_READING = "second-reading.csv"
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


@dataclass(frozen=True)
class Check:
    name: str
    verdict: str
    figure: str = ""
    label: str = ""
    ends: list[float] | None = None
    detail: str = ""
    where: str = ""
    """Where it fails, as the end of a sentence."""
    partly: str = ""
    """How many prompts or groups fail, unless the whole run does."""

    @property
    def question(self) -> str:
        return QUESTIONS[self.name]

    @property
    def target(self) -> str:
        return TARGETS[self.name]


@dataclass(frozen=True)
class Headline:
    verdict: str
    title: str
    sentences: list[str]
    checks: list[Check]


def headline(measured: Json) -> Headline:
    counts = measured["counts"]
    if not counts["evaluated"]:
        title = f"{counted(counts['scored'], 'essay')} scored; accuracy not measured"
        why = (
            "No essay has both a machine score and a human rating that the model did not use, so "
            "agreement and fairness cannot be checked. Have a sample rated before relying on them."
        )
        return Headline(UNDEFINED, title, [why], [])
    checks = [_prompt_check(name, measured) for name in LABELS] + [_group_check(measured)]
    failed = [check for check in checks if check.verdict == FAIL]
    made = sum(check.verdict in (PASS, FAIL) for check in checks)
    sentences = [f"{SHORTFALLS[check.name]} {check.where}." for check in failed]
    if failed:
        verdict = FAIL
        title = f"The scores fall short on {len(failed)} of {counted(made, 'check')}"
    elif checks[0].verdict == PASS:
        verdict = PASS
        title = f"The scores meet every check that could be made ({made} of {len(checks)})"
        if made == len(checks):
            title = f"The scores meet all {made} of the usual checks"
    elif checks[0].verdict == TOO_FEW:
        verdict, title = TOO_FEW, "Too few rated essays for a verdict"
    else:
        verdict, title = UNDEFINED, "Agreement cannot be judged from these ratings"
    compared = counted(counts["evaluated"], "essay")
    sentences.append(f"Machine scores were compared with human ratings on {compared}.")
    if measured["scales_from_test_ratings"]:
        sentences.append(SCALE_LEAK)
    return Headline(verdict, title, sentences, checks)


def targets_headline(measured: Json) -> Headline:
    """For several targets: which fall short, and which add nothing."""
    targets, traits = measured["targets"], counted(len(measured["targets"]), "trait")
    if not measured["mean"]["n"]:
        essays = counted(measured["counts"]["essays"], "essay")
        own = headline(next(iter(targets.values())))
        return replace(own, title=f"{essays} scored on {traits}; accuracy not measured")
    found = {target: headline(own).verdict for target, own in targets.items()}
    failed, met = ([t for t in found if found[t] == verdict] for verdict in (FAIL, PASS))
    verdict, title, sentences = TOO_FEW, "Too few rated essays for a verdict", []
    if failed:
        verdict, title = FAIL, f"The scores fall short on {len(failed)} of {traits}"
        sentences.append(f"A usual check is missed by {first_few(map(shorten, failed), 12)}.")
    elif met:
        verdict, title = (
            PASS,
            f"The scores meet the checks that could be made on {len(met)} of {traits}",
        )
    if copies := [t for t, own in targets.items() if own["difference"]["verdict"] == ADDS_NOTHING]:
        adds, its = ("adds", "its") if len(copies) == 1 else ("add", "their")
        sentences.append(
            f"{first_few(map(shorten, copies), 12)} {adds} nothing to the other traits: {its} "
            "scores tell no more about an essay than the others' do."
        )
    if any(own["scales_from_test_ratings"] for own in targets.values()):
        sentences.append(SCALE_LEAK)
    return Headline(verdict, title, sentences, [])


def verdict_sentences(measured: Json) -> list[str]:
    """The headline in brief, for a terminal."""
    if "targets" in measured:
        found = targets_headline(measured)
        return [" ".join([f"{found.title}.", *found.sentences])]
    return [
        f"{headline(measured).title}.",
        *[SCALE_LEAK] * bool(measured["scales_from_test_ratings"]),
    ]


def _prompt_check(name: str, measured: Json) -> Check:
    prompts, pooled = measured["prompts"], measured["pooled"]
    whole, tally = pooled or measured["mean"], measured["verdicts"][name]
    if whole[name] is None:
        reason = pooled["undefined"][name] if pooled else next(iter(measured["undefined"][name]))
        return Check(name, UNDEFINED, detail=f"{reason.capitalize()}.")
    verdicts = [entry["verdicts"][name] for entry in (pooled, *prompts.values()) if entry]
    failing = [p for p, entry in prompts.items() if entry["verdicts"][name] == FAIL]
    names = (p if p.isdecimal() and len(p) < 9 else f"“{shorten(p, 40)}”" for p in failing)
    where = f"on {'prompt' if len(failing) == 1 else 'prompts'} {first_few(names, 4)}"
    overall = pooled and pooled["verdicts"][name] == FAIL
    verdict = worst(verdicts)
    if pooled and verdict == PASS:
        verdict = pooled["verdicts"][name]
    scope = ", all essays" if pooled else ", mean of prompts"
    return Check(
        name,
        verdict,
        figure=(signed if name == "smd" else decimal)(whole[name]),
        label=LABELS[name] + (scope if len(prompts) > 1 else ""),
        ends=whole["intervals"].get(name),
        detail=_tally("Prompts", tally) if len(prompts) > 1 else "",
        where="overall" if overall else where,
        partly=f"on {counted(len(failing), 'prompt')}" if failing and not overall else "",
    )


def _group_check(measured: Json) -> Check:
    entries = {
        f"{shorten(value, 30)} ({shorten(column, 30)})": entry
        for column, values in measured["groups"].items()
        for value, entry in values.items()
        if len(values) > 1  # a group that holds everyone has a DSM of 0 by definition
    }
    if not entries:
        return Check("dsm", UNDEFINED, detail="No groups of writers were given to compare.")
    verdicts = {name: entry["verdicts"]["dsm"] for name, entry in entries.items()}
    judged = [name for name, verdict in verdicts.items() if verdict in (PASS, FAIL)]
    detail = _tally("Groups", measured["verdicts"]["dsm"])
    if not judged:
        return Check("dsm", worst(verdicts.values()), detail=detail)
    failing = [name for name in judged if verdicts[name] == FAIL]
    leanings = (
        f"{'more lenient' if entries[name]['dsm'] > 0 else 'harsher'} towards {name}"
        for name in failing
    )
    largest = max(failing or judged, key=lambda name: abs(entries[name]["dsm"]))
    return Check(
        "dsm",
        worst(verdicts.values()),
        figure=signed(entries[largest]["dsm"]),
        label=f"Largest DSM judged: {largest}",
        ends=entries[largest]["intervals"].get("dsm"),
        detail=detail,
        where=first_few(leanings, 4),
        partly=f"for {counted(len(failing), 'group')}" if failing else "",
    )


def _tally(what: str, tally: dict[str, int]) -> str:
    words = {PASS: "met", FAIL: "missed", TOO_FEW: "with too few essays", UNDEFINED: "undefined"}
    return f"{what}: {', '.join(f'{tally[v]:,} {word}' for v, word in words.items() if tally[v])}."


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


def _by_target(measured: dict[str, Any]) -> dict[str, Any]:
    return measured.get("targets", {"": measured})
