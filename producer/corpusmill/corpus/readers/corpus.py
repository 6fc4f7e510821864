"""Several input files, read as one sequence of records."""

import codecs
import os
import pkgutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Self

from corpusmill_workers.errors import InputError

from ..filesystems import failures_as
from ..names import FORMATS
from .batch import Batch, ReadOptions
from .sources import InputFile, resolve

# Named rather than imported, so that a format's libraries load only when it is read.
_READERS = {
    ".txt": "text:read",
    ".tsv": "table:read_tsv",
    ".tab": "table:read_tsv",
    ".csv": "table:read_csv",
    ".jsonl": "jsonl:read",
    ".ndjson": "jsonl:read",
    ".json": "jsonl:read",
    ".parquet": "parquet:read",
    ".tmx": "tmx:read",
}


def known_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)  # also refuses codecs that are not for text, such as base64
    except LookupError:
        raise InputError(
            f"unknown --encoding {encoding!r}; try utf-8, utf-16, cp1252 or gb18030"
        ) from None
    return codecs.lookup(encoding).name


class Corpus:
    """The records of `sources`: paths, globs, fsspec URLs, or "-" for standard input.

    Entering it finds the files and copies any pipes; leaving it removes the copies.
    """

    def __init__(
        self,
        sources: Sequence[str | os.PathLike[str]],
        *,
        column: str | None = None,
        encoding: str = "utf-8",
        language: str | None = None,
    ) -> None:
        self._sources = [os.fspath(source) for source in sources]
        self._options = ReadOptions(column, known_encoding(encoding), language)
        self._files: list[InputFile] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as spools:

            def spool_path() -> Path:
                folder = spools.enter_context(tempfile.TemporaryDirectory(prefix="corpusmill-"))
                return Path(folder, "input")

            files = []
            for source in self._sources:
                with failures_as(InputError, source):
                    files += resolve(source, spool_path)
            for file in files:
                if file.name.format not in _READERS:
                    with failures_as(InputError, file.path):
                        raise InputError(
                            f"{file.name.format} is not read; unpack it or save it as one of "
                            + ", ".join(FORMATS)
                        )
            self._files, self._spools = files, spools.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._files = None
        self._spools.close()

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self._open_files()]

    def batches(self) -> Iterator[Batch]:
        """Every record in order, blank ones included, from the start on each call."""
        for file in self._open_files():
            read = pkgutil.resolve_name(f"{__package__}.{_READERS[file.name.format]}")
            name = "standard input" if file.path == "-" else file.path
            with failures_as(InputError, name), file.open() as stream:
                yield from read(stream, self._options)

    def texts(self) -> Iterator[str]:
        return chain.from_iterable(batch.texts for batch in self.batches())

    def _open_files(self) -> list[InputFile]:
        if self._files is None:
            raise RuntimeError("use Corpus in a with statement")
        return self._files
