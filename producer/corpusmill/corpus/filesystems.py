"""Local paths and URLs behind one interface, and their failures in our words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from corpusmill_workers.errors import UsageError

_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|\?\S*=[^\s:]*")


class Location(NamedTuple):
    filesystem: Any
    path: str

    @property
    def is_local(self) -> bool:
        return "file" in self.filesystem.protocol


def locate(path: str) -> Location:
    from fsspec.core import url_to_fs  # slow to import

    filesystem, inner = url_to_fs(path)
    filesystem.invalidate_cache()  # fsspec keeps a bucket's listings for the life of the process
    return Location(filesystem, inner)


def identity(path: str) -> object:
    """Equal for two names of one file, links included."""
    location = locate(path)
    if location.is_local and location.filesystem.exists(location.path):
        status = os.stat(location.path)  # noqa: PTH116
        return status.st_dev, status.st_ino
    return location.filesystem.unstrip_protocol(location.path)


@contextmanager
def failures_as(kind: type[UsageError], path: str) -> Iterator[None]:
    """Name `path` in whatever goes wrong, leaving out passwords and signed queries."""
    try:
        yield
    except UsageError as error:
        separator = ", " if str(error).startswith(("line ", "row ")) else ": "
        kind = type(error) if isinstance(error, kind) else kind
        raise kind(_URL_SECRETS.sub("", f"{path}{separator}{error}")) from None
    # Remote filesystems and decompressors share no exception narrower than this.
    except Exception as error:
        reason = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        if isinstance(error, FileNotFoundError):  # remote ones hold nothing but the path
            reason = "No such file or directory"
        raise kind(_URL_SECRETS.sub("", f"{path}: {reason}")) from error
