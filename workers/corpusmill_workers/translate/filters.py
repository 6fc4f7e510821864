"""Why a translation of a line should not be trained on, judged from the two texts.

An export judges every pair, so each pattern sits behind a cheap test that most text fails.
"""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise

from corpusmill_workers.translate.numbers import digit_runs, has_scale, same_numbers, same_scales

# In the order in which an export tries them.
REASONS = (
    *("error", "repeated_line", "too_long", "excluded", "duplicate", "unknown_characters"),
    *("cut_off", "empty", "copy", "loop", "length_ratio", "changed_url", "changed_number"),
    *("lost_characters", "wrong_language"),
)

SIGNS = re.compile(r"[\W_]+")
# Latin, Greek and Cyrillic. Text in a script without spaces runs straight on from an address.
LETTER = r"\w\u00c0-\u052f"
ADDRESS = re.compile(
    rf"(?:https?://|www\.)[{LETTER}!#-'*-;=?-~]*[{LETTER}/]"
    rf"|(?<![{LETTER}.+-])[{LETTER}.+-]+@[{LETTER}-]+(?:\.[{LETTER}-]+)+",
    re.ASCII,
)
# Each of these characters says about as much as several letters do.
DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u1200-\u137f]")
LETTERS_IN_A_DENSE_CHARACTER = 2.7
PICTURE = re.compile(r"[\u2190-\u2bff\U0001f000-\U0001faff]")
THRICE = re.compile(r"(.{2,80}?)\1\1")
LONGEST_RATIO = 1.8
SLACK = 15  # Letters added to both lengths, since short lines vary more.

# Bytes of UTF-8 to delete. If none is left, the text has no digit and no dense character.
PLAIN = bytes(code for code in (*range(0xD9), 0xE2) if code not in b"0123456789")
ONLY_DIGITS = bytes(code if code in b"0123456789" else 32 for code in range(256))
ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


class Text:
    """What the filters compare, each worked out once."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, text.split()
        encoded = text.encode()
        self.bare = encoded.translate(None, ASCII_SIGNS).lower()
        self.length: float = len(text) + SLACK
        self.digits: list[str] = []
        if unusual := encoded.translate(None, PLAIN):
            if unusual.isascii():
                self.digits = encoded.translate(ONLY_DIGITS).decode().split()
            else:
                self.digits = digit_runs(text)
                self.length += len(DENSE.findall(text)) * (LETTERS_IN_A_DENSE_CHARACTER - 1)
        suspect = "://" in text or "www." in text or "@" in text
        self.addresses = sorted(ADDRESS.findall(text)) if suspect else []

    @cached_property
    def letters(self) -> str:
        return letters(self.text)

    def loops(self) -> bool:
        bare = self.bare
        period = (bare + bare).find(bare, 1)
        if 4 <= period < len(bare) and not bare.isdigit():
            return True
        spaced = len(bare) < 12 * len(self.words)
        if spaced and not self._may_repeat_thrice():
            return False
        return any(
            not run[1].isdigit() and len(run[0]) >= 9 for run in THRICE.finditer(self.letters)
        )

    def _may_repeat_thrice(self) -> bool:
        """Words said three times running repeat two pairs, or one word paired with itself."""
        words = self.words
        if len(set(words)) >= len(words) - 1 or len(set(pairwise(words))) >= len(words) - 1:
            return False
        twice = [pair for pair, count in Counter(pairwise(words)).items() if count > 1]
        return any(
            pair[0] == pair[1]
            or (len(twice) > 1 and self.letters.count(letters(max(pair, key=len))) > 2)
            for pair in twice
        )


class Original(Text):
    """An input line, to compare its translations with."""

    def __init__(self, text: str, languages: tuple[str, str] = ("", "")) -> None:
        """With the languages of both, a number may be spelled out on one side."""
        self._languages = languages
        super().__init__(text if "  " not in text else " ".join(text.split()))
        self._has_scale = has_scale(text, languages[0])
        self.pictures = [] if text.isascii() else PICTURE.findall(text)

    def fault_in(self, translation: str) -> str | None:
        other = Text(translation)
        if not any(map(str.isalnum, translation)):
            return "empty"
        if other.bare == self.bare or (
            self.words[1:3] == other.words[1:3] and other.letters == self.letters
        ):
            return "copy"
        if other.loops() and not self.loops():
            return "loop"
        if not 1 / LONGEST_RATIO < other.length / self.length < LONGEST_RATIO:
            return "length_ratio"
        if other.addresses != self.addresses:
            return "changed_url"
        pair = self.text, translation, self._languages
        if other.digits != self.digits and not same_numbers(*pair):
            return "changed_number"
        if self._has_scale and not same_scales(*pair):
            return "changed_number"
        if self.pictures and not all(picture in translation for picture in self.pictures):
            return "lost_characters"
        return None


def letters(text: str) -> str:
    return SIGNS.sub("", text).casefold()
