"""Pairs written to one output, in one piece or in shards."""

import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..atomic import Transaction, check_destinations
from .destination import Destination
from .formats import SIDES, PairSchema, Rows

# Named rather than imported, so that a format's libraries load only when it is written.
_FORMATS = {
    ".txt": "formats:aligned_text",
    ".tsv": "formats:tsv",
    ".csv": "formats:spreadsheet_csv",
    ".jsonl": "formats:jsonl",
    ".parquet": "parquet:parquet",
    ".tmx": "tmx:tmx",
}


class PairWriter:
    """What `open_pairs` gives. `paths` lists its files, which exist once the block has ended."""

    def __init__(
        self, destination: Destination, schema: PairSchema, files: Transaction, shard: ExitStack
    ) -> None:
        self.paths: list[str] = []
        self._destination, self._schema, self._files = destination, schema, files
        self._format = pkgutil.resolve_name(f"{__package__}.{_FORMATS[destination.format]}")
        self._shard, self._shard_count = shard, 0
        self._start_shard()

    def write(self, rows: Rows) -> None:
        limit, start = self._destination.shard_rows, 0
        while start < len(rows):
            if self._rows_in_shard == limit:
                self._start_shard()
            part = rows[start : start + limit - self._rows_in_shard] if limit else rows
            self._write_rows(part)
            self._rows_in_shard += len(part)
            start += len(part)

    def _start_shard(self) -> None:
        self._shard.close()
        paths = self._destination.paths(self._shard_count)
        files = [self._shard.enter_context(self._files.open(path)) for path in paths]
        self._write_rows = self._shard.enter_context(self._format(self._schema, *files))
        self._rows_in_shard: int = 0
        self._shard_count += 1
        self.paths += paths


def check_output(
    path: str,
    *,
    source_language: str,
    target_language: str,
    inputs: Sequence[str] = (),
    shard_rows: int | None = None,
) -> None:
    """Raise the OutputError that `open_pairs` would, without writing anything."""
    _checked(Destination(path, (source_language, target_language), shard_rows), inputs)


def _checked(destination: Destination, inputs: Sequence[str]) -> list[str]:
    """Every path that writing to `destination` could replace or remove."""
    paths = [*destination.paths(0), *destination.earlier_shards()]
    check_destinations(paths, inputs)
    return paths


@contextmanager
def open_pairs(
    path: str,
    *,
    source_language: str,
    target_language: str,
    columns: dict[str, type],
    inputs: Sequence[str] = (),
    shard_rows: int | None = None,
) -> Iterator[PairWriter]:
    """Write rows in the format that `path` names; they appear only if the block succeeds.

    `columns` gives each key's type, or `object` for any JSON value. "source" and "target" come
    first unless it places them.
    """
    languages = (source_language, target_language)
    sides: dict[str, type] = {side: str for side in SIDES if side not in columns}
    destination = Destination(path, languages, shard_rows)
    replaceable = _checked(destination, inputs)
    with Transaction() as files, ExitStack() as shard:
        writer = PairWriter(destination, PairSchema(languages, sides | columns), files, shard)
        yield writer
        for stale in set(replaceable) - set(writer.paths):
            files.remove(stale)
