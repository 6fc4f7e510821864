"""Chooses how sure the fixer, and how suspicious the critic, must be for an edit to be made."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from corpusmill_workers.gec.edits import apply_edits
from corpusmill_workers.gec.scoring import Counts

if TYPE_CHECKING:
    from corpusmill_workers.gec.corrector import Verdict

CONFIDENCES = (0, 0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.995)
CERTAINTIES = (0, *(each / 100 for each in range(50, 100)), 0.995)
SUSPICIONS = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# Per cent of held-out clean sentences, at the least. Other text gets about twice the edits.
CLEAN_UNCHANGED = 97.75
NEGLIGIBLE = 0.2  # Of F0.5, given up if the critic can then skip more.
USUAL_CONFIDENCE, USUAL_SUSPICION = 0.5, 0.2


class Thresholds(NamedTuple):
    min_confidence: float = 0
    min_suspicion: float = 0
    min_certainty: float = 0


class Examined(NamedTuple):
    lines: Sequence[str]
    verdicts: "Sequence[Sequence[Verdict]]"

    def corrected(self, thresholds: Thresholds) -> list[str]:
        return [
            apply_edits(
                line,
                (
                    edit
                    for each in verdicts
                    if each.suspicion >= thresholds.min_suspicion
                    if each.is_certain(thresholds.min_certainty)
                    for edit in each.edits
                    if edit.confidence >= thresholds.min_confidence
                ),
            )
            for line, verdicts in zip(self.lines, self.verdicts, strict=True)
        ]

    def unchanged(self, thresholds: Thresholds) -> float:
        """Per cent of the lines."""
        same = sum(map(str.__eq__, self.lines, self.corrected(thresholds)))
        return 100 * same / len(self.lines) if self.lines else 100.0


def calibrate(clean: Examined, score: Callable[[Thresholds], Counts] | None) -> Thresholds:
    """The best by `score` of those that leave clean text alone; with no score, the boldest."""
    if score is None:
        grid = [(each, USUAL_SUSPICION) for each in CONFIDENCES if each >= USUAL_CONFIDENCE]
    else:
        grid = list(product(CONFIDENCES, SUSPICIONS))
    careful = [found for each in grid if (found := _careful(clean, *each))]
    careful = careful or [Thresholds(*grid[-1], CERTAINTIES[-1])]
    if score is None:
        return careful[0]
    scores = {each: score(each).f_half for each in careful}
    good = [each for each in careful if scores[each] >= max(scores.values()) - NEGLIGIBLE]
    return max(good, key=lambda each: (each.min_suspicion, scores[each]))


def _careful(clean: Examined, confidence: float, suspicion: float) -> Thresholds | None:
    """With the least certainty that leaves clean text alone, if any does."""
    tried = [Thresholds(confidence, suspicion, each) for each in CERTAINTIES]
    first = bisect_left(tried, CLEAN_UNCHANGED, key=clean.unchanged)
    return tried[first] if first < len(tried) else None
