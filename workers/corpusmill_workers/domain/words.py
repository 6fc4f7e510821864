"""Text as a sequence of words that case and simple inflection do not change."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module

import simplemma

from corpusmill_workers.domain.language_codes import filed_under

# Scripts written without spaces are matched character by character.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"  # \w leaves them out.
# Other signs count as words, so that no term spans a comma. Hyphens count as spaces.
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]+|[{MARKS}]+)+|[^\w\s\-‐‑–]")
PLURAL_IN_S = {"en", "es", "fr", "pt"}
SHARED_DICTIONARY = dict.fromkeys(("bs", "hr", "sr"), "hbs")
DOTLESS_I = {"az", "tr"}


def split_words(text: str) -> list[str]:
    if not text.isascii():
        # NFKC would join a ™ to its word, as the letters TM.
        text = unicodedata.normalize("NFKC", text.replace("™", "®")).replace("’", "'")
    return WORD.findall(text)


def word_places(text: str) -> list[tuple[str, int, int]]:
    """Each word of `split_words`, with its start and end in the text as given."""
    found = WORD.finditer(text)
    if text.isascii():
        return [(match[0], *match.span()) for match in found]
    return [(word, *match.span()) for match in found for word in split_words(match[0])]


def base_form_finder(language: str) -> Callable[[str], str]:
    language = filed_under(language)
    dictionary = SHARED_DICTIONARY.get(language, language)

    @lru_cache(1 << 19)
    def base_form(word: str) -> str:
        word = (word.replace("I", "ı").replace("İ", "i") if language in DOTLESS_I else word).lower()
        with suppress(ValueError):  # No dictionary for this language.
            if simplemma.is_known(word, dictionary):
                return simplemma.lemmatize(word, dictionary).lower().replace(" ", "-")
        # A domain's own words are the ones that a dictionary lacks.
        if language in PLURAL_IN_S and len(word) > 4 and not word.endswith(("ss", "us", "is")):
            return (
                word[:-3] + "y"
                if language == "en" and word.endswith("ies")
                else word.removesuffix("s")
            )
        return word

    return base_form


def stop_words(language: str) -> frozenset[str]:
    """spaCy's, or none where it has no list."""
    import_module("spacy")
    try:
        return frozenset(import_module(f"spacy.lang.{filed_under(language)}.stop_words").STOP_WORDS)
    except ModuleNotFoundError:
        return frozenset()
