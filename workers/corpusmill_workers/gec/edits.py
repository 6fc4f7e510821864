"""A model's rewriting of a sentence, as small changes to the original string."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from corpusmill_workers.gec.alignment import Difference, differences
from corpusmill_workers.gec.edit_types import edit_type
from corpusmill_workers.gec.words import Word, is_ordinary, split_words, written
from corpusmill_workers.languages import is_unspaced
from corpusmill_workers.sentences import has_words

MOST_WORDS_GAINED_OR_LOST = 4  # Beyond this the model has skipped or invented a clause.
FULL_STOPS = (".", "。")


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str
    type: str = ""
    confidence: float = 1.0


class Rewriting(NamedTuple):
    text: str
    # Each unsure token's log-probability, after how many characters other than spaces.
    # None where only the probability of the whole is known.
    doubts: list[tuple[int, float]] | None
    log_probability: float


def certainty(edits: Iterable[Edit]) -> float:
    """The chance that at least one is right. Clean text draws few doubtful edits at once."""
    return 1 - math.prod(1 - edit.confidence for edit in edits)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in edits:
        pieces += [text[position : edit.start], edit.replacement]
        position = edit.end
    return "".join(pieces) + text[position:]


@dataclass(frozen=True)
class EditFinder:
    language: str
    tokenised: bool
    is_foreign: Callable[[str], bool]  # Whether the model cannot be trusted to copy a word.

    def find(self, line: str, old: Sequence[Word], rewriting: Rewriting) -> Iterator[Edit]:
        new = split_words(rewriting.text, self.language)
        reached = [*accumulate((word.end - word.start for word in new), initial=0), math.inf]
        for each in differences([word.key for word in old], [word.key for word in new]):
            if not self._is_safe(old, new, each):
                continue
            score = rewriting.log_probability
            if rewriting.doubts is not None:
                # The words on either side count: a deletion is chosen in the one after, and a
                # comma may share a token with the one before.
                first, stop = reached[max(0, each.new.start - 1)], reached[each.new.stop + 1]
                score = sum(doubt for at, doubt in rewriting.doubts if first <= at < stop)
            was, now = ([word.text for word in side] for side in (old[each.old], new[each.new]))
            kind = edit_type(was, now, self.language)
            yield Edit(*self._splice(line, old, new, each), kind, round(math.exp(score), 4))

    def _is_safe(self, old: Sequence[Word], new: Sequence[Word], each: Difference) -> bool:
        removed, added = old[each.old], new[each.new]
        if (
            abs(len(removed) - len(added)) > MOST_WORDS_GAINED_OR_LOST
            or len(removed) == len(old) > 1
        ):
            return False
        if not all(map(is_ordinary, (*removed, *added))):
            return False
        before, after = ("".join(word.key for word in side) for side in (removed, added))
        if before == after and (is_unspaced(self.language) or not before.isalpha()):
            return False  # Only the tokenizer's idea of spacing.
        if not removed and each.old.start == len(old) and after in FULL_STOPS:
            return False  # Headings and items of a list do without.
        if not removed and not has_words(after) and _closes_quotation(old, each.old.start):
            return False  # House styles differ on what goes inside.
        kept = {word.text for word in added}
        return not any(
            self.is_foreign(word.text) or (word is not old[0] and _is_name(word.text))
            for word in removed
            if word.text not in kept
        )

    def _splice(
        self, line: str, old: Sequence[Word], new: Sequence[Word], each: Difference
    ) -> tuple[int, int, str]:
        """The original's spacing stays, unless the new words need another."""
        first, last = each.old.start, each.old.stop
        start = old[first - 1].end if first else old[0].start
        end = old[last].start if last < len(old) else old[-1].end
        apart = self.tokenised and not is_unspaced(self.language)

        def gap(at: int, new_at: int) -> str:
            if not 0 < new_at < len(new):
                return ""
            inside = 0 < at < len(old)
            original = line[old[at - 1].end : old[at].start] if inside else ""
            if inside and not apart and old[at].spaced == new[new_at].spaced:
                return original
            return original or " " if apart or new[new_at].spaced else ""

        added = new[each.new]
        text = " ".join(word.text for word in added) if apart else written(added)
        if "’" in line:
            text = text.replace("'", "’")
        left, right = gap(first, each.new.start), gap(last, each.new.stop)
        if not added:
            text = right and (left or right)
        elif first == last and left and right:  # The one gap must not be copied to both sides.
            text = left + text + " "
        else:
            text = left + text + right
        return _trimmed(line, start, end, text)


def _closes_quotation(words: Sequence[Word], place: int) -> bool:
    return 0 < place < len(words) and words[place].text == '"' and not words[place].spaced


def _is_name(word: str) -> bool:
    return len(word) > 1 and not word.islower() and word != word.lower()


def _trimmed(line: str, start: int, end: int, text: str) -> tuple[int, int, str]:
    """Without the white space that stays as it is."""
    same = text[: Prefix.similarity(line[start:end], text)]
    lead = len(same) - len(same.lstrip())
    start, text = start + lead, text[lead:]
    same = text[len(text) - Postfix.similarity(line[start:end], text) :]
    trail = len(same) - len(same.rstrip())
    return start, end - trail, text[: len(text) - trail]
