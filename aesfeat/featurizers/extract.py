"""Feature matrices for their own sake, outside any protocol: in memory, or as a folder."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.featurizers.base import Block, Featurizer, stack_rows
from aesfeat.featurizers.cache import CacheEntry, corpus_key
from aesfeat.featurizers.catalog import AllSettings, Catalog
from aesfeat.featurizers.features import Features, fit_features, measure_ahead
from aesfeat.featurizers.selection import check_some_text, select
from aesfeat.support import VERSION
from aesfeat.support.context import in_context, progress
from aesfeat.support.files import check_writable
from aesfeat.support.messages import command, first_few, notice, unknown
from aesfeat.support.output_folders import Output
from aesfeat.support.state import digest
from aesfeat.support.workers import stop_processes
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import DEFAULT_ENCODER

MATRICES_FORMAT = 1
CHUNK_ESSAYS = 2048
ESSAYS_FILE = "essays.csv"
KEPT_FORMAT = "parquet"
"""Its thousands of columns are slow to write and small to keep, so the cache holds a copy."""
MATRICES = Output("features")
Chunks = Iterable[tuple[Corpus, Block]]
Writer = Callable[[Path, Sequence[str], Chunks], None]


@in_context()
def extract(
    corpus: Corpus,
    folder: str | Path,
    features: Sequence[str | Featurizer] | None = None,
    *,
    format: str = "parquet",
    settings: AllSettings | None = None,
    encoder: str | Path | None = None,
    seed: int = 0,
    workspace: Workspace | None = None,
) -> dict[str, Any]:
    """Write the featurizers' matrices (by default, all that can be fed). Gives the manifest."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    MATRICES.check(Path(folder), corpus.sources)
    catalog = Catalog(settings=settings, features=features or ())
    fitted = fitted_features(corpus, features, catalog, encoder, seed, workspace or Workspace())
    with MATRICES.writing(Path(folder), corpus.sources) as staging:
        return write_matrices(fitted, corpus, staging, format)


@in_context()
def fitted_features(
    corpus: Corpus,
    features: Sequence[str | Featurizer] | None,
    catalog: Catalog,
    encoder: str | Path | None,
    seed: int,
    workspace: Workspace,
) -> Features:
    """The featurizers (by default, all that the corpus can feed), fitted on the whole corpus."""
    check_some_text(corpus)
    every = list(catalog.registry.names())
    selection = select(features, every, catalog.featurizer, corpus, across_prompts=False)
    catalog.check_settings(list(selection.featurizers.values()))
    check_writable(workspace.cache)
    reader = Encoder(str(encoder or DEFAULT_ENCODER), workspace.device, workspace.precision)
    if selection.needs_encoder:
        reader.check()
    fitted = fit_features(Features(selection, reader, workspace, seed), corpus, corpus.rated())
    measure_ahead(fitted, corpus)
    return fitted


@in_context()
def featurize(
    corpus: Corpus,
    features: Sequence[str | Featurizer],
    *,
    settings: AllSettings | None = None,
    encoder: str | Path | None = None,
    seed: int = 0,
    workspace: Workspace | None = None,
) -> dict[str, dict[str, Block]]:
    """For each prompt, each featurizer's block: a row for each essay that is not empty, in order.

    Columns chosen with ratings, such as those of `ngrams`, are not safe to cross-validate on.
    """
    catalog = Catalog(settings=settings, features=features)
    fitted = fitted_features(corpus, features, catalog, encoder, seed, workspace or Workspace())
    parts = corpus.written().by_prompt()
    return {prompt: fitted.blocks(part) for prompt, part in parts.items()}


def write_matrices(features: Features, corpus: Corpus, folder: Path, form: str) -> dict[str, Any]:
    """A file for each featurizer, and for each prompt where columns differ. Gives the manifest."""
    selection = features.selection
    empty = [essay.id for essay in corpus if essay.is_empty]
    if empty:
        notice(f"Empty essays have no rows: {first_few(empty)}. The manifest lists them.")
    if unsafe := [name for name in selection.names if selection.uses_ratings(name)]:
        notice(
            f"The columns of {first_few(unsafe)} were chosen or fitted with these essays' ratings, "
            "so they are not safe to cross-validate on.",
            f"{command('score')} refits them inside each fold.",
        )
    measured = corpus.written()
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
    essays = ((essay.id, essay.prompt, essay.human) for essay in corpus)
    write_csv(folder / ESSAYS_FILE, ("id", "prompt", "human"), essays)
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
    kept = _kept_file(features, name, corpus) if form == KEPT_FORMAT else None
    if not (kept and kept.copy_file_to(path)):
        write(path, columns, ((c, features.block(name, c)) for c in corpus.chunks(CHUNK_ESSAYS)))
        if kept:
            kept.save_file(path)
    return {
        "path": path.name,
        "featurizer": name,
        "prompt": prompt,
        "rows": len(corpus),
        "columns": len(columns),
        "safe_to_cross_validate": not features.selection.uses_ratings(name),
    }


def _kept_file(features: Features, name: str, corpus: Corpus) -> CacheEntry | None:
    """None for a featurizer that reads nothing from the cache, and so is to run every time."""
    if not features.cached_steps([name]):
        return None
    rows = [features.rows_key(name, prompt) for prompt in corpus.prompts.values()]
    key = digest(VERSION, rows, corpus.ids, corpus_key(corpus, rated=False))
    return CacheEntry(features.workspace.cache, "matrices", key)


def _file_name(name: str) -> str:
    """Safe on every file system, and different for different names."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40]
    is_free = plain == name and name != Path(ESSAYS_FILE).stem
    return plain if is_free else f"{plain}-{digest(name)[:8]}".lstrip("-")


def _write_parquet(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    number = pa.float32()
    fields = [pa.field(name, number, nullable=False) for name in columns]
    schema = pa.schema([pa.field("id", pa.string()), *fields])
    options = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
    with parquet.ParquetWriter(path, schema, compression="snappy", **options) as writer:
        for essays, block in chunks:
            is_sparse = sparse.issparse(block.values)
            by_column = block.values.T.tocsr().toarray() if is_sparse else block.values.T
            cells, rows = pa.py_buffer(np.ascontiguousarray(by_column)), len(essays)
            flat = pa.Array.from_buffers(number, by_column.size, [None, cells])
            arrays = [flat.slice(start, rows) for start in range(0, len(flat), rows)]
            writer.write_batch(pa.record_batch([_text_array(essays.ids), *arrays], schema=schema))


def _text_array(texts: Sequence[str]) -> object:
    """Built from buffers, because `pyarrow.array` spends longer importing pandas."""
    import pyarrow as pa

    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def _write_csv(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
    def rows() -> Iterator[list[str]]:
        for essay, indices, values in _nonzero_cells(chunks):
            row = ["0"] * len(columns)
            for index, value in zip(indices, values, strict=True):
                row[index] = f"{value:.9g}"
            yield [essay.id, *row]

    write_csv(path, ["id", *columns], rows())


def _write_npz(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
    """A sparse block has the arrays that `scipy.sparse.load_npz` reads."""
    parts = [(essays.ids, block.values) for essays, block in chunks]
    matrix = stack_rows([values for _, values in parts])
    arrays = {"values": matrix}
    if sparse.issparse(matrix):
        arrays = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
        arrays["format"] = b"csr"
    ids = [essay_id for ids, _ in parts for essay_id in ids]
    np.savez(path, ids=np.array(ids), columns=np.array(columns), **arrays)


def _write_libsvm(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
    """LIBSVM's tools refuse comments, so IDs and column names go in a file beside it."""
    ids = []
    with path.open("w", encoding="ascii") as file:
        for essay, indices, values in _nonzero_cells(chunks):
            if indices[-1:] != [len(columns) - 1]:
                # Readers take the matrix's width from its last cell.
                indices, values = [*indices, len(columns) - 1], [*values, 0]
            cells = (f"{i + 1}:{value:.9g}" for i, value in zip(indices, values, strict=True))
            print("nan" if essay.human is None else f"{essay.human:.9g}", *cells, file=file)
            ids.append(essay.id)
    path.with_suffix(".names.json").write_text(json.dumps({"ids": ids, "columns": list(columns)}))


def _write_skll(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
    with path.open("w", encoding="ascii") as file:
        for essay, indices, values in _nonzero_cells(chunks):
            cells = {columns[index]: value for index, value in zip(indices, values, strict=True)}
            label = {} if essay.human is None else {"y": essay.human}
            print(json.dumps({"id": essay.id, **label, "x": cells}), file=file)


def _nonzero_cells(chunks: Chunks) -> Iterator[tuple[Essay, list[int], list[float]]]:
    for essays, block in chunks:
        rows = sparse.csr_matrix(block.values).sorted_indices()
        for essay, start, end in zip(essays, rows.indptr[:-1], rows.indptr[1:], strict=True):
            yield essay, rows.indices[start:end].tolist(), rows.data[start:end].tolist()


FORMATS: dict[str, tuple[str, Writer]] = {
    "parquet": (".parquet", _write_parquet),
    "csv": (".csv", _write_csv),
    "npz": (".npz", _write_npz),
    "libsvm": (".libsvm", _write_libsvm),
    "skll": (".jsonlines", _write_skll),
}
