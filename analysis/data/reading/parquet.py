"""Reads Parquet files."""

import pyarrow as pa
import pyarrow.parquet

from analysis.data.reading import limits
from analysis.data.reading.stored import Stored
from analysis.data.reading.task import Task

_BATCH_CELLS = 1_000_000


def read_parquet(data: bytes, task: Task) -> list[Stored]:
    # In nanoseconds, Spark's 9999-12-31 would overflow.
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="ms")
    total, schema = file.metadata.num_rows, file.schema_arrow
    limits.check_size(total, len(schema))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    limits.check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
    batches, rows, size, columns = [], 0, 0, []
    for batch in file.iter_batches(_BATCH_CELLS // max(len(schema), 1)):
        batches.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        limits.check_bytes(size, unpacked=True)
        task.report_rows(rows / max(total, 1))
    for field, column in zip(schema, pa.Table.from_batches(batches, schema).columns, strict=True):
        task.progress.check()
        # This is what pandas calls an index without a name.
        name = "" if field.name.startswith("__index_level_") else field.name
        columns.append(Stored(name, column.combine_chunks()))
    return columns
