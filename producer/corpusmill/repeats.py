"""Finds repeated lines on disk, so that memory does not grow with the corpus."""

from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

Array = np.ndarray[Any, Any]

UNIQUE, FIRST, REPEAT = range(3)
PARTITIONS = 256
BUFFER_LINES = 1 << 17
WINDOW_LINES = 1 << 18


class RepeatFinder:
    """Give it every line with `add`, call `finish`, then ask `marks` in ascending order.

    Hashes spill into partitions small enough to sort. The marks that come out of those spill
    into windows of line numbers.
    """

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._lines = scratch, 0
        self._buffer = bytearray()
        self._window: tuple[int, Array] = (-1, np.empty(0, np.uint8))

    def add(self, texts: list[str]) -> None:
        self._buffer += b"".join([xxh3_128_digest(text.strip().encode()) for text in texts])
        if len(self._buffer) >= 16 * BUFFER_LINES:
            self._flush()

    def finish(self) -> None:
        self._flush()
        for path in self._scratch.glob("hashes-*"):
            self._mark(np.fromfile(path, np.uint64).reshape(-1, 3))
            path.unlink()

    def marks(self, first: int, count: int) -> Array:
        """UNIQUE, FIRST or REPEAT for `count` lines, counted from 0."""
        windows = range(first // WINDOW_LINES, (first + count - 1) // WINDOW_LINES + 1)
        return np.concatenate(
            [
                self._load(each)[max(0, first - start) : first + count - start]
                for each in windows
                for start in [each * WINDOW_LINES]
            ]
        )

    def _flush(self) -> None:
        hashes = np.frombuffer(bytes(self._buffer), np.uint64).reshape(-1, 2)
        numbers = np.arange(self._lines, self._lines + len(hashes), dtype=np.uint64)
        self._lines += len(hashes)
        self._buffer.clear()
        # Thinning here keeps one very common line from swelling its partition.
        firsts = self._mark(np.column_stack([hashes, numbers]))
        self._spill("hashes", firsts, firsts[:, 0] % PARTITIONS)

    def _mark(self, rows: Array) -> Array:
        """Of (hash, hash, line) rows, where equal hashes ascend by line. Returns each first."""
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        repeat = np.zeros(len(rows), bool)
        repeat[1:] = (rows[1:, :2] == rows[:-1, :2]).all(1)
        mark = np.where(repeat, REPEAT, np.roll(repeat, -1) * FIRST).astype(np.uint64)
        marked = np.column_stack([rows[:, 2], mark])[mark != UNIQUE]
        self._spill("marks", marked, marked[:, 0] // WINDOW_LINES)
        return rows[~repeat]

    def _spill(self, kind: str, rows: Array, buckets: Array) -> None:
        order = np.argsort(buckets, kind="stable")
        names, starts = np.unique(buckets[order], return_index=True)
        for name, part in zip(names, np.split(rows[order], starts)[1:], strict=True):
            with (self._scratch / f"{kind}-{name}").open("ab") as file:
                file.write(part.tobytes())

    def _load(self, window: int) -> Array:
        if self._window[0] != window:
            marks, path = np.zeros(WINDOW_LINES, np.uint8), self._scratch / f"marks-{window}"
            if path.exists():
                lines, found = np.fromfile(path, np.int64).reshape(-1, 2).T
                np.maximum.at(marks, lines % WINDOW_LINES, found.astype(np.uint8))
            self._window = window, marks
        return self._window[1]
