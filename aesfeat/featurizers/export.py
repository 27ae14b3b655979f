"""Writing a folder of feature matrices with their manifest."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.matrix_files import FORMATS
from aesfeat.support.console import notice, progress
from aesfeat.support.errors import first_few
from aesfeat.support.output_folders import Output
from aesfeat.support.state import digest
from aesfeat.support.version import VERSION
from aesfeat.support.workers import stop_processes

MATRICES_FORMAT = 1
CHUNK_ESSAYS = 2048
ESSAYS_FILE = "essays.csv"
MATRICES = Output("features")


def write_matrices(features: Features, corpus: Corpus, folder: Path, form: str) -> dict[str, Any]:
    """A file for each featurizer, and for each prompt where columns differ. Gives the manifest."""
    selection = features.selection
    empty = [essay.id for essay in corpus if essay.is_empty]
    if empty:
        notice(f"Empty essays have no rows: {first_few(empty)}. The manifest lists them.")
    if unsafe := [name for name in selection.names if selection.uses_ratings(name)]:
        notice(
            f"The columns of {first_few(unsafe)} were chosen or fitted with these essays' ratings, "
            "so they are not safe to cross-validate on. `aesfeat score` refits them inside each "
            "fold."
        )
    measured = corpus.where(lambda essay: not essay.is_empty)
    by_prompt = measured.by_prompt()
    wanted: list[tuple[str, str | None, Corpus]] = []
    for name in selection.names:
        if selection.crosses_prompts(name):
            wanted.append((name, None, measured))
        else:
            wanted += [(name, prompt, part) for prompt, part in by_prompt.items()]
    files = []
    stop_processes()
    with progress("Writing matrices", len(wanted)) as advance:
        for name, prompt, part in wanted:
            files.append(_write_matrix(features, name, prompt, part, folder, form))
            advance(1)
    _write_essays(corpus, folder / ESSAYS_FILE)
    manifest = {
        "format_version": MATRICES_FORMAT,
        "aesfeat": VERSION,
        "format": form,
        "seed": features.seed,
        "encoder": features.encoder.name if selection.needs_encoder else None,
        "featurizers": {
            name: {"version": made.version, "settings": made.settings.model_dump(mode="json")}
            for name, made in selection.featurizers.items()
        },
        "empty_essays": empty,
        "files": files,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))
    return manifest


def _write_matrix(
    features: Features, name: str, prompt: str | None, corpus: Corpus, folder: Path, form: str
) -> dict[str, Any]:
    suffix, write = FORMATS[form]
    path = folder / ("--".join(_file_name(p) for p in (name, prompt) if p is not None) + suffix)
    first_prompt = corpus.prompts[corpus.essays[0].prompt]
    # The prefix keeps an n-gram such as "id" apart from the ID column and from other blocks.
    columns = [f"{name}.{column}" for column in features.columns(name, first_prompt)]
    write(path, columns, _chunks(features, name, corpus))
    return {
        "path": path.name,
        "featurizer": name,
        "prompt": prompt,
        "rows": len(corpus),
        "columns": len(columns),
        "safe_to_cross_validate": not features.selection.uses_ratings(name),
    }


def _chunks(features: Features, name: str, corpus: Corpus) -> Iterator[tuple[Corpus, Block]]:
    for start in range(0, len(corpus), CHUNK_ESSAYS):
        chunk = corpus.with_essays(corpus.essays[start : start + CHUNK_ESSAYS])
        yield chunk, features.block(name, chunk)


def _file_name(name: str) -> str:
    """Safe on every file system, and different for different names."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40]
    is_free = plain == name != Path(ESSAYS_FILE).stem
    return plain if is_free else f"{plain}-{digest(name)[:8]}".lstrip("-")


def _write_essays(corpus: Corpus, path: Path) -> None:
    write_csv(path, ("id", "prompt", "human"), ((e.id, e.prompt, e.human) for e in corpus))
