"""Parquet files, read a batch at a time."""

from collections.abc import Iterator
from typing import IO, Any

from aesfeat.corpora import limits
from aesfeat.corpora.records import from_records
from aesfeat.corpora.streams import damaged
from aesfeat.corpora.table import Table

BATCH_ROWS = 1_000


def read_parquet(stream: IO[bytes], name: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records(file: Any) -> Iterator[dict[str, Any]]:
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            # As a Python float, a single-precision 2.3 would read 2.299999952.
            columns = [c.cast(pa.string()) if c.type == pa.float32() else c for c in batch.columns]
            yield from pa.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()

    try:
        file = pq.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        limits.check_limit(size, limits.ARCHIVE_BYTES, name, "bytes unpacked", "Split it.")
        table = from_records(enumerate(records(file), 1), name, "row")
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise damaged(name, error) from error
    table.decisions.append(f"Read {name} as Parquet.")
    return table
