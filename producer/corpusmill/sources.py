"""What a call takes as its input: files, or the lines themselves."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from corpusmill.corpus import Batch, Corpus
from corpusmill.corpus.readers.batch import MAX_RECORD_BYTES
from corpusmill_workers.errors import InputError

# A string or path names files. In a list, paths name files and strings are the lines themselves.
Source = str | os.PathLike[str] | Sequence[os.PathLike[str]] | Iterable[str]


class Files(list[str]):
    """Names of files, globs or URLs, where a plain list of strings would be taken for lines."""


class Lines:
    """Lines in memory, read as a corpus is."""

    def __init__(self, items: Sequence[object]) -> None:
        self.paths: list[str] = []
        self._texts = _checked_lines(items)

    def batches(self) -> Iterator[Batch]:
        yield Batch(self._texts)

    def texts(self) -> Iterator[str]:
        return iter(self._texts)


def open_source(
    source: Source, column: str | None, encoding: str, language: str | None
) -> AbstractContextManager[Corpus | Lines]:
    items: list[Any] = [source] if isinstance(source, str | os.PathLike) else list(source)
    all_paths = items and all(isinstance(item, os.PathLike) for item in items)
    if isinstance(source, str | Files) or all_paths:
        return Corpus(items, column=column, encoding=encoding, language=language)
    return nullcontext(Lines(items))


def _checked_lines(items: Sequence[object]) -> list[str]:
    lines = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, str):
            raise InputError(
                f"Line {number} is {type(item).__name__}; give only str, or only Path."
            )
        try:
            size = len(item.encode())
        except UnicodeEncodeError:
            raise InputError(f"Line {number} holds a lone surrogate, which is not text.") from None
        if size > MAX_RECORD_BYTES:
            raise InputError(f"Line {number} is over the limit of 1 MiB. Split it.")
        lines.append(item.removesuffix("\n").removesuffix("\r"))  # As an open file yields them.
    return lines
