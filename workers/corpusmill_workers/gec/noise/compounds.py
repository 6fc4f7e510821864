"""Errors inside the words of a language that is written, and corrected, by characters."""

import math
from collections import defaultdict
from functools import cache

from corpusmill_workers.gec.noise.confusions import Choices, Confusions
from corpusmill_workers.gec.noise.lexicon import Lexicon

UNRELATED = 0.01  # The likeness of two characters that have no partner in common.
HOMOPHONE = 0.3  # What sounding the same adds to it.


class Compounds:
    def __init__(self, lexicon: Lexicon, confusions: Confusions) -> None:
        self._pairs, self._sound = lexicon.compounds, confusions.sound
        # The characters that make a word when they are put after, or before, each one.
        self.after: dict[str, Choices] = defaultdict(dict)
        self.before: dict[str, Choices] = defaultdict(dict)
        for pair, count in self._pairs.items():
            self.after[pair[0]][pair[1]] = self.before[pair[1]][pair[0]] = math.sqrt(count)
        self._partners = cache(lambda each: {*self.after[each], *self.before[each]})
        self._likeness = cache(self._measure_likeness)

    def joins(self, first: str, second: str) -> bool:
        return first + second in self._pairs

    def stand_ins(self, previous: str, character: str, following: str) -> Choices:
        """Others that would make a word with the same neighbour, as 经历 is made of 经验."""
        others = self.after[previous] if self.joins(previous, character) else {}
        others = others | (self.before[following] if self.joins(character, following) else {})
        return {
            other: weight * self._likeness(character, other)
            for other, weight in others.items()
            if other != character
        }

    def _measure_likeness(self, first: str, second: str) -> float:
        ours, theirs = self._partners(first), self._partners(second)
        shared = len(ours & theirs) / len(ours | theirs)
        return UNRELATED + shared + HOMOPHONE * (self._sound(first) == self._sound(second))
