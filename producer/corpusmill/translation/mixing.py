"""The final training set: synthetic and real pairs, shuffled on disk."""

import random
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice

import orjson

from corpusmill_workers.jobs.records import Json

BUCKET_ROWS = 200_000
MOST_BUCKETS = 200  # Open at once; many systems allow a process only 256 files.
BATCH_ROWS = 10_000


def repeated(rows: Iterable[Json], count: int, wanted: int, rng: random.Random) -> Iterator[Json]:
    """Exactly `wanted` of the `count` rows, each as often as any other, give or take one."""
    copies, extra = divmod(wanted, count) if count else (0, 0)
    for left, row in zip(range(count, 0, -1), rows, strict=False):
        chosen = rng.random() * left < extra
        extra -= chosen
        yield from [row] * (copies + chosen)


class Shuffler(ExitStack):
    """Rows go to random files, and each file is shuffled in memory."""

    def __init__(self, expected_rows: int, rng: random.Random) -> None:
        super().__init__()
        self.count, self._rng = 0, rng
        buckets = min(MOST_BUCKETS, 1 + expected_rows // BUCKET_ROWS)
        self._buckets = [self.enter_context(tempfile.TemporaryFile()) for _ in range(buckets)]  # noqa: SIM115

    def add(self, rows: Iterable[Json]) -> None:
        for row in rows:
            self._rng.choice(self._buckets).write(orjson.dumps(row) + b"\n")
            self.count += 1

    def batches(self) -> Iterator[list[Json]]:
        for bucket in self._buckets:
            bucket.seek(0)
            lines = bucket.readlines()
            self._rng.shuffle(lines)
            rows = map(orjson.loads, lines)
            while batch := list(islice(rows, BATCH_ROWS)):
                yield batch
