"""Precision, recall and F0.5 of corrections, by the spans and texts of their edits."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from corpusmill_workers.errors import UsageError, how_to_install
from corpusmill_workers.gec.alignment import differences
from corpusmill_workers.gec.words import looks_tokenised, tokens_of
from corpusmill_workers.languages import is_unspaced, primary

Span = tuple[int, int, str]  # The tokens from one place to another, and what they become.
Tokens = tuple[str, ...]
Aligner = Callable[[Tokens, Tokens], frozenset[Span]]


class Reference(NamedTuple):
    source: str
    corrections: list[str]  # One for each annotator. With none, the sentence is not scored.
    edits: list[list[Span]] | None = None  # Each annotator's own, if the file gives them.


class Counts(NamedTuple):
    right: int = 0
    wrong: int = 0
    missed: int = 0

    @property
    def precision(self) -> float:
        return 100 * self.right / (self.right + self.wrong) if self.wrong else 100.0

    @property
    def recall(self) -> float:
        return 100 * self.right / (self.right + self.missed) if self.missed else 100.0

    @property
    def f_half(self) -> float:
        precision, recall = self.precision, self.recall
        return 1.25 * precision * recall / (0.25 * precision + recall) if recall else 0.0

    def measures(self) -> dict[str, float]:
        figures = {"precision": self.precision, "recall": self.recall, "f0.5": self.f_half}
        return {name: round(value, 2) for name, value in figures.items()}


class Scorer:
    """Remembers its alignments, so that scoring many similar outputs is cheap."""

    def __init__(self, references: Sequence[Reference], language: str, realign: bool = False):
        self.method = scoring_method(language)
        self._align = cache(errant_aligner() if self.method == "errant" else _align_exactly)
        sources = [each.source for each in references]
        self.tokenised = any(each.edits for each in references) or looks_tokenised(sources)
        self._sources = [self._tokens(source, self.tokenised) for source in sources]
        # A file's spans count its own tokens, which are seldom single characters.
        given = all(each.edits for each in references) and self.method != "characters"
        self.realigned = realign or not given
        self._gold = [
            [self._edits(source, text, self.tokenised) for text in each.corrections]
            if self.realigned or each.edits is None
            else [frozenset((start, end, text) for start, end, text in own) for own in each.edits]
            for source, each in zip(self._sources, references, strict=True)
        ]

    def score(self, outputs: Sequence[str], tokenised: bool) -> Counts:
        """As ERRANT does, each sentence is held to the annotator who leaves the best total."""
        total = Counts()
        for source, annotators, output in zip(self._sources, self._gold, outputs, strict=True):
            made = self._edits(source, output, tokenised)
            totals = (
                Counts(
                    total.right + len(made & gold),
                    total.wrong + len(made - gold),
                    total.missed + len(gold - made),
                )
                for gold in annotators
            )
            total = max(totals, key=_merit, default=total)
        return total

    def _edits(self, source: Tokens, text: str, tokenised: bool) -> frozenset[Span]:
        tokens = self._tokens(text, tokenised)
        return frozenset() if tokens == source else self._align(source, tokens)

    def _tokens(self, text: str, tokenised: bool) -> Tokens:
        if self.method == "characters":
            return tuple("".join(text.split()))
        return tuple(tokens_of(text, tokenised))


def scoring_method(language: str) -> str:
    if primary(language) == "en":
        return "errant"
    return "characters" if is_unspaced(language) else "words"


def _merit(counts: Counts) -> tuple[float, int, int, int]:
    return round(counts.f_half, 2), counts.right, -counts.wrong, -counts.missed


def _align_exactly(old: Tokens, new: Tokens) -> frozenset[Span]:
    return frozenset(
        (each.old.start, each.old.stop, " ".join(new[each.new])) for each in differences(old, new)
    )


@cache
def errant_aligner() -> Aligner:
    try:
        import errant

        annotator: Any = errant.load("en")
    except (ImportError, OSError) as error:
        raise UsageError(
            f"Scoring English needs ERRANT and spaCy's English model. {how_to_install('gec')} "
            "&& python -m spacy download en_core_web_sm"
        ) from error
    parse = cache(lambda tokens: annotator.parse(" ".join(tokens)))

    def align(old: Tokens, new: Tokens) -> frozenset[Span]:
        edits = annotator.merge(annotator.align(parse(old), parse(new)))
        return frozenset((edit.o_start, edit.o_end, edit.c_str) for edit in edits)

    return align
