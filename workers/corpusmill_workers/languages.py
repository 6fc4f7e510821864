"""Language codes, and the few facts about writing systems that the methods need."""

import re

from corpusmill_workers.errors import LanguageError

UNSPACED = {"zh", "ja", "th", "lo", "km", "my", "bo", "yue"}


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


def primary(code: str) -> str:
    return re.split("[-_]", code)[0].lower()


def is_unspaced(code: str) -> bool:
    return primary(code) in UNSPACED
