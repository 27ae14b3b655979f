"""Typed settings that refuse what they do not know."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from aesfeat.support.messages import AesfeatError, option, unknown


class Settings(BaseModel):
    """Base class for the settings of a featurizer or scorer. A field's docstring is its help."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )

    @classmethod
    def parse(cls, owner: str, values: Mapping[str, Any]) -> Self:
        for name in values:
            if name not in cls.model_fields:
                raise unknown(f"setting of {owner}", name, cls.model_fields)
        try:
            parsed = cls(**{name: cls._listed(name, value) for name, value in values.items()})
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join([owner, *map(str, first["loc"][:1])])
            if first["type"] == "missing":
                raise AesfeatError(
                    f"{place} needs a value.", f"Give {option('set', f'{place}=VALUE')}."
                ) from None
            raise AesfeatError(f"{place} cannot be {first['input']!r}: {first['msg']}.") from None
        # Workers and repeated runs have working directories of their own.
        paths = {name: _absolute(value) for name, value in parsed if cls.takes_paths(name)}
        return parsed.model_copy(update=paths)

    @classmethod
    def takes_paths(cls, name: str) -> bool:
        annotation = cls.model_fields[name].annotation if name in cls.model_fields else None
        return Path in (annotation, *get_args(annotation))

    @classmethod
    def _listed(cls, name: str, value: Any) -> Any:
        """Let `a,b` or a lone value stand for a list."""
        annotation = cls.model_fields[name].annotation
        kinds = {get_origin(kind) for kind in (annotation, *get_args(annotation))}
        if not kinds & {tuple, list} or not isinstance(value, str | int | float | Path):
            return value
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else [value]

    def files(self) -> list[Path]:
        """The files and folders that these settings name."""
        values = [v for _, value in self for v in _items(value)]
        return [value for value in values if isinstance(value, Path)]


def _items(value: Any) -> Any:
    return value if type(value) in (tuple, list) else [value]


def _absolute(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_absolute, value))
    return value.expanduser().absolute() if isinstance(value, Path) else value


class Component:
    """A part of a model, with a name, a version and settings."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Other results from the same settings, or another default, make a new version."""
    Settings: ClassVar[type[Any]] = Settings
    paper: ClassVar[Mapping[str, Any]] = {}
    """The settings that the preset `paper` changes."""
    best: ClassVar[Mapping[str, Any]] = {}
    """The settings that the preset `best` changes: more accuracy, whatever the time."""

    def __init__(self, **settings: Any) -> None:
        self.settings: Any = self.Settings.parse(self.name, settings)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.settings})"

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]
