"""Pairs that are no translations, made from pairs that are."""

import random
import re
from collections.abc import Sequence

from corpusmill_workers.domain.words import UNSPACED
from corpusmill_workers.translate.parallel import Pair

KINDS = ("misaligned", "truncated", "swapped", "replaced")
# A piece keeps the space or sign that follows it, so that a spoiled sentence looks whole.
PIECE = re.compile(rf"([{UNSPACED}]|[^\W{UNSPACED}]+(?:['’-][^\W{UNSPACED}]+)*)")
SPOILED_SHARE = 0.2  # Of the words.
NEIGHBOURS = 3  # Sentences this near share their subject, which makes them hard to tell apart.


def spoil(pairs: Sequence[Pair], place: int, kind: str, rng: random.Random) -> Pair | None:
    """One side of the pair at `place` is changed. None where that would change nothing."""
    side = rng.randrange(2)
    text = pairs[place][side]
    near = (place + rng.choice((-1, 1)) * rng.randint(1, NEIGHBOURS)) % len(pairs)
    other = pairs[rng.choice((near, rng.randrange(len(pairs))))][side]
    pieces = PIECE.split(text)
    words = range(1, len(pieces), 2)
    if kind == "misaligned":
        pieces = [other]
    elif len(words) < 4:
        return None
    elif kind == "truncated":
        pieces[words[round(len(words) * rng.uniform(0.3, 0.7))] - 1 : -1] = []
    else:
        chosen = rng.sample(words[1:], max(2, round(SPOILED_SHARE * len(words))))
        foreign = PIECE.findall(other)[1:] or [""]
        moved = [pieces[each] for each in (*chosen[1:], chosen[0])]
        for at, word in zip(chosen, moved, strict=True):
            pieces[at] = word if kind == "swapped" else _like(pieces[at], foreign, rng)
    changed = "".join(pieces)
    if changed == text:
        return None
    return (pairs[place][0], changed) if side else (changed, pairs[place][1])


def _like(word: str, words: Sequence[str], rng: random.Random) -> str:
    """Another word of about its length, so that a noun tends to replace a noun."""
    return min(
        words, key=lambda each: (each == word, abs(len(each) - len(word)) + 3 * rng.random())
    )
