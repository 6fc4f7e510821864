"""The wrong words that a writer might put for a right one."""

import math
import random
import re
from collections import defaultdict
from functools import cache, cached_property

from corpusmill_workers.gec.language import Language
from corpusmill_workers.gec.noise.lexicon import Lexicon
from corpusmill_workers.gec.spelling import speller

Choices = dict[str, float]
SHORTEST_STEM = 2
VERB_BOOST = 4
VOWELS = "aeiou"
BLURRED = re.compile(r"(?<=[zcs])h|(?<=n)g$")  # In pinyin, what many speakers do not tell apart.


class Confusions:
    def __init__(self, language: Language, lexicon: Lexicon) -> None:
        self._language, self._counts = language, lexicon.counts
        self._closed = {word for words in language.classes.values() for word in words.split()}
        self.inflections = cache(self._inflections)
        self.swaps: dict[str, Choices] = defaultdict(dict)
        for group, weight in language.swaps:
            words = group.split()
            for word in words:
                others = {each: self._commonness(each) for each in words if each != word}
                for other, share in others.items():
                    earlier = self.swaps[word].get(other, 0)
                    self.swaps[word][other] = earlier + weight * share / sum(others.values())
        for right, wrong, weight in language.mistaken:
            self.swaps[right][wrong] = self.swaps[right].get(wrong, 0) + weight

    def sound(self, word: str) -> str:
        return BLURRED.sub("", speller(self._language.spelling)(word))

    def _commonness(self, word: str) -> float:
        return math.sqrt(self._counts.get(word, 0) + 1)

    def _inflections(self, word: str) -> Choices:
        """Other endings that make a word of the clean text; a rarer form is a rarer mistake."""
        forms: Choices = {}
        for right, wrong, weight in self._language.endings:
            stem = word.removesuffix(right)
            form = stem + wrong
            if (
                word.endswith(right)
                and len(stem) >= SHORTEST_STEM
                and form in self._counts
                and word.islower()
                and self._closed.isdisjoint((word, form))
            ):
                forms[form] = weight * min(1, self._commonness(form) / self._commonness(word))
        verbal = self._language.verb_endings
        if not forms or word.endswith(verbal):
            return forms
        # Nouns far outnumber verbs, and would leave few errors of agreement.
        counts = {each: self._counts.get(each, 0) for each in (word, *forms)}
        share = sum(n for each, n in counts.items() if each.endswith(verbal)) / sum(counts.values())
        return {form: weight * (1 + VERB_BOOST * share) for form, weight in forms.items()}

    def typo_weight(self, word: str) -> float:
        if self._language.spelling == "pinyin":
            return float(len(self._homophones.get(self.sound(word), ())) > 1)
        if "'" in word:
            return 3
        return min(len(word) - 2, 7) / 4 if word.islower() and len(word) > 2 else 0

    def typo(self, word: str, rng: random.Random) -> str:
        if self._language.spelling == "pinyin":
            alike = [each for each in self._homophones[self.sound(word)] if each != word]
            return rng.choices(alike, list(map(self._commonness, alike)))[0]
        if "'" in word:
            return word.replace("'", "")
        if "-" in word:
            return word.replace("-", " ")
        at = rng.randrange(1, len(word))
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        other = rng.choice(VOWELS if letter in VOWELS else rng.choice(self._spellings))
        slips = {
            head + tail: 4,
            head + letter + letter + tail: 1,
            head + other + tail: 3,
            head + rng.choice(VOWELS) + letter + tail: 1,
            head[:-1] + letter + head[-1] + tail: 1.5 if at > 1 else 0.2,
        }
        for at in range(1, len(word)):
            if word[at] == word[at - 1]:
                slips[word[:at] + word[at + 1 :]] = 4
        slips.pop(word, None)
        return rng.choices(list(slips), list(slips.values()))[0]

    @cached_property
    def _spellings(self) -> list[str]:
        return [word for word in self._counts if word.isalpha() and word.islower()][:1000] or ["e"]

    @cached_property
    def _homophones(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for word in self._counts:
            if len(word) == 1 and word.isalpha() and not word.isascii():
                groups[self.sound(word)].append(word)
        return dict(groups)
