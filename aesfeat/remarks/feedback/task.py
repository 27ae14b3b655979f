"""Whether an essay does what it was asked: Persing and Ng's prompt components and thesis errors."""

import re
from collections.abc import Iterator, Mapping, Sequence

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.builtin.ri import KeywordFeaturizer, keywords_of
from aesfeat.models.credit.sentences import general_stems
from aesfeat.models.trained import Trained
from aesfeat.remarks.feedback.draft import Annotation, Draft, Place, Remark, quoted
from aesfeat.scorers.assignments import asks_for_a_story, sets_a_reading
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.clauses import clauses, topic_words
from aesfeat.text.encoder import Encoder
from aesfeat.text.keywords import PromptComponent, Stems, draft_keywords
from aesfeat.text.lexicon import lexeme, stem, word_classes
from aesfeat.text.vectors import unit_rows

RELATED = 0.45
"""The sentence encoder's cosine from which a word may stand for another, as `mom` for `family`."""
_CHOICE = re.compile(r"\bOR\b|(?i:\b(?:one of the|choose|either|pick|select)\b)")
_QUESTION = re.compile(
    r"(?:how|why|what|whether|which|who|is|are|do|does|should|would|the)\b", re.I
)
_KIND_OF_ANSWER = re.compile(r"mood|tone|setting|feature|obstacle|reaction|emotion|favou?rite")
_OF_ONESELF = re.compile(r"\b(?:me|my|we|us|our|kids|teens|I (?!think|believe))\b", re.IGNORECASE)
_OBJECTION = re.compile(
    r"\b(?:objection|counter-? ?(?:claim|argument)"
    r"|other side(?! of (?!\w+ (?:issue|argu|debate|question)))"
    r"|oppos(?:ing|ite) (?:view|argument|claim|side|position|opinion|point|perspective)"
    r"|who (?:\w+ )?disagrees?|rebut|refut)",
    re.IGNORECASE,
)
_ARGUE = re.compile(
    r"\b(?:argu(?:e|ing|mentative)|(?:an|your) argument|persua[ds]|convinc|for or against"
    r"|(?:your|a) (?:position|opinion|stance)|agree or disagree|do you agree)"
    r"|(?:^|[.?!:]\s+)should\b[^.?!]*\?",
    re.IGNORECASE,
)
_ANOTHER_ARGUES = re.compile(
    r"(?<!to the )\b(?:author|writer|speaker|narrator)s? (?:\w+ ){0,4}?(?:argu|persua|convinc)\w*",
    re.IGNORECASE,
)
_THESIS = {
    "writer_position": "It is hard to tell which view is your own. Say it plainly here.",
    "confusing_phrasing": "Your main point is hard to follow. Say it here in one plain sentence.",
    "missing_details": "Your main point leaves out something that a reader needs. Say it in full.",
    "relevance_to_prompt": "Your main point does not seem to answer the task. Answer it here.",
}


def task_steps(
    draft: Draft, annotations: Sequence[Annotation], off_topic: bool, model: Trained | None
) -> Iterator[Remark]:
    """The first thing that the prompt asks for and the essay shows no sign of."""
    prompt = draft.prompt
    if asks_for_a_story(prompt) or _CHOICE.search(prompt.text):
        return
    text = " ".join([draft.text, *(note.fix for note in annotations)])  # As meant.
    stems, parts = Stems(text), _parts(prompt, model)
    topic = topic_words(" ".join(part.text for part in parts))
    is_known = len(topic) > 2 and (prompt.source or not sets_a_reading(prompt))
    if off_topic and is_known and not stems.found(topic):
        message = f"This seems to be about something else. The task is: {quoted(prompt.text, 60)}"
        yield Remark("prompt", "Answer the task.", message)
        return
    if _OF_ONESELF.search(text):  # What the writer says of "us" is said of students.
        stems = Stems(f"{text} students pupils")
    for part in parts if len(parts) > 1 else ():
        if _is_missing(part, text, stems, draft.encoder):
            message = f"This part of the task seems to have no answer yet: {quoted(part.text, 40)}."
            yield Remark("prompt", "Answer every part of the task.", message)
            return


def _parts(prompt: Prompt, model: Trained | None) -> list[PromptComponent]:
    """What is asked for, not what sets the scene. Components that a person wrote all count."""
    keywords = draft_keywords(prompt.text)
    asked = {clause.whole for clause in clauses(prompt.text) if clause.asked}
    unasked = {part.text for part in keywords.components} - asked
    if model:
        for name, featurizer in model.features.selection.featurizers.items():
            if isinstance(featurizer, KeywordFeaturizer):
                keywords = keywords_of(prompt, model.features.state(name, prompt.id).state)
    return [part for part in keywords.components if part.text not in unasked]


def _is_missing(part: PromptComponent, text: str, stems: Stems, encoder: Encoder | None) -> bool:
    if _OBJECTION.search(part.text):
        return False  # Only the reader of arguments can tell.
    if not _QUESTION.match(part.text) or stems.found(part.primary):
        return False
    if not any(map(_names_a_subject, part.primary)):
        return False
    if not encoder:
        return len(part.primary) >= 3  # Fewer words are too easily said in others.
    words = [*part.primary, *sorted(set(content_lemmas(text)))]
    vectors = unit_rows(encoder.layer_means(words)[:, -1])
    asked, used = vectors[: len(part.primary)], vectors[len(part.primary) :]
    return not (asked @ used.T >= RELATED).any()


def _names_a_subject(word: str) -> bool:
    """An answer tells its feelings or the advantages without ever using those words."""
    lemma = lexeme(word)[2]
    is_general = stem(lemma) in general_stems() or _KIND_OF_ANSWER.match(lemma)
    return "noun" in word_classes(lemma) and not is_general


def asks_for_an_argument(prompt: Prompt) -> bool:
    """A question on how an author persuades asks for none."""
    asked = _ANOTHER_ARGUES.sub("", prompt.text)
    return bool(_ARGUE.search(asked)) and not asks_for_a_story(prompt)


def asks_for_the_other_side(prompt: Prompt) -> bool:
    return bool(_OBJECTION.search(prompt.text))


def thesis_annotations(place: Place, labels: Mapping[str, float]) -> list[Annotation]:
    """From a person's labels of Persing and Ng's thesis errors."""
    told = [message for error, message in _THESIS.items() if labels.get(error) == 1]
    return [Annotation("thesis", place.start, place.end, message) for message in told[:1]]
