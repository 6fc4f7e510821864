"""A sentence that is being spoiled. Its words keep their places, and each changes at most once."""

from corpusmill_workers.gec.noise.lexicon import Lexicon
from corpusmill_workers.gec.words import CLINGS_LEFT, is_ordinary, split_words
from corpusmill_workers.languages import is_unspaced


class Sentence:
    def __init__(self, text: str, language: str, lexicon: Lexicon) -> None:
        words = split_words(text, language)
        ends = [0, *(word.end for word in words)]
        self.space = "" if is_unspaced(language) else " "
        self.spellings = [text[word.start : word.end] for word in words]
        self.gaps = [text[end : word.start] for end, word in zip(ends, words, strict=False)]
        self.words = [word.text for word in words]  # As the lexicon has them.
        self.free = [place for place, word in enumerate(words) if is_ordinary(word)]
        self.errors: list[str] = []
        self._pieces = [gap + word for gap, word in zip(self.gaps, self.spellings, strict=True)]
        self._tail = text[ends[-1] :]
        first = self.words[0] if words else ""
        self._capitalised = first[:1].isupper()
        if lexicon.counts.get(first.lower(), 0) > 2 * lexicon.counts.get(first, 0):
            self.words[0] = first.lower()
            self._pieces[0] = self._pieces[0].lower()

    def __str__(self) -> str:
        text = "".join(self._pieces).lstrip()
        if self._capitalised:
            text = text[:1].upper() + text[1:]
        return "".join(self.gaps[:1]) + text + self._tail

    def around(self, place: int, reach: int) -> tuple[str, str]:
        """The clean text before and after a word."""
        clean = [gap + word for gap, word in zip(self.gaps, self.words, strict=True)]
        return "".join(clean[:place][-reach:]), "".join(clean[place + 1 :][:reach])

    def neighbours(self, place: int) -> tuple[str, str, str]:
        """A clean word between those beside it, which are empty at the sentence's ends."""
        previous, word, following = ["", *self.words, ""][place : place + 3]
        return previous, word, following

    def reserve(self, place: int) -> None:
        if place in self.free:
            self.free.remove(place)

    def replace(self, place: int, word: str) -> None:
        self._put(place, self.gaps[place] + word)

    def delete(self, place: int) -> None:
        following = self._pieces[place + 1 : place + 2]
        # The space must stay if a word leans on the deleted one, as after a dash.
        leaning = bool(following) and following[0][:1].isalnum()
        self._put(place, self.gaps[place] or self.space if leaning else "")

    def insert(self, place: int, word: str) -> None:
        """Before the word at `place`."""
        gap, rest = self.gaps[place], self._pieces[place].lstrip()
        if CLINGS_LEFT.fullmatch(word):
            self._put(place, word + (gap or self.space * rest[:1].isalnum()) + rest)
        elif place and not gap and CLINGS_LEFT.fullmatch(self.words[place]):
            self._put(place, self.space + word + rest)
        else:
            self._put(place, gap + word + self.space + rest)

    def _put(self, place: int, piece: str) -> None:
        self._pieces[place] = piece
        self.reserve(place)
