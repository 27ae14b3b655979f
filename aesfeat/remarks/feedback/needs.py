"""Every kind of next step: its name, what the student is told to do, and what to teach."""

from typing import Literal, NamedTuple

from aesfeat.remarks.feedback.draft import Place, Remark


class Need(NamedTuple):
    label: str
    title: str
    teach: str
    """A lesson for a class in which many have this step."""
    aspect: str = ""
    """The side of the writing, which a rubric's row may mark."""
    degree: Literal["missing", "weak", "further", "open", "spare"] = "weak"
    """It finds something missing or weak, or leads a good essay further, or finds no fault and is
    open to any essay. A spare one is also open, but is given only where there is no other."""
    advice: str = ""
    weight: float = 0
    """Of each annotation, in choosing among their steps."""


_OF_THE_TASK = {
    "prompt": Need(
        "Answering the task",
        "Answer every part of the task.",
        "Take the task apart together, and have students tick off each part in their own work.",
        "task",
        "missing",
    ),
    "off-topic": Need(
        "Off topic",
        "Keep to the task.",
        "Have students say, for each paragraph, how it answers the task.",
        "task",
        advice="Show the link, or cut it.",
        weight=20,
    ),
    "copied": Need(
        "Copied",
        "Use your own words.",
        "Practise paraphrase: read a sentence, cover it, and say it afresh.",
        "task",
        advice="Say it your way, or quote a short part.",
        weight=20,
    ),
    "repeated": Need(
        "Said before",
        "Say each thing once.",
        "Have students note what each sentence adds, and cut those that add nothing.",
        "order",
        advice="Say it in a new way, or make a new point.",
        weight=3,
    ),
}
_OF_THE_ARGUMENT = {
    "thesis": Need(
        "Position",
        "Make your position clear.",
        "Compare a topic, a fact and a position. Have each student write theirs in one sentence.",
        "position",
        "missing",
        weight=100,
    ),
    "sharpen": Need(
        "Sharper position",
        "Make your position stand out.",
        "Turn a bare “I agree” into a sentence that names the issue, the side and the reason.",
        "position",
    ),
    "back-up": Need(
        "Backing up a reason",
        "Back up this reason.",
        "Take a list of reasons, and have partners find a fact or a real case for each one.",
        "support",
    ),
    "develop": Need(
        "Fuller support",
        "Take this point further.",
        "Grow one thin paragraph together: add a specific case, then say what it proves.",
        "support",
    ),
    "other-side": Need(
        "The other side",
        "Answer the other side.",
        "Have partners argue against each other, then write down the best objection and a reply.",
        "other side",
        "missing",
    ),
    "counter": Need(
        "Facing an objection",
        "Go further: take on the other side.",
        "Have strong writers put the best case against their own view, and answer it.",
        "other side",
        "further",
    ),
    "conclusion": Need(
        "Conclusion",
        "Finish with a conclusion.",
        "Compare essays that stop with essays that conclude. Write a last paragraph together.",
        "order",
        "missing",
    ),
    "ending": Need(
        "Stronger ending",
        "Make your ending count.",
        "Grow a one-line ending together: the view, the reasons, and what is at stake.",
        "order",
    ),
    "opening": Need(
        "Opening",
        "Lead your reader in.",
        "Try three openings for one essay: a scene, a surprising fact and a question.",
        "order",
    ),
    "stretch": Need(
        "Testing a point",
        "Put a point to the test.",
        "Have writers find the case in which their view is weakest, and deal with it.",
        degree="spare",
    ),
}
_OF_OTHER_WRITING = {
    "detail": Need(
        "Showing feelings",
        "Show the feeling.",
        "Act out “I was nervous” without the word, and have students write what they saw.",
        "support",
    ),
    "speech": Need(
        "Dialogue",
        "Let us hear them speak.",
        "Turn reported speech into dialogue together, with its punctuation.",
        "voice",
    ),
    "moment": Need(
        "The key moment",
        "Slow down the key moment.",
        "Slow one moment down together: what was seen, heard, said and thought.",
        "support",
        "open",
    ),
    "story": Need(
        "Telling a story",
        "Tell it as a story.",
        "Compare writing about a subject with a story of one time. Plan who, where and what.",
        "task",
    ),
    "support": Need(
        "Using the text",
        "Use the words of the text.",
        "Model answer, quotation, explanation on one question, then have students try another.",
        "support",
        "missing",
    ),
    "comment": Need(
        "Explaining a quotation",
        "Explain your quotation.",
        "Give the class one quotation, and compare their sentences that start “This shows”.",
        "support",
    ),
    "closer": Need(
        "Close reading",
        "Look closer at the words.",
        "Swap one word of a quotation for another, and discuss what changes.",
        "support",
        "spare",
    ),
    "more": Need(
        "Saying more",
        "Tell your reader more.",
        "Have partners ask “Why?” and “Such as?” of each sentence, and write down the answers.",
        "reasons",
        "missing",
    ),
    "deeper": Need(
        "Going deeper",
        "Take one idea further.",
        "Have students choose their best sentence, and grow it into a paragraph.",
        degree="spare",
    ),
}
MECHANICS = {
    "run-on": Need(
        "Run-on",
        "Split long sentences.",
        "Read a run-on aloud together, and mark where each new idea starts.",
        "mechanics",
        advice="Read it aloud, and start a new sentence at each new idea.",
        weight=6,
    ),
    "spelling": Need(
        "Spelling",
        "Check your spelling.",
        "Go over the words that several students misspell, and have each keep a list of their own.",
        "mechanics",
        weight=1,
    ),
    "grammar": Need(
        "Grammar",
        "Check your grammar.",
        "Sort sentences with “there” and “their”, “then” and “than”, “a” and “an”.",
        "mechanics",
        weight=1.5,
    ),
    "capitals": Need(
        "Capital letters",
        "Use capital letters.",
        "Have students proofread once for capitals alone: first words, names and “I”.",
        "mechanics",
        weight=0.8,
    ),
    "apostrophe": Need(
        "Apostrophes",
        "Put in the apostrophes.",
        "Write contractions out in full, and show which letters the apostrophe stands for.",
        "mechanics",
        weight=0.8,
    ),
    "overused": Need(
        "Overused word",
        "Say exactly what you mean.",
        "Collect exact words that could replace “good”, “very” and “things”.",
        "voice",
        advice="Each time, cut it or use a word that tells us more.",
        weight=0.4,
    ),
}
NEEDS = _OF_THE_TASK | _OF_THE_ARGUMENT | _OF_OTHER_WRITING | MECHANICS


def step(kind: str, message: str, place: Place) -> Remark:
    return Remark(kind, NEEDS[kind].title, message, place.start, place.end)
