"""Whether a translation has the numbers of its line, however each language writes them."""

import re
import unicodedata
from collections import Counter
from decimal import Decimal
from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

from corpusmill_workers.translate.number_words import LARGE, as_key, number_words

GROUPED = re.compile(r"(?<!\d)(?!0)\d{1,3}(?:[.,'’\s٬]\d{3})+(?!\d)")
DIGITS = re.compile(r"\d+")
# Square and cubic metres, and the Canadian French for per cent.
NO_NUMBER = re.compile(r"(?<=\bm)[23]\b|(?<=\b[kc]m)[23]\b|\bp\. ?100\b")
HALF_OF_DAY = r" ?(?P<half>[ap])\.? ?m\b"
UNTIL = re.compile(rf"(?: ?[-–] ?| to | and | until )\d\d?(?:[:.]\d\d)?{HALF_OF_DAY}")
CLOCK = rf"(?P<hour>\d\d?)(?:(?:[:.]| ?h ?| uhr )(?P<minute>[0-5]\d))?(?![.,]?\d)(?:{HALF_OF_DAY})?"
DECADE = re.compile(r"['’]?s\b|er\b")
ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
ROMAN = {"x" * (n // 10) + ROMAN_UNITS[n % 10]: n for n in range(2, 40) if n not in (5, 10)}

Reading = Decimal | tuple[int, int]  # A quantity, or an hour and its minutes.


class Number(NamedTuple):
    readings: frozenset[Reading]
    in_digits: bool  # One in words need have no counterpart, since "a pair" may be "two".
    multiple: Decimal | None  # The 2 of "2 million".


def same_numbers(line: str, translation: str, languages: tuple[str, str]) -> bool:
    """In any order. Each number in digits must be on the other side, in digits or in words."""
    if _runs(line) == _runs(translation):
        return True
    ours, theirs = list(_numbers(line, languages[0])), list(_numbers(translation, languages[1]))
    # Like is paired with like first, so that a word stands for digits only if it is left over.
    for kinds in ((True, True), (False, False), (True, False), (False, True)):
        for number in [each for each in ours if each.in_digits == kinds[0]]:
            fitting = (each for each in theirs if each.readings & number.readings)
            if other := next((each for each in fitting if each.in_digits == kinds[1]), None):
                ours.remove(number)
                theirs.remove(other)
    return not any(number.in_digits for number in ours + theirs)


def has_scale(line: str, language: str) -> bool:
    """A cheap test for a word such as million, without which `same_scales` holds."""
    return bool(number_words(language).large.search(line.lower()))


def same_scales(line: str, translation: str, languages: tuple[str, str]) -> bool:
    """False for "2 billion" against "2 Millionen". A word that is not known proves nothing."""
    ours, theirs = _numbers(line, languages[0]), _numbers(translation, languages[1])
    return _unmatched(ours, theirs).isdisjoint(_unmatched(theirs, ours))


def _unmatched(numbers: tuple[Number, ...], others: tuple[Number, ...]) -> set[Decimal]:
    found = {reading for other in others for reading in other.readings}
    return {each.multiple for each in numbers if each.multiple and found.isdisjoint(each.readings)}


def digit_runs(text: str) -> list[str]:
    return [
        run if run.isascii() else "".join(str(unicodedata.digit(each)) for each in run)
        for run in DIGITS.findall(text)
    ]


def _runs(text: str) -> Counter[str]:
    return Counter(digit_runs(_ungrouped(text)))


def _ungrouped(text: str) -> str:
    return GROUPED.sub(lambda match: "".join(DIGITS.findall(match[0])), text)


@cache
def _patterns(language: str) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    words = number_words(language)
    roman = rf"\b(?P<roman>{'|'.join(ROMAN)})(?:e|ème)?\b"
    number = rf"(?P<digits>\d+(?:[.,]\d+(?![.,]?\d))?)|{words.word}|{roman}"
    return re.compile(number), re.compile(rf"[ -]?({words.scale})"), re.compile(CLOCK)


@lru_cache(maxsize=8)  # A line is compared with each of its variants.
def _numbers(text: str, language: str) -> tuple[Number, ...]:
    text = _ungrouped(NO_NUMBER.sub("", unicodedata.normalize("NFKC", text).lower()))
    (number, scale, clock), words = _patterns(language), number_words(language)
    found, end = [], 0
    while match := number.search(text, end):
        end, scales, word = match.end(), [], as_key(match["word"] or "")
        while following := scale.match(text, end):
            end = following.end()
            scales.append(words.scales[as_key(following[1])])
        if digits := match["digits"]:
            value = Decimal(digits.replace(",", "."))
        else:
            value = Decimal(words.values[word] if word else ROMAN[match["roman"]])
        readings: set[Reading] = {value * prod(scales) if scales else value}
        if word in words.articles and not scales:
            continue
        if not scales and digits and (time := clock.match(text, match.start())):
            readings = _times(time) | (readings if time.end() == end else set())
            end = time.end()
        if digits and 1900 < value < 2000 and not value % 10 and DECADE.match(text, end):
            readings.add(value - 1900)
        multiple = value if prod(scales) >= LARGE else None
        found.append(Number(frozenset(readings), bool(digits), multiple))
    return tuple(found)


def _times(time: re.Match[str]) -> set[Reading]:
    """On the 24-hour clock, and as it is written. A full hour is a plain number."""
    hour, minute = int(time["hour"]), int(time["minute"] or 0)
    hours = {hour}
    if hour <= 12 and (half := time if time["half"] else UNTIL.match(time.string, time.end())):
        hours.add(hour % 12 + 12 * (half["half"] == "p"))
    if 0 in hours and (time["minute"] or time["half"]):
        hours.add(24)
    return {(each, minute) if minute else Decimal(each) for each in hours}
