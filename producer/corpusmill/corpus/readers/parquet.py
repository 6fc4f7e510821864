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
        table = table.drop_columns([name for name in table.column_names if _is_row_label(name)])
        if "." in (options.column or ""):
            table = table.flatten()
        if table.nbytes > MAX_RECORD_BYTES:
            _check_row_sizes(table, number)
        names = unique_names(table.column_names)
        name = names[choose_column(table.column_names, options.column, "schema")]
        columns = dict(zip(names, table.columns, strict=True))
        texts = _decoded(columns.pop(name), name).to_pylist()
        if not all(isinstance(text, str | None) for text in texts):
            raise InputError(
                f"column {name!r} does not hold strings; choose the text with --column, as "
                "OUTER.INNER if it is nested"
            )
        extras = {name: _json_values(column) for name, column in columns.items()}
        yield Batch([text or "" for text in texts], extras)
        number += len(texts)


def _is_row_label(name: str) -> bool:
    """pandas adds these to a frame that has been filtered or shuffled."""
    return name.startswith("__index_level_")


def _decoded(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Hive and Impala write text as bytes."""
    if not (pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type)):
        return column
    try:
        return column.cast(pa.large_string())
    except pa.ArrowInvalid:
        raise InputError(f"column {name!r} holds bytes that are not UTF-8 text") from None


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
