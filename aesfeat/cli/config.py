"""`--config`: options from a TOML file or from an earlier run's `run.json`."""

import json
import tomllib
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from aesfeat.cli import inputs
from aesfeat.cli.options import OneOrSeveral, names, number_or_file
from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, check_format, notice, unknown
from aesfeat.support.registry import split_version

CONFIG_FORMAT = 1
NOT_RECORDED = {"command", "config", "out", "jobs", "scheduler", "cache_dir", "device"}
"""What belongs to one invocation or machine, and so is not repeated from `run.json`."""
IN_THE_PLAN = {"settings", "versions"}
Options = dict[str, Any]


def apply_config(
    args: Namespace, parser: ArgumentParser, commands: dict[str, ArgumentParser]
) -> Options:
    """Make the file's options the parser's defaults, which flags beat. Gives the rest."""
    path = args.config
    options, settled = _read(path, args)
    actions = {action.dest: action for action in parser._actions}
    known = {action.dest for command in commands.values() for action in command._actions}
    # The file that trained a model also serves to score with it.
    spent = inputs.FITTING_FLAGS if inputs.is_saved_model(args) else ()
    for key, value in options.items():
        dest = key.replace("-", "_")
        if dest not in known - {"help", "config"}:
            choices = sorted(name.replace("_", "-") for name in actions.keys() - {"help", "config"})
            raise AesfeatError(f"{path}: {unknown('option', key, choices)}")
        if dest in actions and dest not in spent and value is not None:
            try:
                parser.set_defaults(**{dest: _parsed(actions[dest], value, path.absolute().parent)})
            except (ValueError, ArgumentTypeError):
                raise AesfeatError(
                    f"{path}: {key} cannot be {value!r}. See `{parser.prog} --help`."
                ) from None
    return settled


def recorded_options(args: Namespace) -> Options:
    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(plain, value))
        return str(_beside(Path.cwd(), value)) if isinstance(value, Path) else value

    skipped = NOT_RECORDED | IN_THE_PLAN
    given = {k: v for k, v in vars(args).items() if k not in skipped and v is not None}
    return _located({key: plain(value) for key, value in given.items()}, Path.cwd())


def _read(path: Path, args: Namespace) -> tuple[Options, Options]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        is_json = text.lstrip().startswith("{")
        content = json.loads(text) if is_json else tomllib.loads(text)
        check_format(path, content.pop("format_version", CONFIG_FORMAT), CONFIG_FORMAT)
    except (OSError, ValueError, TypeError) as error:
        raise AesfeatError(f"Cannot read the configuration {path}: {error}") from error
    if content.keys() & {"plan", "predictions", "libraries"} and is_json:
        try:
            return _repeat(content, path, args)
        except (KeyError, TypeError, AttributeError) as error:
            raise AesfeatError(f"{path} is not a whole run.json: {error!r}.") from error
    tables = {key: value for key, value in content.items() if isinstance(value, dict)}
    options = {key: value for key, value in content.items() if key not in tables}
    folder = path.absolute().parent
    options = _located(options, folder)
    plugins = [*(vars(args).get("plugin") or ()), *_plugins(options, folder)]
    settings = {name: _settings(name, table, folder, plugins) for name, table in tables.items()}
    return options, {"settings": settings}


def _plugins(options: Options, folder: Path) -> list[Path]:
    given = options.get("plugin", [])
    return [folder / str(file) for file in (given if isinstance(given, list) else [given])]


def _located(options: Options, folder: Path) -> Options:
    """Options that hold a name or a path, with the paths read from `folder`."""
    model, encoder, features = map(options.get, ("model", "encoder", "features"))
    found: Options = {}
    if isinstance(model, str) and inputs.names_a_folder(model, folder, _plugins(options, folder)):
        found["model"] = str(folder / model)
    if isinstance(encoder, str) and (folder / encoder).is_dir():
        found["encoder"] = str(folder / encoder)
    if isinstance(features, str | list):
        listed = names(features) if isinstance(features, str) else list(map(str, features))
        parts = (name.partition("file:") for name in listed)
        found["features"] = [a + (kind and f"{kind}{folder / path}") for a, kind, path in parts]
    return options | found


def _settings(owner: str, table: Options, folder: Path, plugins: list[Path]) -> Options:
    """A TOML table, spelled as `--set` may be, and with its paths read from `folder`."""

    def beside(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(beside, value))
        return folder / Path(value).expanduser() if isinstance(value, str) else value

    kinds = [kind for kind in inputs.components(plugins) if kind.name == owner]
    values = {name.replace("-", "_"): value for name, value in table.items()}
    paths = [name for name in values for kind in kinds if kind.Settings.takes_paths(name)]
    return values | {name: beside(values[name]) for name in paths}


def _repeat(run: Options, path: Path, args: Namespace) -> tuple[Options, Options]:
    from aesfeat.models.recipe import STEPS, stored_versions

    for name, recorded in run["inputs"].items():
        if Path(name).exists() and input_hash(Path(name)) != recorded:
            notice(f"{name} has changed since the run in {path}, so the results may differ.")
    if "predictions" in run:
        return dict(run.get("options", {})), {}
    # A run made from Python has no options, and these say how it was evaluated.
    options = {key: run.get(key) for key in ("adapt", "seeds", "folds")}
    if options["folds"] == "given" and not vars(args).get("folds"):
        raise AesfeatError(f"The run in {path} was given its folds in Python. Add --folds FILE.")
    options, plan = run.get("options", options), run["plan"]
    saved = split_version(options.get("model", plan["model"]))[0] != plan["model"]
    changed = [key for key in ("model", "protocol") if vars(args).get(key) not in (None, plan[key])]
    if saved or changed or vars(args).get("preset"):
        return options, {}
    if any(name.startswith(("+", "-")) for name in vars(args).get("features") or ()):
        raise AesfeatError(
            f"+ and - change the default features, and the run in {path} has its own. Give the "
            f"whole list, starting from --features {','.join(plan['features'])}."
        )
    # The settled plan, so that a later release's defaults do not change the run.
    settled = {key: plan[key] for key in ("model", "features", "protocol", "encoder", "seed")}
    settled |= _environment(run, f"The run in {path}", args)
    kept, steps = vars(args).get("features") is None, [step.name for step in STEPS]
    settings = {
        owner: values
        for owner, values in plan["settings"].items()
        if kept or owner in (plan["model"], *steps, *args.features)
    }
    if kept:  # The plan holds what these said, with whole paths.
        options = {k: v for k, v in options.items() if k not in ("set", *inputs.SETTING_FLAGS)}
    return options | settled, {"settings": settings, "versions": stored_versions(plan)}


def _environment(run: Options, owner: str, args: Namespace) -> dict[str, str]:
    """The options that give the run's encoder again, with a notice of what cannot be had."""
    from aesfeat.models.environment import as_recorded, has_recorded_weights, notice_other_libraries
    from aesfeat.text.encoder import Encoder

    notice_other_libraries(run["libraries"], owner)
    if not run.get("encoder") or "precision" not in vars(args) or vars(args).get("features"):
        return {}
    precision = args.precision or run.get("options", {}).get("precision") or "auto"
    asked = Encoder(args.encoder or run["plan"]["encoder"], args.device or "auto", precision)
    encoder = as_recorded(asked, run["encoder"], owner, moved=bool(args.encoder))
    if not has_recorded_weights(encoder, run["encoder"], owner):
        notice(f"{owner} used other files than those of {encoder.name}, so results will differ.")
    return {"encoder": encoder.name, "precision": encoder.requested_precision}


def _parsed(action: Action, value: Any, folder: Path) -> Any:
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise ValueError(value)
        return value
    values = value if isinstance(value, list) else [value]
    if action.type is names:
        return list(map(str, values)) if isinstance(value, list) else names(str(value))
    convert: Any = action.type or str
    parsed = [convert(str(item)) for item in values]
    if action.choices and not set(parsed) <= set(action.choices):
        raise ValueError(value)
    if action.type in (Path, number_or_file):
        parsed = [_beside(folder, item) if isinstance(item, Path) else item for item in parsed]
    if type(action).__name__ == "_AppendAction" or (type(action) is OneOrSeveral and parsed[1:]):
        return parsed
    (only,) = parsed
    return only


def _beside(folder: Path, path: Path) -> Path:
    return path if str(path) == "-" else folder / path
