"""Finds any of many terms in a sentence, in one pass over its words."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from corpusmill_workers.domain.words import base_form_finder, split_words, stop_words, word_places
from corpusmill_workers.sentences import has_words


class Span(NamedTuple):
    term: str
    start: int
    end: int


def outermost(spans: Iterable[Span], favoured: str = "") -> list[Span]:
    """Of spans that overlap, the longest; of two as long, the favoured term's."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda each: (each.start - each.end, each.term != favoured)):
        if all(span.end <= each.start or span.start >= each.end for each in kept):
            kept.append(span)
    return kept


class TermMatcher:
    """Terms match whole words, across case and inflection. An acronym keeps its capitals."""

    def __init__(self, terms: Iterable[str], language: str) -> None:
        self._base_form, stops = base_form_finder(language), stop_words(language)
        self.terms: list[str] = []
        self.skipped: list[str] = []
        by_pattern: dict[str, list[tuple[str, list[str]]]] = {}
        for term in dict.fromkeys(terms):
            words = split_words(term)
            # "ALL" is a leukaemia and "AIDS" a disease, where "all" and "aids" are neither.
            acronym = len(words) == 1 and 1 < len(term) <= 6 and term.isupper()
            if not has_words(term) or (not acronym and (term.lower() in stops or _is_letter(term))):
                self.skipped.append(term)
                continue
            self.terms.append(term)
            spellings = [words[0], f"{words[0]}s"] if acronym else []
            for each in [[spelling] for spelling in spellings] or [words]:
                by_pattern.setdefault(self._pattern(each), []).append((term, spellings))
        self._automaton, self._terms_of = AhoCorasick(by_pattern), list(by_pattern.values())

    def find(self, text: str) -> list[str]:
        """Each once, as the term base spells it."""
        return list(dict.fromkeys(term for term, _, _ in self._matches(split_words(text))))

    def spans(self, text: str) -> list[Span]:
        places = word_places(text)
        matches = self._matches([word for word, _, _ in places])
        return [Span(term, places[first][1], places[last][2]) for term, first, last in matches]

    def _matches(self, words: list[str]) -> Iterator[tuple[str, int, int]]:
        """Each term, with the places of its first and last words."""
        keys = self._pattern(words)
        counted, last = 0, -2  # Matches come in the order of their ends, so one count serves all.
        for pattern, start, end in self._automaton.find_matches_as_indexes(keys, overlapping=True):
            counted, last = end, last + keys.count(" ", counted, end)
            first = last - keys.count(" ", start, end) + 2
            for term, spellings in self._terms_of[pattern]:
                if not spellings or words[first] in spellings:
                    yield term, first, last

    def _pattern(self, words: list[str]) -> str:
        return f" {' '.join(map(self._base_form, words))} "


def _is_letter(term: str) -> bool:
    return len(term) == 1 and term.isascii()
