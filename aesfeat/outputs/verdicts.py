"""What a run's figures mean, in words: for the report's opening and for the terminal."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from aesfeat.evaluation.levels import MOST_EXCESS
from aesfeat.evaluation.metrics import ADDS_NOTHING, FIGURE_CHECKS, Json
from aesfeat.outputs.render import decimal, signed
from aesfeat.stats.severity import HARSH, LENIENT
from aesfeat.stats.verdicts import FAIL, PASS, THRESHOLDS, TOO_FEW, UNDEFINED, worst
from aesfeat.support.messages import counted, first_few, shorten

PARTLY_CHECKED = "partly checked"
"""The verdict where nothing fails, and no more than half of the checks could be made."""


class Kind(NamedTuple):
    """How one check is spoken of."""

    topic: str
    question: str
    limit: str
    shortfall: str
    label: str = ""


KINDS_OF_CHECK = {
    "qwk": Kind(
        "agreement",
        "Agrees with people?",
        f"at least {THRESHOLDS['qwk'].least:.2f}",
        "Agreement with human ratings is too low",
        "QWK",
    ),
    "degradation": Kind(
        "comparison with a second rater",
        "As well as a second rater?",
        f"at most {THRESHOLDS['degradation'].most:.2f}",
        "Human raters agree clearly better with each other than with the machine",
        "QWK lost",
    ),
    "smd": Kind(
        "the average mark",
        "Not harsh or lenient?",
        f"within ±{THRESHOLDS['smd'].most:.2f}",
        "The machine is too harsh or too lenient",
        "SMD",
    ),
    "sd_ratio": Kind(
        "spread",
        "Spreads marks as people do?",
        f"from {THRESHOLDS['sd_ratio'].least:.2f} to {THRESHOLDS['sd_ratio'].most:.2f}",
        "The machine’s scores have {:.2f} times the spread of the ratings",
        "Ratio of SDs",
    ),
    "levels": Kind(
        "accuracy by score level",
        "Accurate at each level?",
        f"at most {MOST_EXCESS:g} times as many, allowing for chance",
        "The machine gave {}",
    ),
    "dsm": Kind(
        "fairness across groups",
        "Fair across groups?",
        f"within ±{THRESHOLDS['dsm'].most:.2f}",
        "Compared with raters, the machine is",
    ),
}
SCALE_LEAK = (
    "A held-out prompt’s scale was inferred from its own ratings. That is a leak, so agreement may "
    "be too good."
)


@dataclass(frozen=True)
class Check:
    name: str
    verdict: str
    figure: str = ""
    label: str = ""
    ends: list[float] | None = None
    detail: str = ""
    shortfall: str = ""
    """How and where it fails, as a sentence."""
    partly: str = ""
    """How many prompts or groups fail, unless the whole run does."""

    @property
    def kind(self) -> Kind:
        return KINDS_OF_CHECK[self.name]

    @property
    def is_made(self) -> bool:
        return self.verdict in (PASS, FAIL)


MOST_LEARNED = 0.05
"""The share of a test's essays that may have trained the model, as a few duplicates would."""


@dataclass(frozen=True)
class Headline:
    verdict: str
    title: str
    sentences: list[str]
    checks: list[Check]


def headline(measured: Json) -> Headline:
    if "targets" in measured:
        return _targets_headline(measured)
    counts, model, own = measured["counts"], measured.get("model"), []
    if model:
        own.append(f"When model {model['id']} was trained, its agreement was {model['agreement']}.")
    if not counts["evaluated"]:
        title = f"{counted(counts['scored'], 'essay')} scored; accuracy not measured"
        why = (
            "No essay has both a machine score and a human rating that the model did not use, so "
            "agreement and fairness cannot be checked. Have a sample rated before relying on them."
        )
        return Headline(UNDEFINED, title, [why, *own], [])
    if model and model["learned"] > MOST_LEARNED * counts["evaluated"]:
        title = f"No verdict: the model learned from {model['learned']:,} of these essays"
        why = "Its agreement with their ratings is too good. Test it on essays that are new to it."
        return Headline(UNDEFINED, title, [why, *own], [])
    checks = [_figure_check(name, measured) for name in FIGURE_CHECKS]
    checks += [_level_check(measured), _group_check(measured)]
    sentences = [check.shortfall for check in checks if check.verdict == FAIL]
    made, asked = sum(check.is_made for check in checks), len(checks)
    if sentences:
        verdict, title = FAIL, f"The scores fall short on {len(sentences)} of {asked} checks"
    elif checks[0].verdict == TOO_FEW:
        verdict, title = TOO_FEW, "Too few rated essays for a verdict"
    elif checks[0].verdict == UNDEFINED:
        verdict, title = UNDEFINED, "Agreement cannot be judged from these ratings"
    elif 2 * made <= asked:
        verdict, title = PARTLY_CHECKED, f"Partly checked: {made} of {asked} checks could be made"
    elif made < asked:
        verdict = PASS
        title = f"The scores meet {made} of {asked} checks; {asked - made} could not be made"
    else:
        verdict, title = PASS, f"The scores meet all {asked} checks"
    if made < asked:
        sentences += _listed("Met", [check for check in checks if check.verdict == PASS])
        sentences += _listed("Not checked", [check for check in checks if not check.is_made])
    if measured["scales_from_test_ratings"]:
        sentences.append(SCALE_LEAK)
    return Headline(verdict, title, sentences, checks)


def _listed(opening: str, checks: list[Check]) -> list[str]:
    topics = ", ".join(dict.fromkeys(check.kind.topic for check in checks))
    return [f"{opening}: {topics}."] if checks else []


def _targets_headline(measured: Json) -> Headline:
    """Which targets fall short, what was not checked, and which add nothing."""
    targets, several = measured["targets"], counted(len(measured["targets"]), "target")
    found = {target: headline(own) for target, own in targets.items()}
    if not measured["mean"]["n"]:
        essays = counted(measured["counts"]["essays"], "essay")
        title = f"{essays} scored on {several}; accuracy not measured"
        said = dict.fromkeys(line for own in found.values() for line in own.sentences)
        return Headline(UNDEFINED, title, list(said), [])
    if not any(own.checks for own in found.values()):
        return next(iter(found.values()))
    failed = [target for target, own in found.items() if own.verdict == FAIL]
    met = sum(own.verdict == PASS for own in found.values())
    sentences = []
    if failed:
        verdict, title = FAIL, f"The scores fall short on {len(failed)} of {several}"
        sentences.append(f"A check is missed by {first_few(map(shorten, failed), 12)}.")
    elif 2 * met > len(targets):
        verdict, title = PASS, f"The scores meet most checks and miss none on {met} of {several}"
    elif all(own.verdict == TOO_FEW for own in found.values()):
        verdict, title = TOO_FEW, "Too few rated essays for a verdict"
    else:
        verdict = PARTLY_CHECKED
        title = f"Partly checked: no verdict on {len(targets) - met} of {several}"
    checks = [check for own in found.values() for check in own.checks]
    made = {check.name for check in checks if check.is_made}
    unmade = [check for check in checks if not check.is_made]
    sentences += _listed("Not checked", [check for check in unmade if check.name not in made])
    sentences += _listed("Checked for only some targets", [c for c in unmade if c.name in made])
    if copies := [t for t, own in targets.items() if own["difference"]["verdict"] == ADDS_NOTHING]:
        adds, its = ("adds", "its") if len(copies) == 1 else ("add", "their")
        sentences.append(
            f"{first_few(map(shorten, copies), 12)} {adds} nothing to the other targets: {its} "
            "scores tell no more about an essay than the others' do."
        )
    if any(own["scales_from_test_ratings"] for own in targets.values()):
        sentences.append(SCALE_LEAK)
    return Headline(verdict, title, sentences, [])


def verdict_sentences(measured: Json) -> list[str]:
    """For a terminal."""
    found = headline(measured)
    reasons = found.sentences if measured["mean"]["n"] else []
    return [f"{found.title}.", *reasons, *rater_sentences(measured)]


def _over_prompts(name: str, measured: Json) -> tuple[Check, Json, str]:
    """A check's one verdict, the first entry that fails it, and where that is."""
    prompts, pooled = measured["prompts"], measured["pooled"]
    verdicts = {prompt: entry["verdicts"][name] for prompt, entry in prompts.items()}
    detail = _tally("Prompts", measured["verdicts"][name]) if len(prompts) > 1 else ""
    if pooled and pooled["verdicts"][name] == FAIL:
        return Check(name, FAIL, detail=detail), pooled, "overall"
    if failing := [prompt for prompt in prompts if verdicts[prompt] == FAIL]:
        names = [p if p.isdecimal() and len(p) < 9 else f"“{shorten(p, 40)}”" for p in failing]
        where = f"on prompt {names[0]}"
        if names[1:]:
            where += f" (also missed on {first_few(names[1:], 3)})"
        check = Check(name, FAIL, detail=detail, partly=f"on {counted(len(failing), 'prompt')}")
        return check, prompts[failing[0]], where
    verdict = pooled["verdicts"][name] if pooled else worst(verdicts.values())
    judged = sum(prompts[prompt]["n"] for prompt in prompts if verdicts[prompt] == PASS)
    # One large prompt cannot speak for many small ones.
    if not pooled and TOO_FEW in verdicts.values() and 2 * judged < measured["mean"]["n"]:
        verdict = TOO_FEW
    return Check(name, verdict, detail=detail), {}, ""


def _figure_check(name: str, measured: Json) -> Check:
    kind, pooled = KINDS_OF_CHECK[name], measured["pooled"]
    whole = pooled or measured["mean"]
    if whole[name] is None:
        reason = pooled["undefined"][name] if pooled else next(iter(measured["undefined"][name]))
        return Check(name, UNDEFINED, detail=f"{reason.capitalize()}.")
    check, failing, where = _over_prompts(name, measured)
    scope = ", all essays" if pooled else ", mean of prompts"
    return replace(
        check,
        figure=(signed if name == "smd" else decimal)(whole[name]),
        label=kind.label + (scope if len(measured["prompts"]) > 1 else ""),
        ends=whole["intervals"].get(name),
        shortfall=f"{kind.shortfall.format(failing[name])} {where}." if failing else "",
    )


def _level_check(measured: Json) -> Check:
    """Its figure is the number of marks at the end that the machine overuses most."""
    check, failing, where = _over_prompts("levels", measured)
    whole = measured["pooled"]
    entries = [failing] if failing else [whole] if whole else measured["prompts"].values()
    counts = {
        side: [sum(e["ends"][side][key] for e in entries if e["n"]) for key in ("n", "n_human")]
        for side in ("top", "bottom")
    }
    overused = [side for side in counts if failing and failing["ends"][side]["too_many"]]
    side = max(overused or counts, key=lambda side: counts[side][0] - counts[side][1])
    figure = "{:,} against {:,}".format(*counts[side])
    check = replace(check, figure=figure, label=f"{side.capitalize()} marks: machine and people")
    if not failing:
        return check
    faults = [
        f"{counts[side][0]:,} {side} marks where people gave {counts[side][1]:,}"
        for side in overused
    ]
    faults += [
        f"{row['level']} to essays that people put {abs(row['mean_error']):.1f} "
        + ("lower" if row["mean_error"] > 0 else "higher")
        for row in failing["levels"]
        if row["is_off"]
    ]
    sentence = check.kind.shortfall.format(" and ".join(faults[:2]))
    shortfall = f"{sentence}." if failing is whole else f"{sentence} {where}."
    check = replace(check, shortfall=shortfall)
    return check if overused else replace(check, figure="", detail=shortfall)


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
    check = Check("dsm", worst(verdicts.values()))
    check = replace(check, detail=_tally("Groups", measured["verdicts"]["dsm"]))
    if not (judged := [name for name, verdict in verdicts.items() if verdict in (PASS, FAIL)]):
        return check
    failing = [name for name in judged if verdicts[name] == FAIL]
    leanings = (
        f"{'more lenient' if entries[name]['dsm'] > 0 else 'harsher'} towards {name}"
        for name in failing
    )
    largest = max(failing or judged, key=lambda name: abs(entries[name]["dsm"]))
    return replace(
        check,
        figure=signed(entries[largest]["dsm"]),
        label=f"Largest DSM judged: {largest}",
        ends=entries[largest]["intervals"].get("dsm"),
        shortfall=f"{check.kind.shortfall} {first_few(leanings, 4)}.",
        partly=f"for {counted(len(failing), 'group')}" if failing else "",
    )


def _tally(what: str, tally: dict[str, int]) -> str:
    words = {PASS: "met", FAIL: "missed", TOO_FEW: "with too few essays", UNDEFINED: "undefined"}
    return f"{what}: {', '.join(f'{tally[v]:,} {word}' for v, word in words.items() if tally[v])}."


def rater_sentences(measured: Json) -> list[str]:
    """One or none: who is harsh or lenient."""
    names, judged, leanings = set(), set(), []
    for target, own in by_target(measured).items():
        unit = "" if own["pooled"] else " SD"
        where = f" on {shorten(target)}" if target else ""
        for name, rater in own["raters"].items():
            names.add(name)
            if rater["interval"]:
                judged.add(name)
            if rater["verdict"] in (HARSH, LENIENT):
                size = f"{rater['difference']:+.2f}{unit}"
                leanings.append(f"{shorten(name, 30)} is {rater['verdict']}{where} ({size})")
    if len(names) < 2:
        return []
    if leanings:
        return [f"Raters: compared with the others, {first_few(leanings, 6)}."]
    if not judged:
        return [f"Raters: the {len(names):,} have too few essays on shared prompts to compare."]
    return [f"Raters: of the {len(judged):,} compared, none is clearly harsh or lenient."]


def by_target(measured: Json) -> Json:
    """A lone target has no name."""
    return measured.get("targets", {"": measured})
