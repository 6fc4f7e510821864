"""What makes a text one whole sentence, whether a corpus or the generator offers it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from corpusmill_workers.domain.words import split_words
from corpusmill_workers.languages import is_unspaced, primary
from corpusmill_workers.sentences import sentence_spans

FEWEST_WORDS, MOST_WORDS = 5, 50
CHARACTERS_IN_A_WORD = 2  # Where words are not spaced, `split_words` gives characters.
# Signs and huge words pass the count of words. spaCy refuses a text past its `max_length`.
MOST_CHARACTERS = 1000
ENDING = re.compile(r"""[.?!。？！।؟۔։።។။།][\s"'”’»)“‘«」』）]*$""")
BRACKETS = {"(": ")", "[": "]", "{": "}", "（": "）"}
REPEATED_RUN = 3  # Words.


def flaw_in(text: str, language: str) -> str | None:
    words = [word.lower() for word in split_words(text) if word[0].isalnum()]
    unit = CHARACTERS_IN_A_WORD if is_unspaced(language) else 1
    if not FEWEST_WORDS * unit <= len(words) <= MOST_WORDS * unit or len(text) > MOST_CHARACTERS:
        return "length"
    unbalanced = text.count('"') % 2 or any(
        text.count(a) != text.count(b) for a, b in BRACKETS.items()
    )
    unended = not ENDING.search(text) and primary(language) not in ("th", "lo")
    unopened = text[0].islower() and text[0].title() != text[0]  # Georgian opens with no capital.
    if unbalanced or unended or unopened or len(sentence_spans(text, language)) > 1:
        return "malformed"
    runs = Counter(zip(*(words[n:] for n in range(REPEATED_RUN * unit)), strict=False))
    return "repetition" if max(runs.values()) > 1 else None


def whole_sentences(lines: Iterable[str], language: str) -> Iterator[str]:
    for line in map(" ".join, map(str.split, lines)):
        texts = (line[start:end] for start, end in sentence_spans(line, language))
        yield from (text for text in texts if not flaw_in(text, language))
