"""Reading the TOML files that aesfeat drafts and a person edits."""

import json
import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from aesfeat.support.messages import AesfeatError, check_format, command

Shape = TypeVar("Shape", bound=BaseModel)
_PLAIN_FAULTS = {
    "extra_forbidden": "there is no such key",
    "missing": "it is missing",
    "tuple_type": "it must be a list in square brackets",
}


def read_editable(path: Path, shape: type[Shape], format_version: int, drafter: str) -> Shape:
    """The file's content, less its `format_version`. `drafter` is the command that drafts it."""
    fix = f"Correct it, or draft a new file with {command(drafter)}."
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise AesfeatError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise AesfeatError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise AesfeatError(f"{path} is not valid TOML: {error}.", fix) from error
    version = content.pop("format_version", None)
    if type(version) is not int or version < 1:
        raise AesfeatError(f"{path} must begin with `format_version = {format_version}`.", fix)
    check_format(path, version, format_version)
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        raise AesfeatError(f"{path}, at {_first_fault(error)}.", fix) from None


def _first_fault(error: ValidationError) -> str:
    # A misspelt key is also a missing one, and the misspelling is what to show.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    steps = (f" (entry {s + 1})" if isinstance(s, int) else f".{s}" for s in first["loc"])
    problem = _PLAIN_FAULTS.get(first["type"], first["msg"].lower())
    return f"{''.join(steps).removeprefix('.')}: {problem}"


def toml_text(text: str) -> str:
    """A TOML string on one line: JSON's, but for one control character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
