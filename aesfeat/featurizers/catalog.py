"""Making components from their names, with a run's versions and settings."""

from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.file_columns import FILE_PREFIX, FileColumns
from aesfeat.support.messages import AesfeatError, notice, unknown
from aesfeat.support.registry import Registry, plugin_classes, split_version
from aesfeat.support.settings import Component

Registered = TypeVar("Registered", bound=Component)
Plugins = Sequence[str | Path | type]
AllSettings = Mapping[str, Mapping[str, Any]]
"""Settings by their owner's name, such as {"lda": {"topics": 100}}."""


class OnlyScores(Component):
    """A base for an old version that is kept for its saved models. Training takes the newest."""

    @classmethod
    def chosen(cls, recorded: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a run's settings that the user had changed from this version's defaults."""
        defaults = cls().settings.model_dump(mode="json")
        return {name: value for name, value in recorded.items() if value != defaults.get(name)}


class Catalog:
    def __init__(
        self,
        plugins: Plugins = (),
        settings: AllSettings | None = None,
        *,
        preset: str | None = None,
        features: Sequence[str | Featurizer] = (),
        versions: Mapping[str, int] | None = None,
        for_training: bool = False,
    ) -> None:
        self.plugins = plugin_classes(plugins)
        self.registry = Registry("featurizer", "aesfeat.featurizers", Featurizer, self.plugins)
        self.settings, self.preset, self.for_training = settings or {}, preset, for_training
        self.ready_made = {made.name: made for made in features if isinstance(made, Featurizer)}
        named = (split_version(name.lstrip("+")) for name in names_of(features))
        self.versions = {**(versions or {}), **{name: v for name, v in named if v is not None}}

    def with_settings(self, changes: Mapping[str, Any]) -> "Catalog":
        """`changes` are named with their owners, such as "lda.topics"."""
        changed = copy(self)
        for place, value in changes.items():
            owner, _, name = place.partition(".")
            own = {**changed.settings.get(owner, {}), name: value}
            changed.settings = {**changed.settings, owner: own}
        return changed

    def featurizer(self, name: str) -> Featurizer:
        if name in self.ready_made:
            return self.ready_made[name]
        if name.startswith(FILE_PREFIX):
            return FileColumns.named(name, self.settings.get(name, {}))
        return self.make(self.registry, name)

    def kind(self, registry: Registry[Registered], name: str) -> type[Registered]:
        """The version that this run asks for, if it is here and can serve; else the newest."""
        kind = registry.versions(name).get(self.versions.get(name, -1)) or registry[name]
        return registry[kind.name] if self.for_training and issubclass(kind, OnlyScores) else kind

    def make(self, registry: Registry[Registered], name: str) -> Registered:
        kind = self.kind(registry, name)
        preset = getattr(kind, self.preset) if self.preset else {}
        return kind(**{**preset, **self.settings.get(kind.name, {})})

    def in_other_versions(self, used: Sequence[Component]) -> list[tuple[Component, int]]:
        """Those whose version is not the one that was asked for, each with that one."""
        asked = ((part, self.versions.get(part.name, part.version)) for part in used)
        return [(part, version) for part, version in asked if version != part.version]

    def check_settings(self, used: Sequence[Component], others: Sequence[str] = ()) -> None:
        """Refuse settings for an unknown owner. Tell of versions and settings that do not apply."""
        if differing := self.in_other_versions(used):
            listed = (f"{part.name} (version {part.version}, not {v})" for part, v in differing)
            notice(
                f"The results may differ, since this run uses today's {', '.join(listed)}. "
                "The versions that were asked for are not here, or only score with saved models."
            )
        names = [component.name for component in used]
        known = [*names, *self.registry.names(), *others]
        applied = [item for name in names for item in self.settings.get(name, {}).items()]
        for owner, values in self.settings.items():
            if owner not in known and values:
                raise unknown("featurizer or scorer in the settings:", owner, dict.fromkeys(known))
            if owner in self.registry:
                self.featurizer(owner)
            # One option, such as `keywords`, sets the same value on several featurizers.
            for name in (name for name, value in values.items() if (name, value) not in applied):
                notice(f"The setting {owner}.{name} has no effect: this run does not use {owner}.")


def names_of(features: Sequence[str | Featurizer]) -> list[str]:
    if isinstance(features, str):
        features = [name.strip() for name in features.split(",") if name.strip()]
    return [entry if isinstance(entry, str) else entry.name for entry in features]


def chosen_names(features: Sequence[str | Featurizer] | None, defaults: Sequence[str]) -> list[str]:
    """`+mine` adds to the defaults, and `-surface` takes from them. Plain names replace them."""
    names = list(defaults) if features is None else names_of(features)
    if not (changes := [name for name in names if name.startswith(("+", "-"))]):
        return names
    if plain := [name for name in names if name not in changes]:
        raise AesfeatError(
            f"The features mix {changes[0]}, which changes the defaults, with {plain[0]}, which "
            "replaces them. Put + or - before every name, or before none."
        )
    added, removed = ([name[1:] for name in changes if name[0] == sign] for sign in "+-")
    if absent := [name for name in removed if name not in defaults]:
        raise unknown("default featurizer", absent[0], defaults)
    gone = {*removed, *(split_version(name)[0] for name in added if name not in defaults)}
    return list(dict.fromkeys([*(name for name in defaults if name not in gone), *added]))
