"""The folder or fsspec URL that holds every job. Files appear whole, once, and never change."""

import errno
import io
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from corpusmill_workers.errors import StoreError

FORMAT = 1
DEFAULT_STORE = "~/.corpusmill/store"
SAFE_KEY = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://).*@", "", url.partition("?")[0])


class Store:
    def __init__(self, url: str | os.PathLike[str] | None = None) -> None:
        self.url = os.fspath(url or os.environ.get("CORPUSMILL_STORE") or DEFAULT_STORE)
        self.location = without_credentials(self.url)
        try:
            # Other machines write here too, so listings must never be cached.
            self.fs, self.root = fsspec.url_to_fs(self.url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise StoreError(
                f"Cannot open the store {self.location}: {error}. "
                "For S3, install corpusmill's s3 extra."
            ) from error
        self.is_local = isinstance(self.fs, LocalFileSystem)
        if self.is_local:
            self.url = self.location = self.root

    @cached_property
    def id(self) -> str:
        """Tells whether two machines see the same store, wherever each has mounted it."""
        if not self.exists("store.json"):
            if self.is_local:
                with self._explained("create"):
                    Path(self.root).mkdir(0o700, parents=True, exist_ok=True)
            marker = {"format": FORMAT, "id": secrets.token_hex(8)}
            self.create("store.json", json.dumps(marker).encode())
        with self._explained("read"):
            marker = json.loads(self.read("store.json") or b"")
        require_known_format(marker["format"], f"The store {self.location}")
        return str(marker["id"])

    def path(self, key: str) -> str:
        if not SAFE_KEY.fullmatch(key):
            raise StoreError("Refusing a name that would reach outside the store.")
        return f"{self.root.rstrip('/')}/{key}"

    def exists(self, key: str) -> bool:
        # fsspec's own `exists` takes any failure, even a timeout, for absence.
        with self._explained("read"), suppress(FileNotFoundError):
            return bool(self.fs.info(self.path(key)))
        return False

    def read(self, key: str, limit: int | None = None) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return self.fs.cat_file(self.path(key), end=limit)
        return None

    def download(self, key: str, target: Path) -> None:
        with self._explained("read"):
            self.fs.get_file(self.path(key), str(target))

    def names(self, folder: str) -> list[str]:
        with self._explained("read"), suppress(FileNotFoundError):
            names = (path.rpartition("/")[2] for path in self.fs.ls(self.path(folder), False))
            return sorted(name for name in names if SAFE_KEY.fullmatch(name))
        return []

    def create(self, key: str, content: bytes | Path) -> None:
        """Does nothing if the file exists: the first writer wins."""
        path = self.path(key)
        with self._explained("write to"):
            try:
                if self.is_local:
                    _create_local(Path(path), content)
                elif isinstance(content, bytes):
                    self.fs.pipe_file(path, content, mode="create")
                else:
                    self.fs.put_file(str(content), path, mode="create")
            except OSError:  # Servers refuse a second write with different errors.
                if not self.exists(key):
                    raise

    def remove(self, key: str) -> None:
        """A file, or a folder and all in it."""
        with self._explained("write to"), suppress(FileNotFoundError):
            if self.is_local and not Path(self.path(key)).is_dir():
                Path(self.path(key)).unlink()
            elif self.is_local:
                shutil.rmtree(self.path(key))
            else:
                self.fs.rm(self.path(key), recursive=True)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except Exception as error:  # Each fsspec backend has exceptions of its own.
            full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            cure = "Free some space" if full else "Check --store, its permissions and credentials"
            raise StoreError(
                f"Cannot {action} the store {self.location}: {error}. {cure}, then try again."
            ) from error


def require_known_format(version: int, what: str) -> None:
    if version > FORMAT:
        raise StoreError(
            f"{what} has format {version}, and this corpusmill reads up to {FORMAT}. Upgrade it."
        )


def _create_local(path: Path, content: bytes | Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}")
    try:
        source = io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")
        with source, draft.open("xb") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
        try:
            path.hardlink_to(draft)  # Unlike a rename, this fails if the file exists.
        except OSError:
            if not path.exists():  # Bucket mounts and FAT have no hard links.
                draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)
