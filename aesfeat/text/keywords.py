"""A prompt's components and keywords, and the file in which a person edits them.

Persing and Ng wrote theirs by hand. These are drafted from the prompt's wording.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from aesfeat.corpora.corpus import Corpus
from aesfeat.support.context import in_context
from aesfeat.support.files import atomic_file, check_new_file
from aesfeat.support.messages import AesfeatError, first_few, notice, option
from aesfeat.support.settings import Settings
from aesfeat.text.analysis import analyse
from aesfeat.text.clauses import Clause, clauses, topic_words
from aesfeat.text.editable import read_editable, toml_text
from aesfeat.text.lexicon import stem

MOST_COMPONENTS = 3
MOST_PRIMARY = 5
_CONDITION = re.compile(r"^(?:if|when|although|while|because) [^,]+, ", re.IGNORECASE)

FORMAT_VERSION = 1
HEADER = f"""\
# Prompt components and keywords, drafted automatically. Edit them, then pass --keywords FILE.
#
# text        The prompt that the entry is for. Leave it as it is.
# core        The prompt without attributions and advice, for the last feature of `ri`.
# components  One for each thing that an essay should address. Add or delete them freely.
#   primary     The words that a thesis on the component would most likely use.
#   secondary   The next most likely. These two lists feed `thesis-keywords`.
#   adherence   The words that an essay should use somewhere. They feed `prompt-keywords`.
#
# A keyword matches in any inflection, and may be a phrase such as "real world".

format_version = {FORMAT_VERSION}
"""


class PromptComponent(Settings):
    """One thing that the prompt asks an essay to address. A keyword may be a phrase."""

    text: str
    primary: tuple[str, ...]
    """The words that a thesis on this component would most likely use."""
    secondary: tuple[str, ...] = ()
    adherence: tuple[str, ...]
    """The words that an essay on this component should use somewhere."""


class Keywords(Settings):
    text: str
    """The prompt that these were made for."""
    core: str
    """The prompt without what is extraneous to its subject."""
    components: tuple[PromptComponent, ...]

    def suits(self, prompt_text: str) -> bool:
        return self.text.split() == prompt_text.split()


class Stems:
    """A text in which a keyword is found in any of its inflections."""

    def __init__(self, text: str) -> None:
        self._joined = _joined_stems(text)

    def found(self, keywords: Sequence[str]) -> list[str]:
        return [keyword for keyword in keywords if _joined_stems(keyword) in self._joined]

    def coverage(self, keywords: Sequence[str]) -> float:
        return len(self.found(keywords)) / max(len(keywords), 1)


def _joined_stems(text: str) -> str:
    return f" {' '.join(map(stem, analyse(text).word_lemmas))} "


@lru_cache(maxsize=256)
@in_context()
def draft_keywords(prompt: str) -> Keywords:
    whole = Clause(" ".join(prompt.split()).rstrip(".?!"), asked=True)
    found = _distinct(clauses(prompt)) or [whole]
    chosen = _choose(found)
    uses = Counter(word for clause in chosen for word in _stems(clause.whole))
    return Keywords(
        text=prompt,
        core=" ".join(f"{clause.whole[:1].upper()}{clause.whole[1:]}." for clause in found),
        components=tuple(_component(clause, uses, _theme(found)) for clause in chosen),
    )


def _stems(text: str) -> set[str]:
    return set(map(stem, topic_words(text)))


def _distinct(found: list[Clause]) -> list[Clause]:
    """Without clauses that repeat another's words. If either is asked for, the one left is."""
    kept: dict[frozenset[str], Clause] = {}
    for clause in found:
        words = frozenset(_stems(clause.whole))
        if words not in kept or (clause.asked and not kept[words].asked):
            kept[words] = clause
    return list(kept.values())


def _choose(found: list[Clause]) -> list[Clause]:
    """All that is asked for, then the claims that add most words, in the prompt's order."""
    chosen = [clause for clause in found if clause.asked]
    if len(chosen) > MOST_COMPONENTS:
        rest = "; ".join(clause.whole for clause in chosen[MOST_COMPONENTS - 1 :])
        return [*chosen[: MOST_COMPONENTS - 1], Clause(rest, asked=True)]
    while len(chosen) < MOST_COMPONENTS:
        covered = _stems(" ".join(clause.whole for clause in chosen))
        gains = [len(_stems(clause.whole) - covered) for clause in found]
        if not any(gains):
            break
        chosen.append(found[gains.index(max(gains))])
    return [clause for clause in found if clause in chosen] or found[:1]


def _theme(found: list[Clause]) -> list[str]:
    """The words that more than half of the clauses share, which any part of an essay may need."""
    uses = Counter(word for clause in found for word in _stems(clause.whole))
    words = topic_words(" ".join(clause.whole for clause in found))
    return [word for word in words if uses[stem(word)] > max(1, len(found) / 2)]


def _component(clause: Clause, uses: Counter[str], theme: list[str]) -> PromptComponent:
    """Primary keywords are the main clause's rarest words that no other component has."""
    from wordfreq import word_frequency

    words = topic_words(clause.whole)
    main = _stems(_CONDITION.sub("", clause.whole))
    own = [word for word in words if stem(word) in main and uses[stem(word)] == 1] or words
    ranked = sorted(own, key=lambda word: (word.endswith("ly"), word_frequency(word, "en")))
    primary = ranked[:MOST_PRIMARY]
    return PromptComponent(
        text=clause.whole,
        primary=tuple(word for word in words if word in primary),
        secondary=tuple(word for word in words if word not in primary),
        adherence=(*words, *(word for word in theme if stem(word) not in _stems(clause.whole))),
    )


class _File(Settings):
    prompts: dict[str, Keywords]


@in_context()
def write_keywords(corpus: Corpus, path: str | Path) -> dict[str, Keywords]:
    """Draft each prompt's keywords into a new file, and return them by prompt ID."""
    path = Path(path)
    check_new_file(path)
    drafts = {p.id: draft_keywords(p.text) for p in corpus.prompts.values() if p.text.strip()}
    fix = f"Give it with {option('prompts', 'FILE')}."
    if not drafts:
        raise AesfeatError("Keywords are drafted from prompt text, and there is none.", fix)
    if untold := [prompt for prompt in corpus.prompts if prompt not in drafts]:
        notice(f"Left out prompt {first_few(untold)}, which has no text.", fix)
    lines = [line for prompt, draft in drafts.items() for line in _lines(prompt, draft)]
    with atomic_file(path) as partial:
        partial.write_text(HEADER + "\n".join(lines) + "\n", encoding="utf-8")
    return drafts


def _lines(prompt: str, keywords: Keywords) -> Iterator[str]:
    table = f"prompts.{toml_text(prompt)}"
    yield f"\n[{table}]\ntext = {toml_text(keywords.text)}\ncore = {toml_text(keywords.core)}"
    for component in keywords.components:
        yield f"\n[[{table}.components]]\ntext = {toml_text(component.text)}"
        for kind in ("primary", "secondary", "adherence"):
            yield f"{kind} = [{', '.join(map(toml_text, getattr(component, kind)))}]"


def read_keywords(path: str | Path) -> dict[str, Keywords]:
    prompts = read_editable(Path(path), _File, FORMAT_VERSION, "keywords").prompts
    for prompt, keywords in prompts.items():
        if not keywords.components:
            raise AesfeatError(f"{path}: prompt {prompt!r} has no components. Give it one or more.")
        for number, component in enumerate(keywords.components, 1):
            for keyword in (*component.primary, *component.secondary, *component.adherence):
                if not analyse(keyword).words:
                    raise AesfeatError(
                        f"{path}: the keyword {keyword!r} in component {number} of prompt "
                        f"{prompt!r} holds no word. Correct or delete it."
                    )
    return prompts
