"""What a long call tells its caller as it goes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple


class Progress(NamedTuple):
    activity: str  # "read", "split", a stage's name, or "export".
    done: int
    total: int | None
    unit: str = "lines"
    measures: Mapping[str, float] = {}


OnProgress = Callable[[Progress], None]


def ignore(_: Progress) -> None:
    pass
