"""Deduplication alone, for `host`: the last tenth of the keys repeat the first."""

from pathlib import Path

from corpusmill.repeats import REPEAT, RepeatFinder

BATCH = 8192


def main(keys, folder):
    finder, distinct = RepeatFinder(Path(folder)), keys - keys // 10
    batches = [range(first, min(keys, first + BATCH)) for first in range(0, keys, BATCH)]
    for batch in batches:
        finder.add([str(number % distinct) for number in batch])
    finder.finish()
    for batch in batches:
        found = (finder.marks(batch.start, len(batch)) == REPEAT).sum()
        if found != len(range(max(batch.start, distinct), batch.stop)):
            raise SystemExit(f"Wrong repeats in {batch}.")
