"""From a configuration to the essays, recipe and model that it names."""

import re
import tomllib
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.labels import with_ratings
from aesfeat.corpora.read import ALL, read_corpus
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.file_columns import FILE_PREFIX
from aesfeat.models import environment
from aesfeat.models.model import Model, load_model
from aesfeat.models.recipe import Recipe, newest_components, registries
from aesfeat.models.storage import model_folder
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder
from aesfeat.workflows.config import FITTING_OPTIONS, SETTING_OPTIONS, Config

CORPUS_OPTIONS = (
    *("id_col", "text_col", "prompt_col", "target", "second_rater", "groups", "scale", "prompts"),
    *("encoding", "delimiter", "sheet", "labels", "only_prompts", "split_col", "rater_col"),
)


class Inputs:
    """What a `Config` names. Nothing is read before it is asked for."""

    def __init__(self, config: Config) -> None:
        self.config = config

    @property
    def out(self) -> Path:
        if self.config.out is None:
            raise AesfeatError(f"Say where to write, with {option('out')}.", option="out")
        return self.config.out

    @property
    def paths(self) -> list[Path]:
        """Every file that is read, so that no output replaces one."""
        config = self.config
        named = (value for name, value in vars(config).items() if name not in ("out", "cache_dir"))
        flat = chain.from_iterable(x if isinstance(x, tuple) else [x] for x in named)
        model = [model_folder(config.model_path)] if config.model_path else []
        return [*(item for item in flat if isinstance(item, Path)), *self._tables, *model]

    @property
    def _tables(self) -> list[Path]:
        names = (name.lstrip("+") for name in self.config.features or ())
        return [Path(n.removeprefix(FILE_PREFIX)) for n in names if n.startswith(FILE_PREFIX)]

    def essays(self, model: Model | None = None, *, unrated: bool = False) -> Corpus:
        """With the chosen targets, or a saved `model`'s."""
        config = self.config
        if config.corpus is None:
            message = "Name a corpus: a table of essays, a folder or a zip."
            raise AesfeatError(message, option="corpus")
        # TARGET=SCALE, unless the = is one of a list of levels.
        pairs = (
            text.split("=") if re.fullmatch(r"[^,<>=]+=[^=>][^=]*", text) else (ALL, text)
            for text in config.scale
        )
        keywords = config.given(*CORPUS_OPTIONS)
        keywords["scale"] = {target.strip(): scale for target, scale in pairs}
        if model and not model.prompts:  # It takes the targets that it is given.
            model, unrated = None, True
        return read_corpus(config.corpus, model=model, unrated=unrated, **keywords)

    def with_anchors(self, model: Model | None = None) -> tuple[Corpus, list[str] | None]:
        """The essays with the ratings of the sheet of anchors, and the IDs that it rates."""
        corpus = self.essays(model)
        return with_ratings(corpus, self.config.anchors) if self.config.anchors else (corpus, None)

    @cached_property
    def workspace(self) -> Workspace:
        config, precision = self.config, self._encoder[1]
        device = config.device or "auto"
        return Workspace(config.cache_dir, config.jobs, device, precision, config.scheduler)

    @cached_property
    def _encoder(self) -> tuple[str | None, str]:
        """Its name and precision. A run that is repeated gets its own again, or a notice."""
        config, owner = self.config, f"The run in {self.config.config}"
        environment.notice_other_libraries(config.earlier.get("libraries", {}), owner)
        if not (recorded := config.earlier.get("encoder")):
            return config.encoder, config.precision or "auto"
        asked = Encoder(str(config.encoder), config.device or "auto", config.precision or "auto")
        encoder = environment.as_recorded(asked, recorded, owner, moved=config.earlier["is_moved"])
        if not environment.has_recorded_weights(encoder, recorded, owner):
            notice(
                f"{owner} used other files than those of {encoder.name}, so results will differ."
            )
        return encoder.name, encoder.requested_precision

    @cached_property
    def recipe(self) -> Recipe:
        config = self.config
        return Recipe(
            model=config.model or Recipe.model,
            features=config.features,
            protocol=config.protocol,
            encoder=self._encoder[0],
            preset=config.preset,
            seed=config.seed or 0,
            settings=self._settings(),
            plugins=config.plugin,
            versions=config.versions,
        )

    @property
    def catalog(self) -> Catalog:
        """For work that fits no scorer, which may share a configuration with work that does."""
        settings = dict(self.recipe.settings)
        _, *unused = registries(Catalog(self.config.plugin))
        for owner in (name for registry in unused for name in registry.names()):
            if settings.pop(owner, None):
                notice(f"The settings of {owner} have no effect, since no scorer is fitted.")
        return replace(self.recipe, settings=settings).catalog()

    def _settings(self) -> dict[str, dict[str, Any]]:
        config = self.config
        settings = {owner: dict(values) for owner, values in config.settings.items()}
        for assignment in config.set:
            key, equals, value = assignment.partition("=")
            owner, *path = key.strip().split(".", 2)
            if not (equals and path):
                example = option("set", "lda.topics=100")
                raise AesfeatError(f"{option('set', assignment)} must look like {example}.")
            values, name = settings.setdefault(owner, {}), path[0].replace("-", "_")
            if len(path) == 1:
                values[name] = _value(value)
            else:
                earlier = values[name] if isinstance(values.get(name), dict) else {}
                values[name] = {**earlier, path[1]: _value(value)}
        for short, given in config.given(*SETTING_OPTIONS).items():
            for kind in newest_components(config.plugin):
                if (name := SETTING_OPTIONS[short]) in kind.Settings.model_fields:
                    own = _value(given) if isinstance(given, str) else given
                    settings.setdefault(kind.name, {})[name] = own
        return settings

    @cached_property
    def whole_model(self) -> Model:
        """The saved model, with every target."""
        config = self.config
        if not config.has_saved_model:
            raise AesfeatError(
                f"This needs {option('model', 'FOLDER')}, a folder that holds a model, or "
                f"{option('model', 'starter')}.",
                "Write ./svr for a folder that has a scorer's name.",
            )
        for name in config.given(*FITTING_OPTIONS):
            raise AesfeatError(
                f"A saved model is already fitted, so {option(name)} cannot apply.",
                f"Leave it out, or give {option('model')} a scorer's name.",
            )
        model = load_model(
            str(config.model),
            encoder=config.encoder,
            plugins=config.plugin,
            tables=self._tables,
            workspace=self.workspace,
        )
        own = {name for name in model.plan.selection.names if not name.startswith(FILE_PREFIX)}
        named = {name for name in config.features or () if FILE_PREFIX not in name}
        changes = all(n[:1] in "+-" and (n[1:] in own) == (n[0] == "+") for n in named)
        if config.protocol not in (None, model.plan.protocol):
            raise _unchangeable(f"{config.model} is {model.plan.protocol}", "protocol")
        if named != own and not changes:
            raise _unchangeable(f"{config.model} uses {','.join(sorted(own))}", "features")
        return model

    @property
    def model(self) -> Model:
        """The saved model, with the chosen targets."""
        return self.chosen_targets(self.whole_model)

    def chosen_targets(self, model: Model) -> Model:
        """A lone target may be tested against a column of any name, so it is never refused."""
        wanted = self.config.target if model.prompts else ()
        return model.only(wanted) if len(model.trained) > 1 or len(wanted) > 1 else model


def _unchangeable(fact: str, name: str) -> AesfeatError:
    fix = "Leave it out, or train another model."
    return AesfeatError(f"The model {fact}, and {option(name)} cannot change that.", fix)


def _value(text: str) -> Any:
    """A TOML value where it is one, else the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()
