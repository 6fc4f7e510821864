"""The form in which words are compared: letters, or the pinyin that Chinese is typed in."""

from collections.abc import Callable
from functools import cache
from typing import Literal

from corpusmill_workers.errors import UsageError, how_to_install

Spelling = Literal["letters", "pinyin"]


@cache
def speller(spelling: Spelling) -> Callable[[str], str]:
    if spelling == "letters":
        return str.lower
    try:
        from pypinyin import lazy_pinyin
    except ImportError as error:
        raise UsageError(f"This language needs pypinyin. {how_to_install('gec')}") from error
    return cache(lambda word: "".join(lazy_pinyin(word)))
