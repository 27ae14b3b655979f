"""Saved models as another release or machine would have written them."""

import json

from aesfeat import Workspace, load_model
from aesfeat.support.state import digest
from tests.commands import read_json


def edit_manifest(folder, change):
    manifest = read_json(folder / "model.json")
    del manifest["checksum"]
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest | {"checksum": digest(manifest)}))


def saved_as(model, folder, plugins=(), **versions):
    """The model, loaded as if these versions had saved it."""
    model.save(folder)
    edit_manifest(folder, lambda manifest: manifest["plan"]["versions"].update(versions))
    return load_model(folder, plugins=plugins, workspace=Workspace(jobs=1, device="cpu"))
