"""A fitted model, as programs use it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.catalog import Plugins
from aesfeat.models.prompt_matching import lone_essay
from aesfeat.models.scores import Score
from aesfeat.models.scoring import score_corpus
from aesfeat.models.storage import read_model, save_model
from aesfeat.models.trained import Trained
from aesfeat.support.workspace import Workspace


class Model(Trained):
    """Made by `train` or `load_model`."""

    def __repr__(self) -> str:
        plan, names = self.plan, ", ".join(self.plan.selection.names)
        return f"Model({plan.scorer.name}, {plan.protocol}, {len(self.prompts)} prompts: {names})"

    def score(
        self, corpus: Corpus, *, adapt: str | None = None, anchors: Collection[str] | None = None
    ) -> list[Score]:
        """A score for each essay, in order. `anchors` are the IDs of rated essays to adapt to."""
        return score_corpus(self, corpus, adapt, anchors).scores

    def score_text(self, text: str, prompt: str | Prompt | None = None) -> Score:
        """Score one essay. `prompt` is a known prompt's ID, or a new `Prompt`."""
        return self.score(lone_essay(text, prompt))[0]

    def save(self, folder: str | Path) -> None:
        save_model(self, Path(folder))


def load_model(
    folder: str | Path,
    *,
    encoder: str | Path | None = None,
    plugins: Plugins = (),
    tables: Sequence[str | Path] = (),
    workspace: Workspace | None = None,
) -> Model:
    """Open a saved model, or the one in a run's folder, with the versions that it was saved with.

    `encoder` says where its encoder is now, `plugins` supplies the featurizers and scorers that
    are not installed, and `tables` are the new essays' files for its `file:` blocks, in order.
    """
    found = read_model(Path(folder), encoder, plugins, tables, workspace or Workspace())
    return Model(**vars(found))
