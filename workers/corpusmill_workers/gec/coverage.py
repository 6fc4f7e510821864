"""Whether a model's vocabulary, or a language's settings, fit a text."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from corpusmill_workers.engine.tokenizer import Tokenizer
from corpusmill_workers.errors import LanguageError
from corpusmill_workers.gec.language import Language
from corpusmill_workers.gec.words import WORD

ENOUGH_WORDS = 200  # To say anything of a text's language.
FEWEST_FUNCTION_WORDS = 0.06


def copies(tokenizer: Tokenizer, word: str) -> bool:
    """Whether the word comes back whole from its tokens."""
    returned = tokenizer.decode(tokenizer.encode([word]))[0]
    return len({"".join(unicodedata.normalize("NFKC", w).split()) for w in (word, returned)}) == 1


def require_vocabulary(tokenizer: Tokenizer, sample: Sequence[str], model: str) -> None:
    """Refuse a model that lacks most of the sample's words, or has them only as bytes."""
    words = _words(sample)
    known = sum(
        count
        for word, count in words.items()
        if copies(tokenizer, word) and len(tokenizer.encode([word])[0]) <= len(word)
    )
    if 2 * known < words.total():
        raise LanguageError(
            f"The vocabulary of {model} lacks most of the words of this text. "
            "Give a model for the text's language."
        )


def require_language(language: Language, sample: Sequence[str], option: str) -> None:
    words = _words(sample)
    common = sum(words[word] for word in language.omitted)
    enough = language.omitted and words.total() >= ENOUGH_WORDS
    if enough and common < FEWEST_FUNCTION_WORDS * words.total():
        raise LanguageError(
            f"{option} does not look like {language.code}: it has hardly any of that language's "
            "commonest words. Check --lang, --column and --encoding."
        )


def _words(sample: Sequence[str]) -> Counter[str]:
    found = (word for text in sample for word in WORD.findall(text[:500].lower()))
    return Counter(word for word in found if word.isalpha())
