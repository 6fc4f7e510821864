"""Tells when a translation is plainly in another language than the one asked for."""

import pycld2

from corpusmill_workers.languages import primary

# CLD2's older codes.
SPELLING = {"he": "iw", "jv": "jw", "nb": "no", "fil": "tl"}
# Too alike to tell apart in one sentence.
NEIGHBOURS = [
    {"bs", "hr", "sr"},
    {"id", "ms"},
    {"da", "nn", "no"},
    {"cs", "sk"},
    {"es", "gl", "pt"},
    {"bh", "hi", "mr", "ne"},
    {"rn", "rw"},
    {"ss", "xh", "zu"},
    {"en", "sco"},
    {"ja", "zh"},
]
DETECTABLE = {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
FEWEST_BYTES = 30
LEAST_ENGLISH_SCORE = 600  # Below it, English is only CLD2's guess at text that it finds odd.
VOUCHING = 0.6  # Of a text's words, which put it in the language of a text that has them too.


class LanguageCheck:
    def __init__(self, language: str) -> None:
        self._code = SPELLING.get(primary(language), primary(language))
        self._accepted = {self._code}.union(*(each for each in NEIGHBOURS if self._code in each))

    def is_wrong(self, text: str, vouched: set[str] | None = None) -> bool:
        """False for short text, when unsure, and for a language that CLD2 does not know.

        `vouched` gathers the words of a line's variants that are right, which spares the others.
        """
        if self._code not in DETECTABLE:
            return False
        if vouched:
            words = text.split()
            if len(vouched.intersection(words)) >= VOUCHING * len(words):
                return False
        try:
            sure, size, found = pycld2.detect(text, isPlainText=True, hintLanguage=self._code)
        except pycld2.error:  # It refuses control characters.
            return False
        (_, first, _, score), (_, _, share_of_second, _), _ = found
        if sure and first == self._code and not share_of_second and vouched is not None:
            vouched.update(text.split())
        if not sure or size < FEWEST_BYTES or first == self._code:
            return False
        if first == "en" and score < LEAST_ENGLISH_SCORE:
            return False
        codes = (code.partition("-")[0] for _, code, *_ in found)
        return self._accepted.isdisjoint(codes) and not self._is_right_but_for_names(text)

    def _is_right_but_for_names(self, text: str) -> bool:
        """Where most words have capitals, they are an untranslated headline and not names."""
        first, *words = text.split()
        rest = [first, *(word for word in words if not word[0].isupper())]
        _, _, found = pycld2.detect(" ".join(rest), isPlainText=True, hintLanguage=self._code)
        return 2 * len(rest) > len(words) and found[0][1] == self._code
