"""Finds any of many terms in a sentence, in one pass over its words."""

from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick

from corpusmill_workers.domain.words import base_form_finder, split_words, stop_words
from corpusmill_workers.sentences import has_words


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
        words = split_words(text)
        matches = self._automaton.find_matches_as_indexes(self._pattern(words), overlapping=True)
        found = (
            term
            for pattern, _, _ in matches
            for term, spellings in self._terms_of[pattern]
            if not spellings or any(spelling in words for spelling in spellings)
        )
        return list(dict.fromkeys(found))

    def _pattern(self, words: list[str]) -> str:
        return f" {' '.join(map(self._base_form, words))} "


def _is_letter(term: str) -> bool:
    return len(term) == 1 and term.isascii()
