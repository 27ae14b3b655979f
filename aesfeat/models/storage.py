"""A model as a folder of JSON and safetensors files. Loading one runs no code from it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from safetensors.numpy import load, save

from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.cache import as_stored
from aesfeat.featurizers.catalog import Catalog, Plugins
from aesfeat.featurizers.file_columns import FILE_PREFIX
from aesfeat.featurizers.selection import Selection
from aesfeat.models.base import CROSS_PROMPT
from aesfeat.models.calibration import Calibrator
from aesfeat.models.model import Model, Regressor
from aesfeat.models.recipe import Plan, located, scorer_registry
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, first_few
from aesfeat.support.files import file_hash, output_folder
from aesfeat.support.state import digest, pack, unpack
from aesfeat.support.version import VERSION
from aesfeat.support.workspace import Workspace

MODEL_FORMAT = 1
MANIFEST, TREE, ARRAYS = "model.json", "state.json", "state.safetensors"


def model_card(model: Model) -> str:
    plan = model.plan
    essays = sum(len(regressor.trained_on) for regressor in model.regressors.values())
    prompts = [f"{prompt.id} (scale {prompt.scale})" for prompt in model.prompts.values()]
    reach = "any prompt, given its scale" if plan.protocol == CROSS_PROMPT else "these prompts only"
    return f"""# An aesfeat {plan.scorer.name} model

- Predicts: {model.target}
- Trained on: {essays:,} rated essays, by aesfeat {VERSION} with seed {plan.seed}
- Prompts: {first_few(prompts, 30)}
- Scores essays on: {reach}
- Features: {", ".join(plan.selection.names)}
- Encoder: {plan.encoder if plan.selection.needs_encoder else "none"}

Use it with `aesfeat score CORPUS --model THIS_FOLDER --out DIR`.

The folder holds the prompts, and words and short phrases from the training essays, but no whole
essay. It says nothing of accuracy: `aesfeat score CORPUS --model {plan.scorer.name}` measures that.
"""


def save_model(model: Model, folder: Path, inputs: Iterable[Path] = ()) -> None:
    fitted = [[*slot, found.state] for slot, found in model.features.fitted.items()]
    regressors = [[prompt, vars(regressor)] for prompt, regressor in model.regressors.items()]
    tree, arrays = pack({"featurizers": fitted, "regressors": regressors})
    uses_encoder = model.plan.selection.needs_encoder
    with output_folder(folder, inputs, "model") as staging:
        (staging / TREE).write_text(json.dumps(tree))
        (staging / ARRAYS).write_bytes(save(arrays))
        manifest = {
            "format_version": MODEL_FORMAT,
            "aesfeat": VERSION,
            "target": model.target,
            "plan": model.plan.describe(),
            "encoder_fingerprint": model.features.encoder.fingerprint if uses_encoder else None,
            "prompts": [asdict(prompt) for prompt in model.prompts.values()],
            "files": {name: file_hash(staging / name) for name in (TREE, ARRAYS)},
        }
        manifest["checksum"] = digest(manifest)
        (staging / MANIFEST).write_text(json.dumps(manifest, indent=1))
        (staging / "README.md").write_text(model_card(model), encoding="utf-8")


def load_model(
    folder: str | Path,
    *,
    encoder: str | Path | None = None,
    plugins: Plugins = (),
    tables: Sequence[str | Path] = (),
    workspace: Workspace | None = None,
) -> Model:
    """Open a saved model.

    `encoder` says where its encoder is now, `plugins` supplies the featurizers and scorers that
    are not installed, and `tables` are the new essays' files for its `file:` blocks, in order.
    """
    folder = Path(folder)
    manifest = _read_manifest(folder)
    try:
        plan = _plan(manifest["plan"], plugins, encoder, tables)
    except AesfeatError as error:
        raise AesfeatError(f"The model {folder} cannot be used here. {error}") from error
    features = plan.unfitted_features(workspace or Workspace())
    if (
        manifest["encoder_fingerprint"]
        and features.encoder.fingerprint != manifest["encoder_fingerprint"]
    ):
        raise AesfeatError(
            f"The model {folder} was trained with the encoder {manifest['plan']['encoder']}, and "
            f"the files of {plan.encoder} differ from it. Give that very encoder with --encoder."
        )
    state = unpack(json.loads((folder / TREE).read_bytes()), load((folder / ARRAYS).read_bytes()))
    fitted = {(name, prompt): as_stored(found) for name, prompt, found in state["featurizers"]}
    return Model(
        plan,
        replace(features, fitted=fitted),
        {prompt["id"]: _prompt(prompt) for prompt in manifest["prompts"]},
        {prompt: Regressor(**fields) for prompt, fields in state["regressors"]},
        manifest["target"],
    )


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise AesfeatError(f"{folder} has no {MANIFEST}. Give a folder that `aesfeat train` wrote.")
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
    catalog = Catalog(plugins, stored["settings"] | moved)
    scorer = catalog.configured(scorer_registry(catalog)[stored["model"]])
    selection = Selection.of(stored["features"], catalog.featurizer)
    plan = Plan(
        scorer,
        catalog.configured(Calibrator),
        replace(selection, replaced=tuple(scorer.replaces)),
        stored["protocol"],
        located(encoder) if encoder else stored["encoder"],
        stored["seed"],
    )
    for component in plan.components:
        if (trained := stored["versions"].get(component.name)) != component.version:
            raise AesfeatError(
                f"It was trained with version {trained} of {component.name}, and this is version "
                f"{component.version}. Install that version, or train the model again."
            )
    return plan


def _prompt(fields: dict[str, Any]) -> Prompt:
    scale = Scale(**{**fields["scale"], "levels": tuple(fields["scale"]["levels"])})
    return Prompt(**{**fields, "scale": scale})
