"""Draws errors for clean sentences."""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, starmap
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Levenshtein

from corpusmill_workers.gec.language import Language, Operation, Scheme
from corpusmill_workers.gec.noise.compounds import Compounds
from corpusmill_workers.gec.noise.confusions import Choices, Confusions
from corpusmill_workers.gec.noise.lexicon import START, Lexicon
from corpusmill_workers.gec.noise.sentence import Sentence
from corpusmill_workers.gec.spelling import speller
from corpusmill_workers.gec.words import CHARACTER, ORDINARY

T = TypeVar("T")
# For the text before and after each gap, a masked language model's candidates.
Candidates = Callable[[Sequence[tuple[str, str]]], list[list[str]]]

PAPER_OPERATIONS: dict[Operation, float] = {"delete": 0.15, "insert": 0.35, "replace": 0.5}
CONTEXT_WORDS = 8
USUAL_WORDS = 20  # The mixed scheme's counts are for such a sentence, and scale with length.
TRIES = 4  # An operation may find no word to work on.


class Spoiled(NamedTuple):
    text: str
    errors: list[str]  # The operations that made it.


class _Replacement(NamedTuple):
    sentence: Sentence
    place: int
    rng: random.Random


def pick(weights: Mapping[T, float], rng: random.Random) -> T | None:
    return rng.choices([*weights], [*weights.values()])[0] if any(weights.values()) else None


class Noiser:
    def __init__(
        self, language: Language, lexicon: Lexicon, scheme: Scheme, candidates: Candidates
    ) -> None:
        self._language, self._lexicon, self._candidates = language, lexicon, candidates
        self._confusions = Confusions(language, lexicon)
        self._compounds = Compounds(lexicon, self._confusions)
        self._chained = scheme == "chained"
        self._mixed = scheme == "mixed" and bool(language.operations)
        self._operations = language.operations if self._mixed else PAPER_OPERATIONS
        self._counts = (self._mixed and language.mixed_error_counts) or language.error_counts
        ranked = lexicon.rank_weights(language.breakpoints)
        self._ranked = {word: weight for word, weight in ranked.items() if ORDINARY.fullmatch(word)}
        self._waiting: list[_Replacement] = []

    def spoil(self, texts: Sequence[str], seeds: Sequence[int]) -> list[Spoiled]:
        """Each sentence's draws depend on its own seed alone."""
        sentences = [Sentence(text, self._language.code, self._lexicon) for text in texts]
        self._waiting = []
        for sentence, seed in zip(sentences, seeds, strict=True):
            self._draw_errors(sentence, random.Random(seed))
        gaps = [each.sentence.around(each.place, CONTEXT_WORDS) for each in self._waiting]
        for each, words in zip(self._waiting, self._candidates(gaps), strict=True):
            if word := self._near(each.sentence.words[each.place], words, each.rng):
                each.sentence.replace(each.place, word)
            else:
                each.sentence.errors.remove("replace")
        return [
            Spoiled(str(sentence) if sentence.errors else text, sentence.errors)
            for sentence, text in zip(sentences, texts, strict=True)
        ]

    def _draw_errors(self, sentence: Sentence, rng: random.Random) -> None:
        count = rng.choices(range(len(self._counts)), self._counts)[0]
        if self._mixed:
            count = int(count * len(sentence.words) / USUAL_WORDS + rng.random())
        for _ in range(count):
            if self._chained:
                self._chain(sentence, rng)
                continue
            for _ in range(TRIES):
                operation = pick(self._operations, rng)
                if getattr(self, f"_{operation}")(sentence, rng):
                    sentence.errors.append(str(operation))
                    break

    def _chain(self, sentence: Sentence, rng: random.Random) -> None:
        """One word may be deleted, inserted elsewhere and replaced, each by its own chance."""
        place = _place(sentence, lambda word: self._ranked.get(word, 0), rng)
        if place is None:
            return
        happens = {name: rng.random() < chance for name, chance in PAPER_OPERATIONS.items()}
        if happens["delete"] and self._drop(sentence, place):
            sentence.errors.append("delete")
        elif happens["replace"]:
            self._ask(sentence, place, rng)
            sentence.errors.append("replace")
        if happens["insert"] and sentence.free:
            sentence.insert(rng.choice(sentence.free), sentence.words[place])
            sentence.errors.append("insert")

    def _delete(self, sentence: Sentence, rng: random.Random) -> bool:
        return self._drop(sentence, _place(sentence, lambda word: self._ranked.get(word, 0), rng))

    def _omit(self, sentence: Sentence, rng: random.Random) -> bool:
        omitted = self._language.omitted
        return self._drop(sentence, _place(sentence, lambda word: omitted.get(word, 0), rng))

    def _drop(self, sentence: Sentence, place: int | None) -> bool:
        if place is None or len(sentence.free) < 2:
            return False
        sentence.delete(place)
        return True

    def _insert(self, sentence: Sentence, rng: random.Random) -> bool:
        if not (sentence.free and (word := pick(self._ranked, rng))):
            return False
        sentence.insert(rng.choice(sentence.free), word)
        return True

    def _add(self, sentence: Sentence, rng: random.Random) -> bool:
        if not (word := pick(self._language.added, rng)):
            return False
        words = [START, *sentence.words]
        fits = {
            at: self._lexicon.fit(words[at], word, words[at + 1])
            for at in sentence.free
            if word not in words[at : at + 2] and (not at or at - 1 in sentence.free)
        }
        if (place := pick(fits, rng)) is not None:
            sentence.insert(place, word)
        return place is not None

    def _replace(self, sentence: Sentence, rng: random.Random) -> bool:
        place = _place(sentence, lambda word: word.isalpha() and word == word.lower(), rng)
        if place is not None:
            self._ask(sentence, place, rng)
        return place is not None

    def _ask(self, sentence: Sentence, place: int, rng: random.Random) -> None:
        """Replacements wait, so that the language model sees them all in a few batches."""
        sentence.reserve(place)
        self._waiting.append(_Replacement(sentence, place, rng))

    def _near(self, word: str, candidates: list[str], rng: random.Random) -> str | None:
        """Each edit distance that has a candidate is as likely as the next."""
        spell, by_distance = speller(self._language.spelling), dict[int, list[str]]()
        for each in candidates:
            apart = Levenshtein.distance(spell(word), spell(each))
            alike = bool(CHARACTER.match(word)) == bool(CHARACTER.match(each))
            if alike and each.lower() != word and apart <= self._language.greatest_distance:
                by_distance.setdefault(apart, []).append(each)
        return rng.choice(by_distance[rng.choice(sorted(by_distance))]) if by_distance else None

    def _swap(self, sentence: Sentence, rng: random.Random) -> bool:
        return _confuse(sentence, lambda word: self._confusions.swaps.get(word, {}), rng)

    def _inflect(self, sentence: Sentence, rng: random.Random) -> bool:
        return _confuse(sentence, self._confusions.inflections, rng)

    def _typo(self, sentence: Sentence, rng: random.Random) -> bool:
        if (place := _place(sentence, self._confusions.typo_weight, rng)) is not None:
            sentence.replace(place, self._confusions.typo(sentence.words[place], rng))
        return place is not None

    def _reorder(self, sentence: Sentence, rng: random.Random) -> bool:
        words, free = sentence.words, sentence.free
        places = [
            at
            for at in free
            if at + 1 in free
            and words[at] != words[at + 1]
            and (words[at] + words[at + 1]).isalpha()
        ]
        if places:
            place = rng.choice(places)
            sentence.replace(place, words[place + 1])
            sentence.replace(place + 1, words[place])
        return bool(places)

    def _clip(self, sentence: Sentence, rng: random.Random) -> bool:
        return self._drop(sentence, self._in_compound(sentence, rng))

    def _extend(self, sentence: Sentence, rng: random.Random) -> bool:
        """Between two words, a character that makes another word with one of them."""
        compounds = self._compounds
        gaps = [at for at in sentence.free if not compounds.joins(*sentence.neighbours(at)[:2])]
        if not gaps:
            return False
        place = rng.choice(gaps)
        previous, following, _ = sentence.neighbours(place)
        if word := pick(compounds.after[previous] | compounds.before[following], rng):
            sentence.insert(place, word)
        return bool(word)

    def _blend(self, sentence: Sentence, rng: random.Random) -> bool:
        if (place := self._in_compound(sentence, rng)) is None:
            return False
        if word := pick(self._compounds.stand_ins(*sentence.neighbours(place)), rng):
            sentence.replace(place, word)
        return bool(word)

    def _in_compound(self, sentence: Sentence, rng: random.Random) -> int | None:
        joins = self._compounds.joins
        places = [
            at for at in sentence.free if any(starmap(joins, pairwise(sentence.neighbours(at))))
        ]
        return rng.choice(places) if places else None


def _place(sentence: Sentence, weight: Callable[[str], float], rng: random.Random) -> int | None:
    return pick({at: weight(sentence.words[at]) for at in sentence.free}, rng)


def _confuse(sentence: Sentence, choices: Callable[[str], Choices], rng: random.Random) -> bool:
    place = _place(sentence, lambda word: sum(choices(word).values()), rng)
    if place is None or not (word := pick(choices(sentence.words[place]), rng)):
        return False
    sentence.replace(place, word)
    return True
