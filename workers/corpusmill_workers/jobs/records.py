"""A stored record: a small header and a body, each a checksummed zstd frame of JSON.

The header comes first so that it can be read alone. It names the record's own key, so a file
copied over another is noticed.
"""

import sys
from typing import Any, NamedTuple

import orjson

from corpusmill_workers.errors import DamagedRecordError
from corpusmill_workers.jobs.store import Store

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Json = dict[str, Any]
USUAL_HEADER_BYTES = 1 << 16
OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.checksum_flag: 1,
    zstd.CompressionParameter.compression_level: 1,
}


class Record(NamedTuple):
    header: Json
    body: Any = None


def write(store: Store, key: str, record: Record) -> None:
    parts = (record.header | {"key": key}, record.body)
    frames = (zstd.compress(orjson.dumps(part) + b"\n", options=OPTIONS) for part in parts)
    store.create(key, b"".join(frames))


def read(store: Store, key: str) -> Record | None:
    if (data := store.read(key)) is None:
        return None
    header, rest = _frame(data, key)
    if header.pop("key", None) != key:
        raise _damaged(key)
    return Record(header, _frame(rest, key)[0])


def read_header(store: Store, key: str) -> Json | None:
    if (data := store.read(key, USUAL_HEADER_BYTES)) is None:
        return None
    try:
        header = _frame(data, key)[0]
        if header.pop("key", None) == key:
            return header
    except DamagedRecordError:
        pass  # Or only longer than usual; the whole file will tell.
    record = read(store, key)
    return record and record.header


def _frame(data: bytes, key: str) -> tuple[Any, bytes]:
    reader = zstd.ZstdDecompressor()
    try:
        value = orjson.loads(reader.decompress(data))
    except (zstd.ZstdError, ValueError) as error:
        raise _damaged(key) from error
    if not reader.eof:
        raise _damaged(key)
    return value, reader.unused_data


def _damaged(key: str) -> DamagedRecordError:
    return DamagedRecordError(f"{key} in the store is torn or altered.")
