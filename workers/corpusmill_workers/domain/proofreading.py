"""Faults of a generated pair for which a translator in the field would throw it out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import simplemma

from corpusmill_workers.domain.language_codes import filed_under
from corpusmill_workers.domain.matching import Span
from corpusmill_workers.domain.words import base_form_finder, split_words, stop_words
from corpusmill_workers.languages import is_unspaced

ABBREVIATION = re.compile(r"\(([A-Z][a-z\d-]*[A-Z][A-Za-z\d-]{0,6})\)")
# Words in brackets claim to mean the same as those before, and from a small GPT they seldom do.
GLOSS = re.compile(r"\([^()\d]*[a-z]{3}[^()\d]*\)")
SAID_TWICE = re.compile(r"\b(\w{4,}) (?:\w{1,3} ){0,3}\1\b")  # "A placebo or a placebo".
LOOSE_ELISION = re.compile(r"\b[DLdl]['’] ")  # As in "L’ incurvation".
NEEDS_ARTICLES = ("es", "fr", "it", "pt")  # Before a noun that opens a sentence.
SPARE_WORDS = 3  # An abbreviation may skip this many of the words that it stands for.


class Proofreader:
    def __init__(self, known: Iterable[str], language: str) -> None:
        """`known` is the kit's sentences and terms."""
        self._language, self._is_spaced = filed_under(language), not is_unspaced(language)
        self._base_form, self._stops = base_form_finder(language), stop_words(language)
        self._known = {self._base_form(word) for text in known for word in split_words(text)}

    def fault_in(self, text: str, spans: Sequence[Span]) -> str | None:
        """`spans` are those of its terms."""
        if len({span.term for span in spans}) < len(spans):
            return "repetition"  # As in "Asthma is a kind of asthma".
        if any(":" in text[span.start : span.end] for span in spans):
            return "malformed"  # The term is a label, such as "EMG: myotonic runs".
        if fault := self._fault_in_words(text, ()):
            return fault
        for aside in GLOSS.finditer(text):
            if not any(span.start < aside.end() and span.end > aside.start() for span in spans):
                return "gloss"
        if not all(_abbreviates(m[1], text[: m.start()]) for m in ABBREVIATION.finditer(text)):
            return "wrong_abbreviation"
        return None

    def fault_in_translation(self, text: str, source: str, terms: Sequence[str]) -> str | None:
        """`terms` are the translations of the source's nouns. It may repeat the source's names."""
        opening = text.casefold()
        is_bare = opening.startswith(tuple(map(str.casefold, terms))) or LOOSE_ELISION.search(text)
        if is_bare and self._language in NEEDS_ARTICLES:
            return "no_article"
        return self._fault_in_words(text, [w for w in split_words(source)[1:] if not w.islower()])

    def _fault_in_words(self, text: str, names: Sequence[str]) -> str | None:
        if not self._is_spaced:
            return None
        words = split_words(text)
        full = [word for word in words if len(word) > 2 and word.lower() not in self._stops]
        uses = Counter(map(self._base_form, filter(str.isalpha, full)))
        if SAID_TWICE.search(text) or max(uses.values(), default=0) > 2:
            return "repetition"
        # The French jusqu' is in no dictionary.
        whole = (a for a, b in pairwise([*words, ""]) if b != "'" and a not in names)
        return "invented_word" if any(map(self._is_invented, whole)) else None

    def _is_invented(self, word: str) -> bool:
        is_known = self._base_form(word) in self._known or word.lower() in self._stops
        if is_known or not word.isalpha():
            return False
        try:
            return not simplemma.is_known(word, self._language)
        except ValueError:  # With no dictionary, the kit's few words cannot tell.
            return False


def _abbreviates(short: str, before: str) -> bool:
    """Its letters come in order in the words before it, and the first of them starts a word."""
    letters = re.findall("[a-z]", short.removesuffix("s").lower())
    words = " ".join(re.split(r"[\s-]+", before.lower().strip())[-len(letters) - SPARE_WORDS :])
    return re.search(r"\b" + ".*?".join(letters), words) is not None
