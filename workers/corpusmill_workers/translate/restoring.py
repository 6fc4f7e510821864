"""Puts characters back where a model wrote its unknown token, when only one thing fits there."""

import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import groupby

from corpusmill_workers.languages import primary
from corpusmill_workers.sentences import has_words
from corpusmill_workers.translate.codec import UNKNOWN

Lacks = Callable[[str], bool]  # Whether the vocabulary lacks a character.

WORD = re.compile(rf"[\w{UNKNOWN}]+")
STARTS_A_SENTENCE = re.compile(r"(?:^|[.!?])\W*$|[:«“]\s*$")
LONGEST_ENDING = 2  # Letters that a name may gain, as in the German Piñeras.


class Restorer:
    def __init__(self, lacks: Lacks, language: str) -> None:
        self._lacks = lacks
        table = _rare_letters().get(primary(language), {})
        self._opening = next(filter(lacks, table.get("opening", "")), None)
        self._words = [
            (re.compile(_pattern(shape)), letters[0])
            for shape, letters in map(self._as_the_model_sees, table.get("words", "").split())
            if len(letters) == 1
        ]

    def restore(self, translation: str, source: str) -> str | None:
        """None unless each unknown token is explained, and each of the source's is carried over.

        `source` is the sentence that was translated, or "" if the model could read all of it.
        """
        shape, lacking = self._as_the_model_sees(unicodedata.normalize("NFKC", source))
        if source and not lacking:
            return None
        spellings, left, uncarried = defaultdict(set), iter(lacking), Counter[str]()
        for word in WORD.findall(shape):
            if UNKNOWN in word:
                spellings[word].add(tuple(next(left) for _ in range(word.count(UNKNOWN))))
                uncarried[word] += 1
        # With no letters to know it by, an unknown token at the start may be the language's own.
        opens = shape.lstrip("\"'«“( ").startswith(UNKNOWN)
        fills: list[str] = []
        fits: set[tuple[str, ...]]
        for match in WORD.finditer(translation):
            if UNKNOWN not in (word := match[0]):
                continue
            if word == UNKNOWN and not opens and self._is_opening(match):
                fits = {(self._opening or "",)}
            elif origin := _origin(word, uncarried):
                fits = spellings[origin]
                uncarried[origin] -= 1
            else:
                fits = {(letter,) for letter in self._letters_for(match)}
            if len(fits) != 1:
                return None
            fills += next(iter(fits))
        if any(uncarried.values()) or len(fills) != translation.count(UNKNOWN):
            return None
        pieces = translation.split(UNKNOWN)
        return "".join(piece + fill for piece, fill in zip(pieces, [*fills, ""], strict=True))

    def _as_the_model_sees(self, text: str) -> tuple[str, list[str]]:
        """Each run of characters that it lacks is one unknown token."""
        runs = [(lacking, "".join(run)) for lacking, run in groupby(text, self._lacks)]
        shape = "".join(UNKNOWN if lacking else run for lacking, run in runs)
        return shape, [run for lacking, run in runs if lacking]

    def _letters_for(self, match: re.Match[str]) -> set[str]:
        letters = {letter for pattern, letter in self._words if pattern.fullmatch(match[0])}
        is_first = match[0][0] == UNKNOWN and not has_words(match.string[: match.start()])
        return {letter.upper() for letter in letters} if is_first else letters

    def _is_opening(self, match: re.Match[str]) -> bool:
        before, after = match.string[: match.start()], match.string[match.end() :]
        return bool(self._opening and STARTS_A_SENTENCE.search(before) and re.match(r" \w", after))


def _origin(word: str, uncarried: Counter[str]) -> str | None:
    """The source's word that this one copies."""
    if uncarried[word] > 0:
        return word
    stems = (word[:-letters] for letters in range(1, LONGEST_ENDING + 1))
    return next((stem for stem in stems if len(stem) > 2 and uncarried[stem] > 0), None)


def _pattern(shape: str) -> str:
    """A word in lower case also stands for the same with a capital."""
    first = f"[{shape[0]}{shape[0].upper()}]" if shape[0].islower() else shape[0]
    return (first + shape[1:]).replace("-", r"\w*")


@cache
def _rare_letters() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("rare_letters.toml").read_text("utf-8"))
