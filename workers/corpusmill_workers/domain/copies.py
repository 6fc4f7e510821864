"""Finds copies and near-copies among many sentences, by MinHash of their pairs of words."""

import sqlite3
from itertools import pairwise

import numpy as np
import xxhash

from corpusmill_workers.domain.words import split_words
from corpusmill_workers.engine.randomness import derive_key, draw

HASHES, BAND = 48, 3
ALIKE = 0.5  # The share of word pairs in common, as the hashes estimate it.
KEYS = np.array([derive_key("copies", number) for number in range(HASHES)])
INSERT = "INSERT OR IGNORE INTO bands VALUES (?, ?)"


def signature(text: str) -> bytes:
    """Case, punctuation and the values of numbers do not change it."""
    words = ["0" if w[0].isdigit() else w.lower() for w in split_words(text) if w[0].isalnum()]
    pairs = [xxhash.xxh32_intdigest(f"{a} {b}".encode()) for a, b in pairwise(["", *words, ""])]
    return draw(np.array(pairs)[:, None], KEYS).min(0).astype("<u2").tobytes()


class Seen:
    """On disk, so that memory does not grow with the sentences."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -262144;"  # In KiB.
            "CREATE TABLE signatures (number INTEGER PRIMARY KEY, hashes BLOB);"
            "CREATE TABLE bands (band INTEGER PRIMARY KEY, number INTEGER);"
        )

    def __contains__(self, hashes: bytes) -> bool:
        bands, own = _bands(hashes), np.frombuffer(hashes, "<u2")
        query = "SELECT DISTINCT hashes FROM bands JOIN signatures USING (number) WHERE band IN "
        found = self._database.execute(f"{query} ({','.join('?' * len(bands))})", bands)
        return any((np.frombuffer(row[0], "<u2") == own).mean() >= ALIKE for row in found)

    def add(self, hashes: bytes) -> None:
        added = self._database.execute("INSERT INTO signatures VALUES (NULL, ?)", (hashes,))
        self._database.executemany(INSERT, [(band, added.lastrowid) for band in _bands(hashes)])

    def admit(self, hashes: bytes) -> bool:
        """Add it, unless one like it is there."""
        if is_new := hashes not in self:
            self.add(hashes)
        return is_new

    def __del__(self) -> None:
        self._database.close()


def _bands(hashes: bytes) -> list[int]:
    """The whole is one too, so that an exact copy is found even if others hold its bands."""
    parts = [hashes[first : first + 2 * BAND] for first in range(0, len(hashes), 2 * BAND)]
    return [xxhash.xxh3_64_intdigest(part, n) >> 1 for n, part in enumerate([*parts, hashes])]
