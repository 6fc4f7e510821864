"""Builds a term base: the phrases that in-domain text uses far more than general text does."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from corpusmill_workers.domain.words import base_form_finder, split_words, stop_words
from corpusmill_workers.languages import is_unspaced

Phrase = tuple[str, ...]

MOST_PHRASES = 2_000_000  # Past this, the rarest are forgotten, which bounds memory.
FEWEST_USES = 3
LEAST_RATIO = 10  # How many times commoner in the domain a term must be.
NESTED = 0.8  # A phrase that is this often part of one longer phrase is no term of its own.


class Candidate(NamedTuple):
    term: str
    uses: int
    keyness: float  # Dunning's log-likelihood ratio.


def extract_terms(
    domain: Iterable[str], general: Iterable[str], language: str, count: int
) -> list[Candidate]:
    phrases, joiner = _phrase_finder(language), "" if is_unspaced(language) else " "
    inside, spelling, inside_total = Counter[Phrase](), dict[Phrase, str](), 0
    for text in domain:
        inside_total += len(text)
        for key, words in phrases(text):
            inside[key] += 1
            # The dictionary form if the text ever uses it, and otherwise the first seen.
            if key not in spelling or tuple(words) == key:
                spelling[key] = joiner.join(words)
        if len(inside) > MOST_PHRASES:
            inside = Counter(dict(inside.most_common(MOST_PHRASES // 2)))
            spelling = {key: spelling[key] for key in inside}
    outside, outside_total = Counter[Phrase](), 0
    for text in general:
        outside_total += len(text)
        outside.update(key for key, _ in phrases(text) if key in inside)
    share = inside_total / (inside_total + outside_total)
    nested = {
        part
        for key, uses in inside.items()
        for part in (key[1:], key[:-1])
        if uses >= FEWEST_USES and uses >= NESTED * inside[part]
    }
    candidates = [
        Candidate(spelling[key], uses, round(_keyness(uses, outside[key], share), 1))
        for key, uses in inside.items()
        if uses >= FEWEST_USES and key not in nested
        if uses * (1 - share) >= LEAST_RATIO * outside[key] * share
    ]
    return sorted(candidates, key=lambda each: (-each.keyness, each.term))[:count]


def _keyness(inside: int, outside: int, share: float) -> float:
    parts = ((inside, share), (outside, 1 - share))
    return 2 * sum(seen * math.log(seen / ((inside + outside) * p)) for seen, p in parts if seen)


def _phrase_finder(language: str) -> Callable[[str], Iterator[tuple[Phrase, list[str]]]]:
    base_form, stops = base_form_finder(language), stop_words(language)
    unspaced = is_unspaced(language)
    shortest, longest = (2, 6) if unspaced else (1, 3)

    def phrases(text: str) -> Iterator[tuple[Phrase, list[str]]]:
        words = split_words(text)
        keys = tuple(map(base_form, words))
        usable = [
            word[0].isalpha() and (unspaced or (len(word) > 1 and word.lower() not in stops))
            for word in words
        ]
        for first in range(len(words)):
            for last in range(first + 1, min(first + longest, len(words)) + 1):
                if not usable[last - 1]:
                    break
                # A Chinese stop word may sit inside a term, but not at its ends.
                suspects = words[first], words[last - 1], "".join(words[first:last]) * unspaced
                if last - first >= shortest and stops.isdisjoint(filter(None, suspects)):
                    yield keys[first:last], words[first:last]

    return phrases
