"""Pins a model to exact content when a job is made, and fetches that content where it runs."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import xxhash

from corpusmill_workers.engine.checkpoint import WEIGHT_PATTERNS, Checkpoint, weight_files
from corpusmill_workers.errors import DamagedRecordError, ModelError
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.jobs.store import SAFE_KEY, Store

# Settings, vocabularies and a corrector's critic. No code is ever copied or downloaded.
SMALL_FILES = ("*.json", "*.txt", "*.model", "*.spm", "critic.safetensors")


def locate(model: str | os.PathLike[str]) -> Checkpoint:
    """`model` is a folder, or a Hub name with an optional @revision.

    The checkpoint has its settings and tokenizer, but not always its weights.
    """
    if (folder := Path(model).expanduser()).is_dir():
        return Checkpoint(folder)
    name, _, revision = os.fspath(model).partition("@")
    if not isinstance(model, str) or not SAFE_KEY.fullmatch(name):
        raise ModelError(f"There is no model folder {model}.")
    return Checkpoint(_download(name, revision or None, *SMALL_FILES))


def pin(model: str | os.PathLike[str], store: Store) -> tuple[ModelRef, Checkpoint]:
    checkpoint = locate(model)
    folder = checkpoint.folder
    if not Path(model).expanduser().is_dir():
        return ModelRef(name=os.fspath(model).partition("@")[0], revision=folder.name), checkpoint
    small = (path for pattern in SMALL_FILES for path in folder.glob(pattern))
    files = [path for path in (*small, *weight_files(folder)) if SAFE_KEY.fullmatch(path.name)]
    return put_files(store, folder, files), checkpoint


def put_files(store: Store, folder: Path, files: list[Path]) -> ModelRef:
    """Copy `files`, which lie under `folder`, into the store under the hash of their content."""
    digests = {path.relative_to(folder).as_posix(): _digest(path) for path in files}
    listing = json.dumps(digests, indent=1, sort_keys=True).encode()
    revision = xxhash.xxh3_128_hexdigest(listing)
    store.id  # noqa: B018 - a new store is made private before anything goes into it.
    if not store.exists(f"models/{revision}/listing.json"):
        for name in digests:
            store.create(f"models/{revision}/files/{name}", folder / name)
        store.create(f"models/{revision}/listing.json", listing)
    return ModelRef(name=None, revision=revision)


@dataclass
class NewModel:
    folder: Path
    revision: str = ""  # Known once the folder is in the store.


@contextmanager
def new_model(store: Store) -> Iterator[NewModel]:
    """An empty folder, whose files go into the store if the block succeeds."""
    with tempfile.TemporaryDirectory(prefix="corpusmill-") as scratch:
        model = NewModel(Path(scratch))
        yield model
        model.revision = put_files(store, model.folder, sorted(model.folder.iterdir())).revision


def fetch(model: ModelRef, store: Store) -> Path:
    """A local folder with the whole model."""
    return _from_hub(model.name, model.revision) if model.name else _from_store(model, store)


def _from_store(model: ModelRef, store: Store) -> Path:
    root = f"models/{model.revision}"
    listing = store.read(f"{root}/listing.json") or b""
    if xxhash.xxh3_128_hexdigest(listing) == model.revision:
        digests = json.loads(listing)
        folder = Path(store.path(f"{root}/files"))
        if not store.is_local:
            folder = _cached_copy(store, model, list(digests))
        paths = {folder / name: digest for name, digest in digests.items()}
        if all(path.is_file() and _digest(path) == digest for path, digest in paths.items()):
            return folder
        if not store.is_local:
            shutil.rmtree(folder, ignore_errors=True)
    raise DamagedRecordError(
        f"{root} in the store is missing or altered. "
        "Remove that folder, and run the job's command again."
    )


def _cached_copy(store: Store, model: ModelRef, names: list[str]) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "corpusmill"
    cache.mkdir(0o700, parents=True, exist_ok=True)
    folder = cache / model.revision
    for name in names:
        key = f"models/{model.revision}/files/{name}"
        if SAFE_KEY.fullmatch(key) and not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                store.download(key, Path(scratch, "file"))
                Path(scratch, "file").replace(folder / name)
    return folder


def _from_hub(name: str, revision: str) -> Path:
    folder = _download(name, revision, *SMALL_FILES)
    for pattern in WEIGHT_PATTERNS:
        # A whole file that is there needs no request. Shards may be only partly there.
        if (folder / pattern).exists() or any(_download(name, revision, pattern).glob(pattern)):
            break
    return folder


def _download(name: str, revision: str | None, *patterns: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            folder = snapshot_download(
                name, revision=revision, allow_patterns=list(patterns), ignore_patterns="*/*"
            )
    except Exception as error:  # The client raises those of its HTTP library too.
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot get the model {name}: it is not a folder here, and the Hugging Face Hub "
            f"did not supply it ({reason}). Check the name and the network, set HF_TOKEN if it "
            "is private, or give a folder with --model."
        ) from error
    return Path(folder)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
