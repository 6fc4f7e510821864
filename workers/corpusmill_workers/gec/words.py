"""Text as words that know their place, and as a model should see it."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from corpusmill_workers.languages import is_unspaced
from corpusmill_workers.sentences import has_words, sentence_spans

_CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}]"  # Scripts in which each character is a word.
_LETTER = r"[\w--\p{Han}--\p{Hiragana}--\p{Katakana}]"
_CLITIC = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\b"
WORD = regex.compile(
    rf"""[A-Za-z]++(?=\s)  # Only a quicker way to the commonest case.
    | (?:https?://|www\.)[!-~]*[\w/=\#&%--{_CHARACTER}]
    | \{{+[^{{}}\s]{{0,40}}\}}+ | </?\w{{1,20}}/?> | \[[A-Z_]+\] | %[sd]\b | `[^`\s]+`
    | {_CLITIC}
    | [@\#]?{_LETTER}(?:(?!{_CLITIC})(?:{_LETTER}|[-./@'’+](?={_LETTER})|(?<=\d)[,:](?=\d)))*
    | \.\.+ | --+ | `` | '' | (?=\S)\X""",
    regex.VERBOSE | regex.V1,
)
CHARACTER = regex.compile(_CHARACTER)
CLINGS_LEFT = regex.compile(rf"[,.;:!?%)\]]|\.\.+|{_CLITIC}")
CLINGS_RIGHT = regex.compile(r"[(\[$£€]")
ORDINARY = regex.compile(r"'?[\p{L}\p{M}]+(?:[-'][\p{L}\p{M}]+)*|[.,;:!?、。]")
SET_APART = regex.compile(r"\S [,.;?!，。？！](?: |$)|\w n't\b")
SET_CLOSE = regex.compile(r"[^\W\d][,;?!](?: |$)|\w\.$|\w[，。？！]")
QUOTES = str.maketrans("‘’“”", "''\"\"")


class Word(NamedTuple):
    text: str  # With straight quotes, which every model knows.
    start: int
    end: int
    spaced: bool  # Whether ordinary writing has a space before it.

    @property
    def key(self) -> str:
        """Equal for spellings that a tokenizer may not keep apart."""
        return unicodedata.normalize("NFKC", self.text)


def split_words(text: str, language: str, start: int = 0, end: int | None = None) -> list[Word]:
    """Tokenised text gives the same words and spacing as the raw text that it came from."""
    words: list[Word] = []
    unspaced, in_quotes, opened = is_unspaced(language), False, False
    reached = len(text)  # So that the first word has no space before it.
    for match in WORD.finditer(text, start, end):
        word, (first, last) = match[0], match.span()
        spaced, reached = first > reached and not opened, last
        if word.isalpha() and not unspaced:  # Most words need nothing that follows.
            words.append(Word(word, first, last, spaced))
            opened = False
            continue
        word = '"' if word in ("``", "''") else word.translate(QUOTES)
        # Only a quotation mark that stands alone needs its side worked out.
        loose = word == '"' and not text[last : last + 1].strip()
        if spaced and unspaced:
            spaced = _is_alphabetic(words[-1].text) and _is_alphabetic(word)
        elif spaced:
            spaced = not (CLINGS_LEFT.fullmatch(word) or (loose and in_quotes))
        opened = bool(CLINGS_RIGHT.fullmatch(word)) or (
            loose and not in_quotes and (spaced or not words)
        )
        in_quotes ^= word == '"'
        words.append(Word(word, first, last, spaced))
    return words


def _is_alphabetic(word: str) -> bool:
    return word[0].isalnum() and not CHARACTER.match(word)


def written(words: Iterable[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words).lstrip()


def split_sentences(line: str, language: str, most_words: int) -> list[list[Word]]:
    """A longer sentence is cut, after punctuation if there is any."""
    sentences = []
    for start, end in sentence_spans(line, language):
        words, first = split_words(line, language, start, end), 0
        while len(words) - first > most_words:
            places = range(first + most_words, first + most_words // 3, -1)
            cut = next((at for at in places if words[at - 1].key in ",;:.!?。"), places[0])
            sentences.append(words[first:cut])
            first = cut
        sentences.append(words[first:])
    return [words for words in sentences if any(has_words(word.text) for word in words)]


def is_ordinary(word: Word) -> bool:
    """Not a number, an address, a placeholder, a bracket or a symbol."""
    return ORDINARY.fullmatch(word.key) is not None


def looks_tokenised(lines: Sequence[str], otherwise: bool = False) -> bool:
    apart = sum(SET_APART.search(line) is not None for line in lines)
    close = sum(SET_CLOSE.search(line) is not None for line in lines)
    return otherwise if apart == close else apart > close


def tokens_of(text: str, tokenised: bool) -> list[str]:
    return text.split() if tokenised else WORD.findall(text)
