"""Parquet, with a schema that depends on the columns alone, so every shard has the same one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from .formats import PairSchema, Rows, WriteRows, as_text

_ROW_GROUP_BYTES = 32 << 20
_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


@contextmanager
def parquet(schema: PairSchema, file: BinaryIO) -> Iterator[WriteRows]:
    fields = pa.schema({n: _TYPES.get(kind, pa.string()) for n, kind in schema.columns.items()})
    pending: list[pa.RecordBatch] = []
    pending_bytes = 0

    def write_row_group() -> None:
        nonlocal pending_bytes
        writer.write_table(pa.Table.from_batches(pending).combine_chunks())
        pending.clear()
        pending_bytes = 0

    def write(rows: Rows) -> None:
        nonlocal pending_bytes
        columns = [
            [as_text(row.get(name)) if kind is object else row.get(name) for row in rows]
            for name, kind in schema.columns.items()
        ]
        pending.append(pa.record_batch(columns, schema=fields))
        pending_bytes += pending[-1].nbytes
        if pending_bytes >= _ROW_GROUP_BYTES:
            write_row_group()

    with pq.ParquetWriter(file, fields, compression="zstd") as writer:
        yield write
        if pending:
            write_row_group()
