"""Parquet, a few rows at a time."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill_workers.errors import InputError

from .batch import BATCH_ROWS, BLOCK_BYTES, MAX_RECORD_BYTES, Batch, ReadOptions, too_long
from .columns import choose_column, unique_names


def read(file: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    parquet = pq.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False)
    number = 0
    for rows in parquet.iter_batches(BATCH_ROWS // 4, use_threads=False):
        table = pa.Table.from_batches([rows])
        if "." in (options.column or ""):
            table = table.flatten()
        if table.nbytes > MAX_RECORD_BYTES:
            _check_row_sizes(table, number)
        names = unique_names(table.column_names)
        name = names[choose_column(table.column_names, options.column, "schema")]
        columns = dict(zip(names, table.columns, strict=True))
        texts = columns.pop(name).to_pylist()
        if not all(isinstance(text, str | None) for text in texts):
            raise InputError(
                f"column {name!r} does not hold strings; choose the text with --column, as "
                "OUTER.INNER if it is nested"
            )
        extras = {name: _json_values(column) for name, column in columns.items()}
        yield Batch([text or "" for text in texts], extras)
        number += len(texts)


def _check_row_sizes(table: pa.Table, rows_before: int) -> None:
    for number, row in enumerate(zip(*map(_json_values, table.columns), strict=True), 1):
        values = (
            value.encode() if isinstance(value, str) else orjson.dumps(value) for value in row
        )
        if sum(map(len, values)) > MAX_RECORD_BYTES:
            raise too_long(f"row {rows_before + number}")


def _json_values(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_temporal(column.type):  # Python's own types cannot hold nanoseconds
        column = column.cast(pa.string())
    return orjson.loads(orjson.dumps(column.to_pylist(), default=_as_string))


def _as_string(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)
