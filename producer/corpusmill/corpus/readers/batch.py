"""What every reader takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from corpusmill_workers.errors import InputError

MAX_RECORD_BYTES = 1 << 20
# Even at three UTF-8 bytes for each byte read, no record within one block can pass the limit.
BLOCK_BYTES = MAX_RECORD_BYTES // 4
BATCH_ROWS = 1024


@dataclass(frozen=True)
class ReadOptions:
    column: str | None
    encoding: str
    language: str | None


@dataclass
class Batch:
    """Consecutive records of one file: their text, and their other columns by name."""

    texts: list[str]
    extras: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, texts: list[str], others: Sequence[dict[str, Any]]) -> Self:
        names = dict.fromkeys(name for row in others for name in row)
        return cls(texts, {name: [row.get(name) for row in others] for name in names})


def too_long(place: str, cure: str = "split it or remove it") -> InputError:
    return InputError(f"{place}: the record is over the limit of 1 MiB; {cure}")
