"""Language codes, and the few facts about writing systems that the methods need."""

import re
from collections.abc import Sequence
from functools import cache

from corpusmill_workers.errors import LanguageError

UNSPACED = {"zh", "ja", "th", "lo", "km", "my", "bo", "yue"}
DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")


def standard(code: str) -> str:
    """The BCP 47 form of a code such as de, deu, de_DE or deu_Latn."""
    import langcodes

    try:
        language = langcodes.Language.get(code.removesuffix("_XX"))
        if language.language and language.is_valid():
            return language.to_tag()
    except ValueError:
        pass
    raise LanguageError(f"{code!r} is not a language code. Use one such as de, pt-BR or zho_Hant.")


@cache
def primary(code: str) -> str:
    """The language alone, in two letters where it has such a code."""
    language = re.split("[-_]", code)[0].lower()
    return language if len(language) == 2 else standard(language).replace("cmn", "zh")


def is_unspaced(code: str) -> bool:
    return primary(code) in UNSPACED


def guess_language(texts: Sequence[str]) -> str:
    """For scoring, where all that matters is whether words are spaced."""
    sample = "".join("".join(texts[:100]).split())
    return "zh" if 2 * len(DENSE.findall(sample)) > len(sample) else "en"
