"""What the featurizers that read a keywords file share."""

from pathlib import Path

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import ON_TOPIC, Batch, Featurizer
from aesfeat.support.messages import first_few, notice
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.keywords import Keywords
from aesfeat.text.keywords.draft import draft_keywords
from aesfeat.text.keywords.file import read_keywords


class KeywordSettings(BaseSettings):
    keywords: Path | None = None
    """A file from `aesfeat keywords`. Without it, the automatic draft is used."""


class KeywordFeaturizer(Featurizer):
    """Keeps the keywords in its state, so that a saved model needs neither file nor draft."""

    learns_from = "text"
    needs_prompt_text = True
    block_weight = 0.05
    writing_aspect = ON_TOPIC
    Settings = KeywordSettings

    def unavailable(self, corpus: Corpus) -> str | None:
        # Here the file's faults show before any long work, and even when the fit is cached.
        if path := self.settings.keywords:
            given = read_keywords(path)
            told = [prompt for prompt in corpus.prompts.values() if prompt.text.strip()]
            if missing := [p.id for p in told if p.id not in given]:
                notice(f"{path} lacks prompt {first_few(missing)}, so its keywords are drafted.")
            if other := [p.id for p in told if p.id in given and not given[p.id].suits(p.text)]:
                notice(
                    f"{path} has another text for prompt {first_few(other)}, so its keywords are "
                    "drafted. To use the file's, copy the prompt into its `text`."
                )
        return None

    def fit(self, batch: Batch) -> State:
        kept = read_keywords(self.settings.keywords) if self.settings.keywords else {}
        for prompt in batch.corpus.prompts.values():
            if prompt.id not in kept or not kept[prompt.id].suits(prompt.text):
                kept[prompt.id] = draft_keywords(prompt.text)
        return {"keywords": {prompt: entry.model_dump() for prompt, entry in kept.items()}}

    def prompt_keywords(self, prompt: Prompt, state: State) -> Keywords:
        return keywords_of(prompt, state)


def keywords_of(prompt: Prompt, state: State) -> Keywords:
    """The state's keywords for this prompt, or a draft for one that the fit never saw."""
    stored = state["keywords"].get(prompt.id)
    if stored and (keywords := Keywords(**stored)).suits(prompt.text):
        return keywords
    return draft_keywords(prompt.text)
