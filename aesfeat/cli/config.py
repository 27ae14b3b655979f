"""`--config`: options from a TOML file or from an earlier run's `run.json`."""

import json
import tomllib
from argparse import Action, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from aesfeat.cli.options import names, number_or_file
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, unknown
from aesfeat.support.files import input_hash

CONFIG_FORMAT = 1
NOT_RECORDED = {"command", "config", "settings", "out", "jobs", "scheduler", "cache_dir", "device"}
"""What belongs to one invocation or machine, and so is not repeated from `run.json`."""


def apply_config(
    args: Namespace, parser: ArgumentParser, commands: dict[str, ArgumentParser]
) -> dict[str, Any]:
    """Make the file's options the parser's defaults, so that flags beat them. Gives its settings."""
    path = args.config
    options, settings = _read(path, args)
    actions = {action.dest: action for action in parser._actions}
    known = {action.dest for command in commands.values() for action in command._actions}
    for key, value in options.items():
        dest = key.replace("-", "_")
        if dest not in known - {"help", "config"}:
            choices = sorted(name.replace("_", "-") for name in actions.keys() - {"help", "config"})
            raise AesfeatError(f"{path}: {unknown('option', key, choices)}")
        if dest in actions and value is not None:
            try:
                parser.set_defaults(**{dest: _parsed(actions[dest], value, path.parent)})
            except ValueError:
                raise AesfeatError(
                    f"{path}: {key} cannot be {value!r}. See `{parser.prog} --help`."
                ) from None
    return settings


def recorded_options(args: Namespace) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(plain, value))
        return str(_beside(Path.cwd(), value)) if isinstance(value, Path) else value

    given = {k: v for k, v in vars(args).items() if k not in NOT_RECORDED and v is not None}
    return {key: plain(value) for key, value in given.items()}


def _read(path: Path, args: Namespace) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        is_json = text.lstrip().startswith("{")
        content = json.loads(text) if is_json else tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise AesfeatError(f"Cannot read the configuration {path}: {error}") from error
    version = content.pop("format_version", CONFIG_FORMAT)
    if version != CONFIG_FORMAT:
        raise AesfeatError(f"{path} has format {version}, from a newer aesfeat. Upgrade aesfeat.")
    if "plan" in content:
        try:
            return _repeat(content, path, args)
        except (KeyError, TypeError, AttributeError) as error:
            raise AesfeatError(f"{path} is not a whole run.json: {error!r}.") from error
    tables = {key: value for key, value in content.items() if isinstance(value, dict)}
    options = {key: value for key, value in content.items() if key not in tables}
    return options, tables


def _repeat(
    run: dict[str, Any], path: Path, args: Namespace
) -> tuple[dict[str, Any], dict[str, Any]]:
    for name, recorded in run["inputs"].items():
        if Path(name).exists() and input_hash(Path(name)) != recorded:
            notice(f"{name} has changed since the run in {path}, so the results may differ.")
    options, plan = dict(run.get("options", {})), run["plan"]
    saved = options.get("model", plan["model"]) != plan["model"]
    if (
        saved
        or getattr(args, "model", None) not in (None, plan["model"])
        or vars(args).get("preset")
    ):
        return options, {}
    # The settled plan, so that a later release's defaults do not change the run.
    settled = {key: plan[key] for key in ("model", "features", "protocol", "encoder", "seed")}
    kept = vars(args).get("features") is None
    settings = {
        owner: values
        for owner, values in plan["settings"].items()
        if kept or owner in (plan["model"], "calibration", *args.features)
    }
    return options | settled, settings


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
    if type(action).__name__ == "_AppendAction":
        return parsed
    (only,) = parsed
    return only


def _beside(folder: Path, path: Path) -> Path:
    return path if str(path) == "-" else folder / path
