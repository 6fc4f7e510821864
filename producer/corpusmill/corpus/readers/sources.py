"""Paths, globs, URLs and pipes, resolved to files that can be read more than once."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from glob import has_magic
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import urlsplit

from corpusmill_workers.errors import InputError

from ..compression import CODECS
from ..filesystems import Location, locate
from ..names import STANDARD_STREAM, FileName

_WEB = ("http://", "https://")


class InputFile(NamedTuple):
    path: str
    location: Location

    @property
    def name(self) -> FileName:
        if self.path.startswith(_WEB):
            return FileName.parse(urlsplit(self.path).path)
        return FileName.parse(self.path.partition("::")[0])  # as in zip://a.tsv::corpora.zip

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with (
            self.location.filesystem.open(self.location.path, "rb") as raw,
            CODECS[self.name.compression](raw, "rb") as stream,
        ):
            yield stream


def resolve(source: str, spool_path: Callable[[], Path]) -> list[InputFile]:
    if source in (STANDARD_STREAM, "/dev/stdin"):
        return [_spool(source, None, spool_path())]
    if source.startswith(_WEB):
        return [_download(source, spool_path())]
    filesystem, path = location = locate(source)
    # A name that exists is never a pattern: `news [2024].txt` is an ordinary file.
    if has_magic(path) and not filesystem.exists(path):
        matches = sorted(filter(filesystem.isfile, filesystem.glob(path)))
        if not matches:
            raise InputError("no file matches")
        spell = str if location.is_local else filesystem.unstrip_protocol
        return [InputFile(spell(match), Location(filesystem, match)) for match in matches]
    if location.is_local and Path(path).exists() and not Path(path).is_dir():
        if not Path(path).is_file():
            return [_spool(source, Path(path), spool_path())]
    elif filesystem.info(path)["type"] == "directory":
        raise InputError("this is a folder; name its files, or a pattern such as 'FOLDER/*.txt'")
    return [InputFile(source, location)]


def _spool(source: str, pipe: Path | None, copy: Path) -> InputFile:
    if pipe is None and sys.stdin.closed:
        raise InputError("standard input has been read already; it can be only one of the files")
    with pipe.open("rb") if pipe else sys.stdin.buffer as stream, copy.open("wb") as to:
        shutil.copyfileobj(stream, to)
    return InputFile(source, locate(str(copy)))


def _download(url: str, copy: Path) -> InputFile:
    """Fetched whole, because a web server need not support seeking."""
    import fsspec
    from aiohttp import ClientTimeout

    # The default gives the whole download five minutes; only silence should end it.
    timeout = ClientTimeout(sock_connect=30, sock_read=120)
    fsspec.filesystem("http", client_kwargs={"timeout": timeout}).get_file(url, str(copy))
    return InputFile(url, locate(str(copy)))
