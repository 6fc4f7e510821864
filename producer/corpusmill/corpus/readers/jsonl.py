"""One JSON object on each line."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import orjson

from corpusmill_workers.errors import InputError

from .batch import BATCH_ROWS, Batch, ReadOptions
from .columns import DEFAULT_COLUMN, choose_column
from .text import line_blocks


def read(file: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    key, number = options.column or DEFAULT_COLUMN, 0
    nested = "." in key
    for lines in line_blocks(file, options.encoding):
        for start in range(0, len(lines), BATCH_ROWS):
            texts, others = [], []
            for line in lines[start : start + BATCH_ROWS]:
                number += 1
                record: dict[Any, Any] = {}
                text = None
                if line.strip():
                    record = _flatten(_parse(line, number)) if nested else _parse(line, number)
                    if key not in record:
                        # A number is settled by the first record, as keys may change order.
                        names = list(record)
                        key = names[choose_column(names, key, f"line {number}")]
                    text = record.pop(key)
                if not isinstance(text, str | None):
                    raise InputError(
                        f"line {number}: {key!r} is not a string; choose the text with --column, "
                        "as OUTER.INNER if it is nested"
                    )
                texts.append(text or "")
                others.append(record)
            yield Batch.from_rows(texts, others)


def _parse(line: str, number: int) -> dict[Any, Any]:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        problem = f"invalid JSON at character {error.colno}"
    else:
        if isinstance(record, dict):
            return record
        problem = "not a JSON object"
    raise InputError(
        f"line {number}: {problem}; write one whole object on each line, as `jq -c` does"
    )


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for outer, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{outer}.{inner}": item for inner, item in value.items()})
        else:
            flat[outer] = value
    return flat
