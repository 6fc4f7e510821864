"""What the clean text says about its words: how common each is, and what stands beside it."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from corpusmill_workers.gec.words import CHARACTER

START = ""  # Stands before a sentence's first word.
UNSEEN = 0.001  # The share granted to neighbours that the text never shows.
# Two characters are taken for a word if they meet this often, and this many times more than chance.
FEWEST_MEETINGS, LEAST_ATTRACTION = 4, 10


def rank_weight(rank: int, breakpoints: Sequence[int]) -> float:
    """Each band of frequency ranks, counted from 1, shares a total weight of 1."""
    band = bisect_left(breakpoints, rank)
    if band == len(breakpoints):
        return 0.0
    return 1 / (breakpoints[band] - (breakpoints[band - 1] if band else 0))


@dataclass(frozen=True)
class Lexicon:
    counts: dict[str, int]  # Commonest first.
    # For each word that noise may add, the counts of the words before and after it.
    before: dict[str, dict[str, int]]
    after: dict[str, dict[str, int]]
    sentences: int
    compounds: dict[str, int] = field(default_factory=dict)  # Words of two Han characters or kana.

    @classmethod
    def count(cls, sentences: Iterable[Sequence[str]], followed: Collection[str]) -> Self:
        counts, pairs, total = Counter[str](), Counter[str](), 0
        before, after = ({word: Counter[str]() for word in followed} for _ in range(2))
        for words in sentences:
            # A first word's capital says nothing of whether it is a name.
            words = [words[0].lower(), *words[1:]]
            counts.update(words)
            total += 1
            for first, second in pairwise([START, *words]):
                if first in after:
                    after[first][second] += 1
                if second in before:
                    before[second][first] += 1
                if len(first) == 1 == len(second) and all(map(CHARACTER.match, first + second)):
                    pairs[first + second] += 1
        chance = LEAST_ATTRACTION / max(1, counts.total())
        return cls(
            dict(counts.most_common()),
            {word: dict(each) for word, each in before.items()},
            {word: dict(each) for word, each in after.items()},
            total,
            {
                pair: count
                for pair, count in pairs.items()
                if count >= max(FEWEST_MEETINGS, chance * counts[pair[0]] * counts[pair[1]])
            },
        )

    def rank_weights(self, breakpoints: Sequence[int]) -> dict[str, float]:
        ranked = zip(self.counts, range(1, breakpoints[-1] + 1), strict=False)
        return {word: rank_weight(rank, breakpoints) for word, rank in ranked}

    def fit(self, previous: str, word: str, following: str) -> float:
        """How natural `word` looks to each neighbour, which is what makes a learner write it."""
        seen = self.sentences if previous == START else self.counts.get(previous, 0)
        left = self.before[word].get(previous, 0) / (seen + 1)
        right = self.after[word].get(following, 0) / (self.counts.get(following, 0) + 1)
        return math.sqrt(left + UNSEEN) * (right + UNSEEN)
