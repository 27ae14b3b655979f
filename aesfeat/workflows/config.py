"""All that a user can choose for a run, from keywords, a TOML file or an earlier `run.json`."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from aesfeat.featurizers.catalog import Catalog
from aesfeat.models.recipe import (
    STEPS,
    is_pretrained,
    newest_components,
    scorer_registry,
    settings_to_repeat,
    stored_versions,
)
from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, check_format, notice, option, unknown
from aesfeat.support.registry import split_version

CONFIG_FORMAT = 1
SETTING_OPTIONS = {
    **{name: name for name in ("keywords", "background", "vectors", "tune", "trainable_layers")},
    "topic_ratings": "ratings",
}
"""Options that are short for `set`, on every component that has a setting of that name."""
FITTING_OPTIONS = (*SETTING_OPTIONS, "preset", "set", "folds", "seeds")
ADDING_OPTIONS = ("set", "plugin", "background", "id")
"""What is given for these comes after a file's values, and not in their place."""
FROM_A_FILE = ("config", "settings", "versions", "earlier")
NOT_RECORDED = (*FROM_A_FILE, "out", "jobs", "scheduler", "cache_dir", "device")
"""What the plan holds, and what belongs to one invocation or machine."""

Options = dict[str, Any]
Metric = Literal["qwk", "s1", "s2", "s3", "pc"]
_LOWER = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


def _split(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    return [name.strip() for name in str(value).split(",") if name.strip()]


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]


@dataclass(frozen=True, kw_only=True)
class Config:
    """A field is the command-line option of that name. A workflow reads those that concern it."""

    corpus: Path | None = None
    id_col: str | None = None
    text_col: str | None = None
    prompt_col: str | None = None
    target: tuple[str, ...] = ()
    scale: tuple[str, ...] = ()
    second_rater: str | None = None
    rater_col: str | None = None
    groups: Names | None = None
    prompts: Path | None = None
    labels: Path | None = None
    only_prompts: Names | None = None
    split_col: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None

    model: str | None = None
    features: Names | None = None
    protocol: Literal["within-prompt", "cross-prompt"] | None = None
    preset: Literal["best", "paper"] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    set: tuple[str, ...] = ()
    keywords: Path | None = None
    topic_ratings: Path | None = None
    background: tuple[Path, ...] = ()
    vectors: Path | None = None
    tune: Metric | None = None
    trainable_layers: str | None = None
    plugin: tuple[Path, ...] = ()

    folds: Annotated[int | Path, Field(union_mode="left_to_right")] | None = None
    seeds: int | None = None
    adapt: str | None = None
    anchors: Path | None = None
    overrides: Path | None = None
    run: Path | None = None
    elements: Path | None = None

    out: Path | None = None
    export: Literal["rsmtool"] | None = None
    gradebook: Path | None = None
    gradebook_column: str | None = None
    points: str | None = None
    predictions: Path | None = None
    system_col: str = "score"
    metric: Annotated[Metric, _LOWER] = "qwk"
    strategy: Literal["backward", "leave-one-out", "each-alone"] = "backward"
    components: bool = False
    format: Literal["parquet", "csv", "npz", "libsvm", "skll"] = "parquet"
    count: int | None = None
    id: tuple[str, ...] = ()
    all: bool = False
    dump: bool = False

    encoder: str | None = None
    precision: str | None = None
    device: str | None = None
    jobs: int | None = None
    scheduler: str | None = None
    cache_dir: Path | None = None

    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By their owner's name, as a TOML file's tables give them."""
    config: Path | None = None
    """The file that these options came from."""
    versions: Mapping[str, int] = field(default_factory=dict)
    earlier: Mapping[str, Any] = field(default_factory=dict)
    """With `versions`, what a run that is being repeated recorded of its surroundings."""

    def __post_init__(self) -> None:
        for own in fields(self):
            if (value := getattr(self, own.name)) != own.default and own.name not in FROM_A_FILE:
                object.__setattr__(self, own.name, _checked(own.name, own.type, value))

    @classmethod
    def load(cls, path: str | Path, **given: Any) -> Self:
        """Read a TOML file or a `run.json`. The options that are `given` beat the file's."""
        path, asked = Path(path), cls(**given)
        options, settled = _read(path, asked)
        known = [own.name for own in fields(cls) if own.name not in FROM_A_FILE]
        # The file that trained a model also serves to score with it.
        spent = FITTING_OPTIONS if asked.has_saved_model else ()
        found: Options = {}
        for key, value in options.items():
            if (name := key.replace("-", "_")) not in known:
                choices = sorted(name.replace("_", "-") for name in known)
                raise AesfeatError(f"{path}: {unknown('option', key, choices)}")
            if name not in spent and value is not None:
                try:
                    checked = getattr(cls(**{name: value}), name)
                except AesfeatError as error:
                    message = f"{path}: {key} cannot be {value!r}. {error.__cause__}"
                    raise AesfeatError(message) from None
                found[name] = _beside(path.absolute().parent, checked)
        for name in given:
            value = getattr(asked, name)
            found[name] = found.get(name, ()) + value if name in ADDING_OPTIONS else value
        return cls(**settled | found, config=path)

    @property
    def has_saved_model(self) -> bool:
        """Whether `model` is already fitted: a folder, or the name of a scorer that ships so."""
        return bool(self.model_path or (self.model and is_pretrained(self.model, self.plugin)))

    @property
    def model_path(self) -> Path | None:
        """A registered name beats a path."""
        is_a_folder = self.model and _names_a_folder(self.model, Path(), self.plugin)
        return Path(str(self.model)) if is_a_folder else None

    def given(self, *names: str) -> Options:
        """Those of these options that were chosen."""
        own, usual = vars(self), vars(Config())
        return {name: own[name] for name in names if own[name] != usual[name]}

    def recorded(self) -> Options:
        """As `run.json` keeps them, with whole paths."""
        chosen = self.given(*(name for name in vars(self) if name not in NOT_RECORDED))
        found = {name: _beside(Path.cwd(), value) for name, value in chosen.items()}
        found = json.loads(json.dumps(found, default=str))
        lone = (name for name in ("target", "scale") if len(chosen.get(name, ())) == 1)
        found |= {name: found[name][0] for name in lone}
        return _located(found, Path.cwd())


def _checked(name: str, kind: Any, value: Any) -> Any:
    if get_origin(kind) is tuple and not isinstance(value, list | tuple):
        value = [value]
    elif str in get_args(kind) and isinstance(value, Path):
        value = str(value)
    adapter = TypeAdapter(kind, config=ConfigDict(coerce_numbers_to_str=True))
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        cause = ValueError(f"{error.errors()[0]['msg']}.")
        raise AesfeatError(f"{option(name)} cannot be {value!r}. {cause}", option=name) from cause


def _beside(folder: Path, value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_beside(folder, item) for item in value)
    return folder / value if isinstance(value, Path) and str(value) != "-" else value


def _names_a_folder(model: str, beside: Path, plugins: tuple[Path, ...]) -> bool:
    is_a_path = (beside / model).exists() or Path(model).name != model
    return is_a_path and model not in scorer_registry(Catalog(plugins))


def _read(path: Path, asked: Config) -> tuple[Options, Options]:
    """The file's options, and what else it settles."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        is_json = text.lstrip().startswith("{")
        content = json.loads(text) if is_json else tomllib.loads(text)
        check_format(path, content.pop("format_version", CONFIG_FORMAT), CONFIG_FORMAT)
    except (OSError, ValueError, TypeError) as error:
        raise AesfeatError(f"Cannot read the configuration {path}: {error}") from error
    if content.keys() & {"plan", "predictions", "libraries"} and is_json:
        try:
            return _repeat(content, path, asked)
        except (KeyError, TypeError, AttributeError) as error:
            raise AesfeatError(f"{path} is not a whole run.json: {error!r}.") from error
    tables = {key: value for key, value in content.items() if isinstance(value, dict)}
    folder = path.absolute().parent
    options = _located({key: value for key, value in content.items() if key not in tables}, folder)
    plugins = (*asked.plugin, *_plugins(options, folder))
    settings = {name: _settings(name, table, folder, plugins) for name, table in tables.items()}
    return options, {"settings": settings}


def _plugins(options: Options, folder: Path) -> tuple[Path, ...]:
    given = options.get("plugin", [])
    return tuple(folder / str(file) for file in (given if isinstance(given, list) else [given]))


def _located(options: Options, folder: Path) -> Options:
    """Options that hold a name or a path, with the paths read from `folder`."""
    model, encoder, features = map(options.get, ("model", "encoder", "features"))
    found: Options = {}
    if isinstance(model, str) and _names_a_folder(model, folder, _plugins(options, folder)):
        found["model"] = str(folder / model)
    if isinstance(encoder, str) and (folder / encoder).is_dir():
        found["encoder"] = str(folder / encoder)
    if isinstance(features, str | list):
        parts = (str(name).partition("file:") for name in _split(features))
        found["features"] = [a + (kind and f"{kind}{folder / path}") for a, kind, path in parts]
    return options | found


def _settings(owner: str, table: Options, folder: Path, plugins: tuple[Path, ...]) -> Options:
    """A TOML table, spelled as `set` may be, and with its paths read from `folder`."""

    def beside(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(beside, value))
        return folder / Path(value).expanduser() if isinstance(value, str) else value

    kinds = [kind for kind in newest_components(plugins) if kind.name == owner]
    values = {name.replace("-", "_"): value for name, value in table.items()}
    paths = [name for name in values for kind in kinds if kind.Settings.takes_paths(name)]
    return values | {name: beside(values[name]) for name in paths}


def _repeat(run: Options, path: Path, asked: Config) -> tuple[Options, Options]:
    for name, recorded in run["inputs"].items():
        if Path(name).exists() and input_hash(Path(name)) != recorded:
            notice(f"{name} has changed since the run in {path}, so the results may differ.")
    if "predictions" in run:
        return dict(run.get("options", {})), {}
    # A run made from Python has no options, and these say how it was evaluated.
    options = {key: run.get(key) for key in ("adapt", "seeds", "folds")}
    if options["folds"] == "given" and not asked.folds:
        fix = f"Add {option('folds', 'FILE')}."
        raise AesfeatError(f"The run in {path} was given its folds in Python.", fix)
    options, plan = run.get("options", options), run["plan"]
    saved = split_version(options.get("model", plan["model"]))[0] != plan["model"]
    changed = [key for key, value in asked.given("model", "protocol").items() if value != plan[key]]
    if saved or changed or asked.preset or is_pretrained(plan["model"], asked.plugin):
        return options, {}
    if any(name.startswith(("+", "-")) for name in asked.features or ()):
        raise AesfeatError(
            f"+ and - change the default features, and the run in {path} has its own.",
            f"Give the whole list, starting from {option('features', ','.join(plan['features']))}.",
        )
    # The settled plan, so that a later release's default features do not change the run.
    options |= {key: plan[key] for key in ("model", "features", "protocol", "encoder", "seed")}
    used = plan["model"], *(step.name for step in STEPS), *(asked.features or plan["settings"])
    recorded = settings_to_repeat(plan, asked.plugin)
    settings = {owner: values for owner, values in recorded.items() if owner in used}
    earlier = {"libraries": run["libraries"], "is_moved": asked.encoder is not None}
    if asked.features is None:  # The plan holds what these said, with whole paths.
        options = {k: v for k, v in options.items() if k not in ("set", *SETTING_OPTIONS)}
        earlier["encoder"] = run.get("encoder")
    return options, {"settings": settings, "versions": stored_versions(plan), "earlier": earlier}
