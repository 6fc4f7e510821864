"""A kit's terms: where they stand in a sentence, and whether a translation honours them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from corpusmill_workers.domain.matching import Span, TermMatcher
from corpusmill_workers.domain.words import base_form_finder, split_words
from corpusmill_workers.languages import primary

WORD_AFTER_SPACE = re.compile(r"(?<= )\w+")
CAPITALISES_NOUNS = ("de", "lb")
# Without an article, a foreign word that opens a sentence is copied as if it were a name.
OPENINGS = {"en": "the "}
# Words that change with a term's number or case. Stop words would not do: "with" is not "without".
LINKS = {
    "de": "der die das des dem den ein eine einer eines einem einen",
    "en": "a an the",
    "es": "el la los las un una unos unas de del a al",
    "fr": "le la les l un une de d du des à au aux",
    "it": "il lo la i gli le l un uno una di d del dello della dell dei degli delle",
    "nl": "de het een",
    "pt": "o a os as um uma de do da dos das",
}


class Term(NamedTuple):
    name: str  # As the term base spells it.
    written: str  # As it stands inside a sentence.
    translations: list[str]  # Likewise; the first is preferred.
    is_noun: bool = True
    binding: bool = True  # Its translation is required wherever it occurs, not only if prompted.


class Glossary:
    def __init__(self, terms: Sequence[Term], languages: tuple[str, str]) -> None:
        self.terms, self._opening = terms, OPENINGS.get(primary(languages[0]), "")
        self.number = {term.name: number for number, term in enumerate(terms)}
        self.matcher = TermMatcher(self.number, languages[0])
        self._base_form, self._links = (
            base_form_finder(languages[1]),
            LINKS.get(primary(languages[1]), "").split(),
        )

    def term(self, span: Span) -> Term:
        return self.terms[self.number[span.term]]

    def honours(self, translation: str, term: Term) -> bool:
        """Inflection and articles may differ from the term base's."""
        wanted = term.translations
        return not wanted or any(self._gist(each) in self._gist(translation) for each in wanted)

    def steered(self, text: str, spans: Iterable[Span]) -> str:
        """The text with its terms' translations in their place, for the translator to carry over.

        Unlike a forced token, that lets the model choose articles and agreement to suit the term.
        An inflected term is left alone, since its translation would lose the inflection.
        """
        for span in sorted(spans, key=lambda each: -each.start):
            term = self.term(span)
            if term.translations and text[span.start : span.end].lower() == term.written.lower():
                wanted = term.translations[0]
                if not span.start:
                    wanted = (self._opening if term.is_noun else "") + wanted
                    wanted = wanted[0].upper() + wanted[1:]
                text = text[: span.start] + wanted + text[span.end :]
        return text

    def _gist(self, text: str) -> str:
        words = [word for word in split_words(text) if word[0].isalnum()]
        full = [word for word in words if word not in self._links]  # "Vitamine D" keeps its D.
        return f" {' '.join(map(self._base_form, full or words))} "


class Casing:
    """Term bases capitalise their entries. This tells which capitals belong to the words."""

    def __init__(self, entries: Sequence[str], sentences: Iterable[str], language: str) -> None:
        self._keeps_all = primary(language) in CAPITALISES_NOUNS
        self._is_habit = 2 * sum(entry[0].isupper() for entry in entries) > len(entries)
        self._inside = Counter[str]()
        for text in (*sentences, *(entry for entry in entries if not entry.istitle())):
            self._inside.update(WORD_AFTER_SPACE.findall(text))

    def __call__(self, entry: str) -> str:
        words = entry.split(" ")
        doubtful = len(words) if entry.istitle() else 1
        return " ".join([*map(self._cased, words[:doubtful]), *words[doubtful:]])

    def _cased(self, word: str) -> str:
        if "/" in word:
            return "/".join(map(self._cased, word.split("/")))
        first = next(iter(split_words(word)), "")
        if self._keeps_all or not (first.isalpha() and first[1:].islower()):
            return word
        capitals, small = self._inside[first], self._inside[first.lower()]
        lower = small > capitals or (small == capitals and self._is_habit)
        return word.replace(first, first.lower(), 1) if lower else word
