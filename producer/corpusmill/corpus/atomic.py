"""Files that appear whole or not at all, and never in place of an input."""

import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

from corpusmill_workers.errors import OutputError

from .compression import CODECS
from .filesystems import Location, failures_as, identity, locate
from .names import STANDARD_STREAM, FileName


@contextmanager
def open_atomic(path: str, inputs: Sequence[str] = ()) -> Iterator[BinaryIO]:
    """A binary file, compressed by extension, that takes its name only if the block succeeds."""
    check_destinations([path], inputs)
    with Transaction() as transaction, transaction.open(path) as file:
        yield file


def check_destinations(paths: Iterable[str], inputs: Sequence[str]) -> None:
    protected = {identity("/dev/stdin" if path == STANDARD_STREAM else path) for path in inputs}
    for path in paths:
        if path == STANDARD_STREAM:
            continue
        with failures_as(OutputError, path):
            if identity(path) in protected:
                raise OutputError("this is one of the inputs; give -o another name")
            location = _destination(path)
            if location.is_local:
                _check_writable(Path(location.path))
            elif location.filesystem.isdir(location.path):
                raise OutputError("this is a folder; give -o a file name")


def _check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise OutputError("this is a folder, pipe or device; give -o a file name, or -")
    check_folder(path.parent)


def check_folder(folder: Path) -> None:
    """It can be written to, or can be made."""
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise OutputError(f"{nearest} is not a folder that you can write to")


def _destination(path: str) -> Location:
    location = locate(path)
    # A symbolic link stays a link, and the file that it points to is replaced.
    return (
        location._replace(path=os.path.realpath(location.path)) if location.is_local else location
    )


def _hidden_sibling(path: str) -> str:
    folder, slash, _ = path.rpartition("/")
    return f"{folder}{slash}.corpusmill-{secrets.token_hex(8)}.tmp"


def _discard(filesystem: Any, path: str) -> None:
    with suppress(Exception):  # cleaning up must not hide the failure that led to it
        filesystem.rm_file(path)


class _NamedFile(io.RawIOBase):
    """Tells a failed write, such as to a full disk, from the caller's own exceptions."""

    def __init__(self, file: BinaryIO, path: str) -> None:
        self._file, self._path = file, path

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with failures_as(OutputError, self._path):
            return self._file.write(data)


class Transaction:
    """Writes files under hidden names, and puts them in place together on a clean exit."""

    def __init__(self) -> None:
        # Each destination has the hidden file that replaces it, or None if it is only removed.
        self._changes: dict[Location, str | None] = {}
        self._last_path = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with ExitStack() as cleanup:
            for location, staged in self._changes.items():
                if staged:
                    cleanup.callback(_discard, location.filesystem, staged)
            if failure is None:
                with failures_as(OutputError, self._last_path):
                    self._commit()

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        if path == STANDARD_STREAM:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        self._last_path = path
        with failures_as(OutputError, path):
            location = _destination(path)
            staged = self._changes[location] = _hidden_sibling(location.path)
            with suppress(PermissionError):  # an object store may allow objects but not buckets
                location.filesystem.makedirs(staged.rpartition("/")[0] or "/", exist_ok=True)
            file = location.filesystem.open(staged, "wb")
            if location.is_local and Path(location.path).exists():
                shutil.copymode(location.path, staged)
        try:
            with CODECS[FileName.parse(path).compression](_NamedFile(file, path), "wb") as stream:
                stream.write(b"")  # without a write, zstd leaves a file that cannot be unpacked
                yield stream
            with failures_as(OutputError, path):
                if location.is_local:
                    file.flush()
                    os.fsync(file.fileno())
                file.close()
        finally:
            with suppress(Exception):
                file.close()

    def remove(self, path: str) -> None:
        self._changes.setdefault(locate(path), None)

    def _commit(self) -> None:
        # One rename is atomic. For several, the earlier files step aside first, so that old and
        # new never stand side by side and the old can come back.
        set_aside = []
        with ExitStack() as undo:
            for filesystem, path in self._changes:
                if len(self._changes) > 1 and filesystem.exists(path):
                    backup = _hidden_sibling(path)
                    set_aside.append((filesystem, backup))
                    undo.callback(_restore, filesystem, backup, path)
                    filesystem.mv(path, backup)
            for (filesystem, path), staged in self._changes.items():
                if staged:
                    if not filesystem.exists(path):
                        undo.callback(_discard, filesystem, path)
                    filesystem.mv(staged, path)
            undo.pop_all()
        for filesystem, backup in set_aside:
            _discard(filesystem, backup)


def _restore(filesystem: Any, backup: str, path: str) -> None:
    if filesystem.exists(backup):
        filesystem.mv(backup, path)
