"""The file formats of `extract`. Each writer takes a block's rows a chunk at a time."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.formats import delimited
from aesfeat.featurizers.base import Block, stack_rows

Chunks = Iterable[tuple[Corpus, Block]]
Writer = Callable[[Path, Sequence[str], Chunks], None]


def write_parquet(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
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


def write_csv(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
    def rows() -> Iterator[list[str]]:
        for essay, indices, values in _nonzero_cells(chunks):
            row = ["0"] * len(columns)
            for index, value in zip(indices, values, strict=True):
                row[index] = f"{value:.9g}"
            yield [essay.id, *row]

    delimited.write_csv(path, ["id", *columns], rows())


def write_npz(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
    """A sparse block has the arrays that `scipy.sparse.load_npz` reads."""
    parts = [(essays.ids, block.values) for essays, block in chunks]
    matrix = stack_rows([values for _, values in parts])
    arrays = {"values": matrix}
    if sparse.issparse(matrix):
        arrays = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
        arrays["format"] = b"csr"
    ids = [essay_id for ids, _ in parts for essay_id in ids]
    np.savez(path, ids=np.array(ids), columns=np.array(columns), **arrays)


def write_libsvm(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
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


def write_skll(path: Path, columns: Sequence[str], chunks: Chunks) -> None:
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
    "parquet": (".parquet", write_parquet),
    "csv": (".csv", write_csv),
    "npz": (".npz", write_npz),
    "libsvm": (".libsvm", write_libsvm),
    "skll": (".jsonlines", write_skll),
}
