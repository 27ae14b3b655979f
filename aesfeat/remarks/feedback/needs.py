"""Every kind of next step: its name, what the student is told to do, and what to teach."""

from typing import NamedTuple


class Need(NamedTuple):
    label: str
    title: str
    teach: str
    """A lesson for a class in which many have this step."""
    advice: str = ""
    weight: float = 0
    """Of each annotation, in choosing the steps."""


_OF_THE_TASK = {
    "prompt": Need(
        "Answering the task",
        "Answer every part of the task.",
        "Take the task apart together, and have students tick off each part in their own work.",
    ),
    "off-topic": Need(
        "Off topic",
        "Keep to the task.",
        "Have students say, for each paragraph, how it answers the task.",
        "Show the link, or cut it.",
        20,
    ),
    "copied": Need(
        "Copied",
        "Use your own words.",
        "Practise paraphrase: read a sentence, cover it, and say it afresh.",
        "Say it your way, or quote a short part.",
        20,
    ),
    "repeated": Need(
        "Said before",
        "Say each thing once.",
        "Have students note what each sentence adds, and cut those that add nothing.",
        "Say it in a new way, or make a new point.",
        3,
    ),
}
_OF_THE_ARGUMENT = {
    "thesis": Need(
        "Position",
        "Make your position clear.",
        "Compare a topic, a fact and a position. Have each student write theirs in one sentence.",
        weight=100,
    ),
    "sharpen": Need(
        "Sharper position",
        "Sharpen your position.",
        "Turn a bare “I agree” into a sentence that names the issue, the side and the reason.",
    ),
    "reasons": Need(
        "Reasons",
        "Give reasons for your view.",
        "List reasons for one position together, and open a paragraph with each of the best.",
    ),
    "evidence": Need(
        "Evidence for a point",
        "Back up this point.",
        "Have partners ask “How do you know?” of each point, and answer with a fact or example.",
    ),
    "explain": Need(
        "Explaining evidence",
        "Explain your quotation.",
        "Model point, quotation, explanation. Follow each quotation with “This shows”.",
    ),
    "develop": Need(
        "Fuller support",
        "Take this support further.",
        "Grow one thin paragraph together: add a specific case, then say what it proves.",
    ),
    "other-side": Need(
        "The other side",
        "Answer the other side.",
        "Have partners argue against each other, then write down the best objection and a reply.",
    ),
    "rebuttal": Need(
        "Answering an objection",
        "Answer this objection.",
        "Practise replies to one objection: grant what is true, then show why your view stands.",
    ),
    "conclusion": Need(
        "Conclusion",
        "Finish with a conclusion.",
        "Compare endings that stop, repeat and conclude. Have students say why their view matters.",
    ),
    "opening": Need(
        "Opening",
        "Lead your reader in.",
        "Try three openings for one essay: a scene, a surprising fact and a question.",
    ),
    "stretch": Need(
        "Going further",
        "Test your own argument.",
        "Have strong writers find the case in which their view is weakest, and qualify it.",
    ),
}
_OF_OTHER_WRITING = {
    "detail": Need(
        "Detail",
        "Show this moment.",
        "Slow one moment down together: what was seen, heard, said and thought.",
    ),
    "support": Need(
        "Using the text",
        "Use the words of the text.",
        "Model answer, quotation, explanation on one question, then have students try another.",
    ),
    "more": Need(
        "Saying more",
        "Tell your reader more.",
        "Have partners ask “Why?” and “Such as?” of each sentence, and write down the answers.",
    ),
}
MECHANICS = {
    "run-on": Need(
        "Run-on",
        "Split long sentences.",
        "Read a run-on aloud together, and mark where each new idea starts.",
        "Read it aloud, and start a new sentence at each new idea.",
        6,
    ),
    "spelling": Need(
        "Spelling",
        "Check your spelling.",
        "Go over the words that several students misspell, and have each keep a list of their own.",
        weight=1,
    ),
    "grammar": Need(
        "Grammar",
        "Check your grammar.",
        "Sort sentences with “there” and “their”, “then” and “than”, “a” and “an”.",
        weight=1.5,
    ),
    "capitals": Need(
        "Capital letters",
        "Use capital letters.",
        "Have students proofread once for capitals alone: first words, names and “I”.",
        weight=0.8,
    ),
    "apostrophe": Need(
        "Apostrophes",
        "Put in the apostrophes.",
        "Write contractions out in full, and show which letters the apostrophe stands for.",
        weight=0.8,
    ),
    "overused": Need(
        "Overused word",
        "Say exactly what you mean.",
        "Collect exact words that could replace “good”, “very” and “things”.",
        "Each time, cut it or use a word that tells us more.",
        0.4,
    ),
}
NEEDS = _OF_THE_TASK | _OF_THE_ARGUMENT | _OF_OTHER_WRITING | MECHANICS
