"""A model as a folder of JSON and safetensors files. Loading one runs no code from it."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from safetensors.numpy import load, save

from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.cache import as_stored
from aesfeat.featurizers.catalog import Plugins
from aesfeat.featurizers.file_columns import FILE_PREFIX
from aesfeat.featurizers.selection import Selection
from aesfeat.models.card import model_card
from aesfeat.models.environment import (
    WORD_LISTS,
    as_recorded,
    encoder_record,
    has_recorded_weights,
    library_versions,
    notice_other_libraries,
)
from aesfeat.models.recipe import Plan, Recipe, stored_versions
from aesfeat.models.trained import Regressor, Trained
from aesfeat.support import VERSION
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError
from aesfeat.support.files import file_hash
from aesfeat.support.output_folders import Output, finish_replacing
from aesfeat.support.state import digest, pack, unpack
from aesfeat.support.workspace import Workspace

MODEL_FORMAT = 2
MODEL = Output("model")
MANIFEST, TREE, ARRAYS = "model.json", "state.json", "state.safetensors"
RUN_MODELS = ("run-model", "model")
"""Where a run's folder keeps its model: in the first if another model has the second."""


def save_model(model: Trained, folder: Path, inputs: Iterable[Path] = ()) -> None:
    fitted = [[*slot, found.state] for slot, found in model.features.fitted.items()]
    regressors = [[prompt, vars(regressor)] for prompt, regressor in model.regressors.items()]
    tree, arrays = pack({"featurizers": fitted, "regressors": regressors})
    with MODEL.writing(folder, inputs) as staging:
        (staging / TREE).write_text(json.dumps(tree))
        (staging / ARRAYS).write_bytes(save(arrays))
        manifest = {
            "format_version": MODEL_FORMAT,
            "aesfeat": VERSION,
            "target": model.target,
            "plan": model.plan.describe(),
            "encoder": encoder_record(model.features),
            "libraries": library_versions(WORD_LISTS),
            "agreement": model.agreement,
            "prompts": [asdict(prompt) for prompt in model.prompts.values()],
            "files": {name: file_hash(staging / name) for name in (TREE, ARRAYS)},
        }
        manifest["checksum"] = digest(manifest)
        (staging / MANIFEST).write_text(json.dumps(manifest, indent=1))
        (staging / "README.md").write_text(model_card(model), encoding="utf-8")


def read_model(
    folder: Path,
    encoder: str | Path | None,
    plugins: Plugins,
    tables: Sequence[str | Path],
    workspace: Workspace,
) -> Trained:
    folder = model_folder(folder)
    manifest, owner = _migrated(_read_manifest(folder)), f"The model {folder}"
    try:
        plan = _plan(manifest["plan"], plugins, encoder, tables)
    except AesfeatError as error:
        raise AesfeatError(f"{owner} cannot be used here. {error}") from error
    notice_other_libraries(manifest["libraries"], owner)
    features = plan.unfitted_features(workspace)
    if recorded := manifest["encoder"]:
        reader = as_recorded(features.encoder, recorded, owner, moved=bool(encoder))
        if not has_recorded_weights(reader, recorded, owner):
            raise AesfeatError(
                f"{owner} was trained with the encoder {manifest['plan']['encoder']}, and the "
                f"files of {plan.encoder} differ from it. Give that very encoder with --encoder."
            )
        features = replace(features, encoder=reader)
    state = unpack(json.loads((folder / TREE).read_bytes()), load((folder / ARRAYS).read_bytes()))
    fitted = {(name, prompt): as_stored(found) for name, prompt, found in state["featurizers"]}
    return Trained(
        plan,
        replace(features, fitted=fitted),
        {prompt["id"]: _prompt(prompt) for prompt in manifest["prompts"]},
        {prompt: Regressor(**fields) for prompt, fields in state["regressors"]},
        manifest["target"],
        manifest["agreement"],
    )


def model_folder(folder: Path) -> Path:
    """The folder that holds the model's own files."""
    for written in (folder.absolute().parent, folder):
        finish_replacing(written)
    places = (folder, *(folder / name for name in RUN_MODELS))
    return next((place for place in places if (place / MANIFEST).is_file()), folder)


def model_files(folder: Path) -> list[Path]:
    return [model_folder(folder) / name for name in (MANIFEST, TREE, ARRAYS)]


def run_model_name(folder: Path) -> str:
    """A run replaces an earlier run's model, and never one that `train` or `demo` wrote."""
    spare, usual = RUN_MODELS
    with suppress(AesfeatError):
        if not (folder / usual).exists() or _read_manifest(folder / usual).get("agreement"):
            return spare if (folder / spare).exists() else usual
    return spare


def _migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["format_version"] == 1:
        fingerprint = manifest["encoder_fingerprint"]
        encoder = fingerprint and {"fingerprint": fingerprint}
        return manifest | {"encoder": encoder, "libraries": {}, "agreement": None}
    return manifest


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise AesfeatError(
            f"{folder} has no {MANIFEST}. Give a folder that `aesfeat train` wrote, or that of a "
            "run in which some essays were rated and the rest scored."
        )
    name = MANIFEST
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > MODEL_FORMAT:
            raise AesfeatError(
                f"The model {folder} has format {manifest['format_version']}, from a newer "
                f"aesfeat; this one reads up to format {MODEL_FORMAT}. Upgrade aesfeat."
            )
        if manifest.pop("checksum") != digest(manifest):
            raise ValueError(name)
        for name in (TREE, ARRAYS):
            if file_hash(folder / name) != manifest["files"][name]:
                raise ValueError(name)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise AesfeatError(
            f"The model file {folder / name} is missing, damaged or edited. "
            "Copy the model again, or train it again."
        ) from error
    return manifest


def _plan(
    stored: dict[str, Any],
    plugins: Plugins,
    encoder: str | Path | None,
    tables: Sequence[str | Path],
) -> Plan:
    blocks = [name for name in stored["features"] if name.startswith(FILE_PREFIX)]
    if tables and len(tables) != len(blocks):
        raise AesfeatError(f"It has {len(blocks)} file: blocks, and {len(tables)} were given.")
    for name in () if tables else blocks:
        notice(
            f"The model takes columns from {stored['settings'][name]['path']}, by essay ID. "
            "For other essays, give their table with --features file:PATH."
        )
    moved = {name: {"path": Path(t).absolute()} for name, t in zip(blocks, tables, strict=False)}
    recipe = replace(
        Recipe(**stored, plugins=plugins),
        encoder=encoder or stored["encoder"],
        settings=stored["settings"] | moved,
        versions=stored_versions(stored),
    )
    plan = Plan.with_selection(
        recipe, Selection.of(stored["features"], recipe.catalog().featurizer)
    )
    if differing := plan.other_versions(recipe.versions):
        raise AesfeatError(f"{differing}. Install that version, or train the model again.")
    return plan


def _prompt(fields: dict[str, Any]) -> Prompt:
    scale = Scale(**{**fields["scale"], "levels": tuple(fields["scale"]["levels"])})
    return Prompt(**{**fields, "scale": scale})
