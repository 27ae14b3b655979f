"""A model as a folder of JSON and safetensors files. Loading one runs no code from it."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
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
from aesfeat.models import environment
from aesfeat.models.recipe import Plan, Recipe, stored_versions
from aesfeat.models.trained import Regressor, Trained
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.scorers.pretrained import Pretrained
from aesfeat.support import VERSION
from aesfeat.support.files import file_hash
from aesfeat.support.messages import (
    AesfeatError,
    check_format,
    command,
    first_few,
    harmless,
    notice,
    option,
)
from aesfeat.support.output_folders import Output, finish_replacing
from aesfeat.support.state import digest, pack, unpack
from aesfeat.support.workspace import Workspace

MODEL_FORMAT, TARGETS_FORMAT = 2, 1
MODEL = Output("model")
MANIFEST, TREE, ARRAYS = "model.json", "state.json", "state.safetensors"
TARGETS = "targets.json"


def model_card(model: Trained) -> str:
    plan = model.plan
    essays = sum(len(regressor.trained_on) for regressor in model.regressors.values())
    prompts = [f"{_as_text(p.id)} (scale {_as_text(p.scale)})" for p in model.prompts.values()]
    reach = "any prompt, given its scale" if plan.protocol == CROSS_PROMPT else "these prompts only"
    holds = "words and short phrases from the training essays, but no whole\nessay."
    if isinstance(plan.scorer, Pretrained):
        holds = f"numbers about the rated essays, but no word of them.\n\n{plan.scorer.terms}"
    return f"""# An aesfeat {plan.scorer.name} model

- ID, as in the column `model` of its scores: {_as_text(model.id)}
- Predicts: {_as_text(model.target)}
- Trained on: {essays:,} rated essays, by aesfeat {VERSION} with seed {plan.seed}
- Prompts: {first_few(prompts, 30)}
- Scores essays on: {reach}
- Features: {", ".join(map(_as_text, plan.selection.names))}
- Encoder: {_as_text(plan.encoder) if plan.selection.needs_encoder else "none"}
- Agreement with the ratings: {model.describe_agreement()}.

Use it with `aesfeat score CORPUS --model THIS_FOLDER --out DIR`.

The folder holds the prompts, and {holds}
"""


def _as_text(name: object) -> str:
    """Names come from users' files, and are neither Markdown nor a terminal's commands."""
    return f"`{' '.join(harmless(name).replace('`', ' ').split())}`"


def save_model(targets: Mapping[str, Trained], folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Of several targets, each one's model is an ordinary one, in a subfolder."""
    if len(targets) == 1:
        _save_target(next(iter(targets.values())), folder, inputs)
        return
    folders = target_folders(targets)
    with MODEL.writing(folder, inputs) as staging:
        for name, model in zip(folders, targets.values(), strict=True):
            _save_target(model, staging / name, ())
        manifest = {
            "targets": dict(zip(targets, folders, strict=True)),
            "agreement": {target: m.agreement for target, m in targets.items() if m.agreement},
        }
        _write_manifest(staging / TARGETS, TARGETS_FORMAT, manifest)
        cards = "\n".join(f"#{model_card(model)}" for model in targets.values())
        card = f"# An aesfeat model of {len(targets)} targets\n\n{cards}"
        (staging / "README.md").write_text(card, encoding="utf-8")


def _save_target(model: Trained, folder: Path, inputs: Iterable[Path]) -> None:
    fitted = [[*slot, found.state] for slot, found in model.features.fitted.items()]
    regressors = [[prompt, vars(regressor)] for prompt, regressor in model.regressors.items()]
    tree, arrays = pack({"featurizers": fitted, "regressors": regressors})
    with MODEL.writing(folder, inputs) as staging:
        (staging / TREE).write_text(json.dumps(tree))
        (staging / ARRAYS).write_bytes(save(arrays))
        manifest = {
            "id": model.id,
            "target": model.target,
            "plan": model.plan.describe(),
            "encoder": environment.encoder_record(model.features),
            "libraries": environment.libraries_of(model.features),
            "agreement": model.agreement,
            "prompts": [asdict(prompt) for prompt in model.prompts.values()],
            "files": {name: file_hash(staging / name) for name in (TREE, ARRAYS)},
        }
        _write_manifest(staging / MANIFEST, MODEL_FORMAT, manifest)
        (staging / "README.md").write_text(model_card(model), encoding="utf-8")


def _write_manifest(path: Path, format_version: int, content: dict[str, Any]) -> None:
    manifest = {"format_version": format_version, "aesfeat": VERSION, **content}
    path.write_text(json.dumps(manifest | {"checksum": digest(manifest)}, indent=1))


def target_folders(targets: Iterable[str]) -> list[str]:
    """Names that differ and are safe on any system, such as `2-word-choice`."""
    stems = (re.sub("[^a-z0-9]+", "-", target.lower())[:30] for target in targets)
    return [f"{number}-{stem}".rstrip("-") for number, stem in enumerate(stems, start=1)]


def folders_by_target(folder: Path) -> dict[str, Path]:
    """Each target's folder. A lone target's is the model's own, under no name."""
    folder = model_folder(folder)
    if not (folder / TARGETS).is_file():
        return {"": folder}
    targets = _read_manifest(folder, TARGETS, TARGETS_FORMAT, ())["targets"]
    return {target: folder / Path(name).name for target, name in targets.items()}


def read_target(
    folder: Path,
    encoder: str | Path | None,
    plugins: Plugins,
    tables: Sequence[str | Path],
    workspace: Workspace,
) -> Trained:
    manifest = _read_manifest(folder, MANIFEST, MODEL_FORMAT, (TREE, ARRAYS))
    if manifest["format_version"] == 1:
        fingerprint = manifest["encoder_fingerprint"]
        recorded = {"fingerprint": fingerprint} if fingerprint else None
        manifest |= {"encoder": recorded, "libraries": {}, "agreement": None}
    owner = f"The model {folder}"
    try:
        plan = _plan(manifest["plan"], plugins, encoder, tables)
    except AesfeatError as error:
        raise AesfeatError(f"{owner} cannot be used here. {error}") from error
    environment.notice_other_libraries(manifest["libraries"], owner)
    features = plan.unfitted_features(workspace)
    if recorded := manifest["encoder"]:
        reader = environment.as_recorded(features.encoder, recorded, owner, moved=bool(encoder))
        if not environment.has_recorded_weights(reader, recorded, owner):
            raise AesfeatError(
                f"{owner} was trained with the encoder {manifest['plan']['encoder']}, and the "
                f"files of {plan.encoder} differ from it.",
                f"Give that very encoder with {option('encoder')}.",
            )
        features = replace(features, encoder=reader)
    state = unpack(json.loads((folder / TREE).read_bytes()), load((folder / ARRAYS).read_bytes()))
    fitted = {(name, prompt): as_stored(s).kept_ready() for name, prompt, s in state["featurizers"]}
    return Trained(
        plan,
        replace(features, fitted=fitted),
        {prompt["id"]: _prompt(prompt) for prompt in manifest["prompts"]},
        {prompt: Regressor(**fields) for prompt, fields in state["regressors"]},
        manifest["target"],
        manifest["agreement"],
    )


def holds_a_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (MANIFEST, TARGETS))


def model_folder(folder: Path) -> Path:
    """The folder that holds the model's own files."""
    for written in (folder.absolute().parent, folder):
        finish_replacing(written)
    if not holds_a_model(folder):
        with suppress(OSError, ValueError, KeyError, TypeError):  # It is no run with a model.
            kept = json.loads((folder / "run.json").read_bytes())["model_folder"]
            return folder / Path(kept).name
    return folder


def _read_manifest(folder: Path, name: str, newest: int, files: Sequence[str]) -> dict[str, Any]:
    if not (folder / name).is_file():
        inner = first_few(path.parent for path in sorted(folder.glob(f"*/{MANIFEST}")))
        if (run := folder / "run.json").is_file() and not inner:
            inner = f"{command(f'train --config {run}')}, if that run fitted a scorer"
        raise AesfeatError(
            f"{folder} has no {MANIFEST}.",
            f"Give a folder that {command('train')} wrote, or that of a run in which some essays "
            "were rated and the rest scored.",
            f"Try {inner}." if inner else "",
        )
    try:
        manifest = json.loads((folder / name).read_bytes())
        check_format(f"The model {folder}", manifest["format_version"], newest)
        if manifest.pop("checksum") != digest(manifest):
            raise ValueError(name)
        for name in files:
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
            f"The model takes columns from {stored['settings'][name]['path']}, by essay ID.",
            f"For other essays, give their table with {option('features', 'file:PATH')}.",
        )
    moved = {name: {"path": Path(t).absolute()} for name, t in zip(blocks, tables, strict=False)}
    recipe = replace(
        Recipe(**stored),
        encoder=encoder or stored["encoder"],
        settings=stored["settings"] | moved,
        plugins=plugins,
        versions=stored_versions(stored),
    )
    catalog = recipe.catalog(for_training=False)
    plan = Plan.with_selection(
        recipe, catalog, Selection.of(stored["features"], catalog.featurizer)
    )
    if differing := catalog.in_other_versions(plan.components):
        listed = "; ".join(
            f"Version {version} of {part.name} is not here, and version {part.version} is"
            for part, version in differing
        )
        raise AesfeatError(f"{listed}. Install that version, or train the model again.")
    return plan


def _prompt(fields: dict[str, Any]) -> Prompt:
    scale = Scale(**{**fields["scale"], "levels": tuple(fields["scale"]["levels"])})
    return Prompt(**{**fields, "scale": scale})
