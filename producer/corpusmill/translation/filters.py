"""Why a translation of a line should not be trained on, judged from the two texts."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from itertools import pairwise

SPACES_AND_SIGNS = re.compile(r"[\W_]+")
DIGITS = re.compile(r"\d+")
THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[.,'’\s٬](?=\d{3}(?!\d))")
ADDRESS = re.compile(
    r"(?:https?://|www\.)[!#-'*-;=?-~]*[\w/]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII
)
# Each of these characters says about as much as several letters do.
DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u1200-\u137f]")
LETTERS_IN_A_DENSE_CHARACTER = 2.7
PICTURE = re.compile(r"[\u2190-\u2bff\U0001f000-\U0001faff]")
THRICE = re.compile(r"(.{2,80}?)\1\1")
WHOLLY_REPEATED = re.compile(r"(.{4,80}?)\1+")
LONGEST_RATIO = 1.8
SLACK = 15  # Letters added to both lengths, since short lines vary more.


class Original:
    """An input line, with what each of its translations is compared to worked out once."""

    def __init__(self, text: str) -> None:
        self.text, self.bare, self.length = text, _bare(text), _length(text)
        self.digits, self.addresses = _digit_runs(text), _addresses(text)
        self.pictures = set() if text.isascii() else set(PICTURE.findall(text))

    @cached_property
    def repeats_itself(self) -> bool:
        return _loops(self.text, self.bare)

    def fault_in(self, translation: str) -> str | None:
        bare = _bare(translation)
        if not bare:
            return "empty"
        if bare == self.bare:
            return "copy"
        if _loops(translation, bare) and not self.repeats_itself:
            return "loop"
        if not 1 / LONGEST_RATIO < _length(translation) / self.length < LONGEST_RATIO:
            return "length_ratio"
        if _addresses(translation) != self.addresses:
            return "changed_url"
        digits = _digit_runs(translation)
        if digits != self.digits and _numbers(translation) != _numbers(self.text):
            return "changed_number"
        if not all(picture in translation for picture in self.pictures):
            return "lost_characters"
        return None


def _bare(text: str) -> str:
    return SPACES_AND_SIGNS.sub("", text).casefold()


def _length(text: str) -> float:
    dense = 0 if text.isascii() else len(DENSE.findall(text))
    return len(" ".join(text.split())) + dense * (LETTERS_IN_A_DENSE_CHARACTER - 1) + SLACK


def _addresses(text: str) -> list[str]:
    return sorted(ADDRESS.findall(text)) if "://" in text or "www." in text or "@" in text else []


def _digit_runs(text: str) -> list[str]:
    runs = DIGITS.findall(text)
    return [
        run if run.isascii() else "".join(str(unicodedata.digit(each)) for each in run)
        for run in runs
    ]


def _numbers(text: str) -> Counter[str]:
    """In any order, and whatever groups their digits."""
    return Counter(_digit_runs(THOUSANDS_SEPARATOR.sub("", text)))


def _loops(text: str, bare: str) -> bool:
    if len(bare) <= 160 and WHOLLY_REPEATED.fullmatch(bare) and not bare.isdigit():
        return True
    # Searching is slow, so first look for a repeated pair of words, or for unspaced text.
    words = text.split()
    if len(set(pairwise(words))) >= len(words) - 1 and max(map(len, words), default=0) < 30:
        return False
    return any(not match[1].isdigit() and len(match[0]) >= 9 for match in THRICE.finditer(bare))
