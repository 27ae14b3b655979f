"""Finding components by name and version, among entry points and single-file plugins."""

import hashlib
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar

from aesfeat.support.messages import AesfeatError, option, unknown
from aesfeat.support.settings import Component

Registered = TypeVar("Registered", bound=Component)


def split_version(name: str) -> tuple[str, int | None]:
    """`surface.v2` is version 2 of `surface`. A plain name asks for none."""
    found = re.fullmatch(r"([^:]+)\.v([0-9]{1,9})", name)
    return (found[1], int(found[2])) if found else (name, None)


class Registry(Generic[Registered]):
    """Every version of a name stays registered, so that stored work finds its own."""

    def __init__(self, kind: str, group: str, base: type[Registered], given: list[type]) -> None:
        self.kind, self.base = kind, base
        self._installed = _entry_points(group)
        self._given: dict[str, dict[int, type[Registered]]] = {}
        for plugin in (plugin for plugin in given if issubclass(plugin, base)):
            known = self.versions(plugin.name)
            # A plugin that takes a built-in's name by chance must not pass for an old version.
            is_old = plugin.name in self._installed and plugin.version < min(known)
            if is_old or known.get(plugin.version, plugin) is not plugin:
                raise AesfeatError(
                    f"The {kind} name {plugin.name!r} is taken. Rename {plugin.__name__}, or give "
                    "it a higher version."
                )
            self._given.setdefault(plugin.name, {})[plugin.version] = plugin

    def names(self) -> list[str]:
        return sorted({*self._installed, *self._given})

    def __contains__(self, name: str) -> bool:
        return split_version(name)[0] in self.names()

    def __getitem__(self, name: str) -> type[Registered]:
        """The version that the name asks for, else the newest."""
        plain, version = split_version(name)
        if not (found := self.versions(plain)):
            raise AesfeatError(
                f"{unknown(self.kind, name, self.names())} "
                "One from a plugin needs its package installed.",
                f"One from a file needs {option('plugin', 'FILE')}.",
            )
        if version is not None and version not in found:
            raise unknown(self.kind, name, (f"{plain}.v{number}" for number in sorted(found)))
        return found[max(found) if version is None else version]

    def versions(self, name: str) -> dict[int, type[Registered]]:
        installed = [self._load(name, point) for point in self._installed.get(name, ())]
        return {kind.version: kind for kind in installed} | self._given.get(name, {})

    def _load(self, name: str, point: EntryPoint) -> type[Registered]:
        try:
            loaded = point.load()
        except Exception as error:
            raise AesfeatError(
                f"The {self.kind} {name!r} ({point.value}) failed to load: {error!r}. "
                "Repair or uninstall its package."
            ) from error
        is_kind = isinstance(loaded, type) and issubclass(loaded, self.base)
        own_name = getattr(loaded, "name", None)
        if not is_kind or point.name not in (own_name, f"{own_name}.v{loaded.version}"):
            raise AesfeatError(
                f"The entry point {point.value} must be a {self.base.__name__} named "
                f"{point.name!r}."
            )
        return loaded


@cache
def _entry_points(group: str) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=group):
        found.setdefault(split_version(point.name)[0], []).append(point)
    return found


@contextmanager
def running(component: Component) -> Iterator[None]:
    """A plugin's crash is its author's to fix, so the error names the line. Ours pass through."""
    try:
        yield
    except (AesfeatError, MemoryError):
        raise
    except Exception as error:
        module = type(component).__module__
        if module.startswith("aesfeat."):
            raise
        frames = traceback.walk_tb(error.__traceback__)
        lines = [
            f" at {frame.f_code.co_filename}, line {line}"
            for frame, line in frames
            if frame.f_globals.get("__name__") == module
        ]
        raise AesfeatError(
            f"The plugin {component.name} failed{lines[-1] if lines else ''}: "
            f"{type(error).__name__}: {error}"
        ) from error


def plugin_classes(plugins: Iterable[str | Path | type]) -> list[type]:
    """The classes themselves, and those that the Python files define."""
    classes: list[type] = []
    for plugin in plugins:
        if isinstance(plugin, type):
            classes.append(plugin)
        elif Path(plugin).is_file():
            classes += _run_plugin(Path(plugin).resolve(), Path(plugin).read_bytes())
        else:
            raise AesfeatError(f"The plugin file {plugin} does not exist.")
    for found in classes:
        if not issubclass(found, Component) or not hasattr(found, "name"):
            raise AesfeatError(f"{found.__name__} must be a Featurizer or Scorer with a `name`.")
    return classes


@cache
def _run_plugin(path: Path, source: bytes) -> list[type]:
    # The name carries the source's hash into cache keys, so an edit is never served stale rows.
    module = ModuleType(f"aesfeat_plugin_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, str(path), "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise AesfeatError(f"The plugin {place} failed: {type(error).__name__}: {error}") from error
    finally:
        # Classes that cannot be imported travel to workers by value.
        del sys.modules[module.__name__]
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Component)
        if value.__module__ == module.__name__ and hasattr(value, "name")
    ]
    if not classes:
        raise AesfeatError(f"The plugin {path} defines no Featurizer or Scorer with a `name`.")
    return classes
