"""A prompt's components and keywords, and finding them in an essay."""

from collections.abc import Sequence

from aesfeat.support.settings import Settings
from aesfeat.text.analysis import analyse
from aesfeat.text.lexicon import stem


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
