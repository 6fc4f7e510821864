"""Names an edit in ERRANT's manner, from its spelling and the language's word classes alone."""

from collections.abc import Sequence
from functools import cache

from rapidfuzz.distance import Levenshtein, Prefix

from corpusmill_workers.gec.alignment import is_reordering
from corpusmill_workers.gec.language import built_in_languages, load_language
from corpusmill_workers.languages import primary
from corpusmill_workers.sentences import has_words


def edit_type(old: Sequence[str], new: Sequence[str], language: str) -> str:
    """Missing, Unnecessary or Replaced, and then what is."""
    if len(old) != len(new) and old and new and old[-1].lower() == new[-1].lower():
        old, new = old[:-1], new[:-1]  # It only gains or loses the sentence's capital.
    operation = "R" if old and new else "M" if new else "U"
    return f"{operation}:{_category(old, new, primary(language))}"


def _category(old: Sequence[str], new: Sequence[str], language: str) -> str:
    before, after = "".join(old).lower(), "".join(new).lower()
    if not has_words(before + after):
        return "PUNCT"
    if before == after:
        return "ORTH"
    if is_reordering(old, new):
        return "WO"
    changed = {word.lower() for word in old} ^ {word.lower() for word in new}
    classes, endings = _tables(language)
    for name, words in classes.items():
        if changed <= words:
            return name
    if len(old) == len(new) == 1:
        stem = Prefix.similarity(before, after)
        if any((before[at:], after[at:]) in endings for at in range(2, stem + 1)):
            return "MORPH"
        if Levenshtein.distance(before, after) <= min(2, len(after) // 2):
            return "SPELL"
    return "OTHER"


@cache
def _tables(code: str) -> tuple[dict[str, set[str]], set[tuple[str, str]]]:
    if code not in built_in_languages():
        return {}, set()
    language = load_language(code)
    classes = {name: set(words.split()) for name, words in language.classes.items()}
    return classes, {(wrong, right) for right, wrong, _ in language.endings}
