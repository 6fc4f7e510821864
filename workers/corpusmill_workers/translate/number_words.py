"""How a language spells its numbers, from Unicode's CLDR."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import groupby
from operator import itemgetter

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from corpusmill_workers.languages import UNSPACED, primary

SPELLED = (*range(100), *range(200, 1000, 100))
SCALES = (100, 10**3, 10**4, 10**6, 10**8, 10**9, 10**12)
LARGE = 1000  # Words for a hundred are parts of too many others, such as per cent.
_MONTHS = "january february march april may june july august september october november december"
_DECADES = "twenties thirties forties fifties sixties seventies eighties nineties"
OTHER_WORDS = {
    "en": {"noon": 12, "midday": 12, "midnight": 24, "dozen": 12}
    | {month: number for number, month in enumerate(_MONTHS.split(), 1) if month != "may"}
    | {decade: 10 * number for number, decade in enumerate(_DECADES.split(), 2)},
    "de": {"mittag": 12, "mittags": 12, "mitternacht": 24, "dutzend": 12},
    "fr": {"midi": 12, "minuit": 24, "dizaine": 10, "douzaine": 12, "quinzaine": 15}
    | {"vingtaine": 20, "trentaine": 30, "quarantaine": 40, "cinquantaine": 50}
    | {"soixantaine": 60, "centaine": 100, "millier": 1000},
}
OTHER_SCALES = {
    "en": {"bn": 10**9},
    "de": {"mio": 10**6, "mrd": 10**9},
}
ENDINGS = {"de": r"(?:(?:jähr|monat|wöch|täg|stünd|minüt|köpf|prozent|stöck|fach|mal)\w*)?"}


class NumberWords:
    """Keys are in lower case, with spaces for hyphens. A language that CLDR lacks has none."""

    def __init__(self, language: str) -> None:
        self.values = dict(OTHER_WORDS.get(language, {}))
        self.scales = dict(OTHER_SCALES.get(language, {}))
        self.articles: set[str] = set()  # Words for one, which mostly count nothing.
        if language in RbnfEngine.get_supported_languages():
            self._spell(RbnfEngine.for_language(language))
        edge = "" if language in UNSPACED else r"\b"
        self.word = f"{edge}(?P<word>{_any_of(self.values)}){ENDINGS.get(language, '')}{edge}"
        self.scale = f"(?:{_any_of(self.scales)}){edge}"
        self.large = re.compile(_any_of(word for word, n in self.scales.items() if n >= LARGE))

    def _spell(self, engine: RbnfEngine) -> None:
        for number in SPELLED:
            for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
                self.values |= dict.fromkeys(_spellings(engine, number, purpose), number)
        self.articles = _spellings(engine, 1)
        counts = sorted(self.articles | _spellings(engine, 2), key=len, reverse=True)
        count = re.compile(f"^(?:{'|'.join(map(re.escape, counts))}) ?")
        for scale in SCALES:
            for spelled in (
                *_spellings(engine, scale),
                *filter(count.match, _spellings(engine, 2 * scale)),
            ):
                word = count.sub("", spelled)
                if word.isalpha():
                    self.scales[word] = self.values[word] = scale


@cache
def number_words(language: str) -> NumberWords:
    return NumberWords(primary(language) if language else "")


def as_key(words: str) -> str:
    return words.lower().replace("-", " ")


def _spellings(
    engine: RbnfEngine, number: int, purpose: FormatPurpose = FormatPurpose.CARDINAL
) -> set[str]:
    with suppress(RbnfError, ValueError):  # Not every language has rules for every purpose.
        texts = engine.format_number(number, purpose).text_by_ruleset.values()
        return {as_key(text) for text in texts if text and not re.search(r"\d", text)}
    return set()


def _any_of(words: Iterable[str]) -> str:
    """Longest first, and branching letter by letter, since `re` tries each alternative in turn."""
    ordered = sorted(words)
    branches = [
        ("[ -]" if first == " " else re.escape(first)) + _any_of(word[1:] for word in group)
        for first, group in groupby(filter(None, ordered), itemgetter(0))
    ]
    branches += [""] * ("" in ordered)
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches) or '(?!)'})"
