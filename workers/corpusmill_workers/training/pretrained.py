"""Loads and saves transformers' models, quietly and with our own errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers.utils import logging

from corpusmill_workers.errors import ModelError


def load_pretrained(kind: Any, folder: Path, **options: Any) -> Any:
    """`kind` is a class such as AutoModel or AutoTokenizer."""
    try:
        with quietly():
            return kind.from_pretrained(folder, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ModelError(f"transformers cannot load {folder}: {reason}") from error


def save_pretrained(folder: Path, *parts: Any) -> None:
    with quietly():
        for part in parts:
            part.save_pretrained(folder)


@contextmanager
def quietly() -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
