"""Reads Parquet files."""

import pyarrow as pa
import pyarrow.parquet

from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.reading import limits
from analysis.data.reading.delimited import SHARE_OF_WORK
from analysis.data.reading.formats import refusing_damage
from analysis.data.reading.outcome import Remarks
from analysis.data.reading.stored import Stored

_BATCH_CELLS = 1_000_000


def read_parquet(data: bytes, remarks: Remarks, progress: Progress) -> list[Stored]:
    with refusing_damage("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        total, schema = file.metadata.num_rows, file.schema_arrow
        limits.check_rows(total)
        limits.check_columns(len(schema))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
        batches, rows, size = [], 0, 0
        for batch in file.iter_batches(_BATCH_CELLS // max(len(schema), 1)):
            batches.append(batch)
            rows, size = rows + len(batch), size + batch.nbytes
            limits.check_bytes(size, unpacked=True)
            progress.report(SHARE_OF_WORK * rows / max(total, 1), "Reading rows")
        table = pa.Table.from_batches(batches, schema)
        columns = []
        for field, column in zip(schema, table.columns, strict=True):
            progress.check()
            if getattr(field.type, "tz", None) not in (None, "UTC"):
                remarks.notice(f"Times were moved to UTC in column {quoted(field.name)}.")
            if pa.types.is_duration(field.type):
                remarks.notice(f"The durations in column {quoted(field.name)} are in seconds.")
            # This is what pandas calls an index without a name.
            name = "" if field.name.startswith("__index_level_") else field.name
            columns.append(Stored(name, column.combine_chunks()))
        return columns
