"""A model for each of several targets, saved and loaded as one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.corpora.names import column_key
from aesfeat.corpora.traits import ALL, UNNAMED, Traits
from aesfeat.featurizers.held import holding_rows
from aesfeat.models.base import CROSS_PROMPT
from aesfeat.models.model import Model, load_model
from aesfeat.models.prompt_matching import lone_essay
from aesfeat.models.scores import Score
from aesfeat.models.storage import bundle_folders, model_folder, save_bundle, save_model
from aesfeat.support.messages import unknown


@dataclass(frozen=True)
class Bundle(Mapping[str, Model]):
    """Models by target. Made by `train_traits` or `load_bundle`."""

    models: Mapping[str, Model]

    @classmethod
    def of(cls, model: "Model | Bundle") -> "Bundle":
        return model if isinstance(model, Bundle) else cls({model.target or UNNAMED: model})

    def __getitem__(self, target: str) -> Model:
        return self.models[target]

    def __iter__(self) -> Iterator[str]:
        return iter(self.models)

    def __len__(self) -> int:
        return len(self.models)

    @property
    def prompts(self) -> dict[str, dict[str, Prompt]]:
        """For each target, every model's prompts. Those that lack the target have no scale."""
        found = (prompt for model in self.values() for prompt in model.prompts.values())
        every = {prompt.id: replace(prompt, scale=None) for prompt in found}
        return {target: every | dict(model.prompts) for target, model in self.items()}

    def only(self, targets: Iterable[str]) -> "Bundle":
        """The models of these targets. None, or `all`, means every one."""
        spelled, kept = {column_key(target): target for target in self}, list[str]()
        for given in targets:
            for name in [given] if column_key(given) in spelled else given.split(","):
                if column_key(name) not in (*spelled, ALL):
                    raise unknown("target of this model", name, self)
                kept += [spelled[key]] if (key := column_key(name)) in spelled else self
        return Bundle({target: self[target] for target in kept or self})

    def traits_of(self, essays: Traits | Corpus) -> dict[str, Corpus]:
        """A corpus for each target. A lone corpus's ratings and scales are its own target's."""
        if not isinstance(essays, Corpus):
            if absent := [target for target in self if target not in essays]:
                raise unknown("target", absent[0], essays)
            return {target: essays[target] for target in self}
        if len(self) == 1:
            return dict.fromkeys(self, essays)
        prompts = essays.prompts
        if essays.target is not None:
            prompts = {name: replace(prompt, scale=None) for name, prompt in prompts.items()}
        unrated = replace(essays, prompts=prompts).with_essays(
            replace(essay, human=None, raters=()) for essay in essays
        )
        return {t: essays if t == essays.target else replace(unrated, target=t) for t in self}

    def essays_for(self, target: str, corpus: Corpus) -> Corpus:
        """Without the prompts that have other traits and not this one."""
        model, elsewhere = self[target], self.prompts[target].keys() - self[target].prompts.keys()
        lacking = elsewhere & corpus.prompts.keys()
        if model.plan.protocol == CROSS_PROMPT:
            rated = corpus.rated().prompts
            scales = {name: corpus.prompts[name].scale for name in lacking - rated.keys()}
            lacking = {name for name, scale in scales.items() if not scale or scale.inferred}
        return corpus.on_prompts(corpus.prompts.keys() - lacking)

    @holding_rows()
    def score_text(self, text: str, prompt: str | Prompt | None = None) -> dict[str, Score]:
        """One essay's score on each target that its prompt has."""
        essay = lone_essay(text, prompt)
        return {t: m.score(essay)[0] for t, m in self.items() if self.essays_for(t, essay)}

    def save(self, folder: str | Path, inputs: Iterable[Path] = ()) -> None:
        """A lone model is saved as it would save itself."""
        if len(self) == 1:
            save_model(next(iter(self.values())), Path(folder), inputs)
        else:
            save_bundle(self, Path(folder), inputs)


def load_bundle(folder: str | Path, **options: Any) -> Bundle:
    """Open any saved model, of one target or several. The keywords are those of `load_model`."""
    if not (inner := bundle_folders(model_folder(Path(folder)))):
        return Bundle.of(load_model(folder, **options))
    return Bundle({target: load_model(path, **options) for target, path in inner.items()})
