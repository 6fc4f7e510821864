"""A tokenizer's own results, from tables of the words and tokens that it has met.

A GPU decodes faster than a core can tokenise, and most of that work is repeated.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import regex

from corpusmill_workers.engine.tokenizer import Tokenizer

UNKNOWN = "\uffff"  # In decoded text, the unknown token. Unicode keeps this code out of real text.
PART_OF_A_CHARACTER = "\ufffd"
WORD_START = "▁"
FEWEST_TEXTS = 500  # Fewer do not repay a look through the vocabulary.
MOST_CHARACTERS = 2_000_000  # Of all the words that are remembered.
# Marks and control characters may join a word to the space beside it.
JOINING = regex.compile(r"[\p{M}\p{C}▁]")
SPANS_WORDS = re.compile(rf".{WORD_START}|\s")


class Codec:
    """Safe to share between threads."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._words: dict[str, list[int]] = {}
        self._characters = 0
        self._pieces: dict[int, str] = {}

    def encode(self, texts: list[str]) -> list[list[int]]:
        if len(texts) < FEWEST_TEXTS or not self._is_word_by_word:
            return self._tokenizer.encode(texts)
        if self._characters > MOST_CHARACTERS:
            self._words, self._characters = {}, 0
        known, parts = self._words, [_parts(text) for text in texts]
        new = list(set(chain.from_iterable(parts)).difference(known))
        known.update(zip(new, self._tokenizer.encode(new), strict=True))
        self._characters += sum(map(len, new))
        return [list(chain.from_iterable(map(known.__getitem__, each))) for each in parts]

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        """Stripped, and with UNKNOWN where the tokenizer would drop an unknown token."""
        if not self._learn(set(chain.from_iterable(sequences)).difference(self._pieces)):
            return list(map(self._decode_whole, sequences))
        piece = self._pieces.__getitem__
        texts = ["".join(map(piece, ids)).strip() for ids in sequences]
        return [
            self._decode_whole(ids) if PART_OF_A_CHARACTER in text else text
            for ids, text in zip(sequences, texts, strict=True)
        ]

    @cached_property
    def _is_word_by_word(self) -> bool:
        encode = self._tokenizer.encode
        whole, first, second = encode(["one word", "one", "word"])
        vocabulary = self._tokenizer.vocabulary
        return (
            whole == first + second
            and WORD_START in vocabulary
            and not any(map(SPANS_WORDS.search, vocabulary))
        )

    def _learn(self, tokens: set[int]) -> bool:
        """Each is decoded between two others, since spaces at the ends are dropped."""
        decode = self._tokenizer.decode
        candidates = chain(tokens, self._pieces.copy())
        anchor = next((each for each in candidates if decode([[each]])[0].strip().isalnum()), None)
        if anchor is None:
            return False
        once, twice, *texts = decode(
            [[anchor], [anchor, anchor], *([anchor, token, anchor] for token in tokens)]
        )
        for token, text in zip(tokens, texts, strict=True):
            spelled = text[len(once) : len(once) - len(twice)]
            self._pieces[token] = UNKNOWN if token == self._tokenizer.unknown else spelled
        return True

    def _decode_whole(self, ids: Sequence[int]) -> str:
        """The unknown token's place is lost here, so two marks, which nothing restores, end it."""
        marks = 2 * UNKNOWN if self._tokenizer.unknown in ids else ""
        return self._tokenizer.decode([ids])[0].strip() + marks


def _parts(text: str) -> list[str]:
    """Text that may spell a special token is left whole, since the tokenizer sets it apart."""
    is_plain = text.isprintable() if text.isascii() else not JOINING.search(text)
    return text.split(" ") if is_plain and "<" not in text else [text]
