"""Where two sequences of words differ."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

FARTHEST_MOVE = 4  # Words that a moved phrase may pass over.


class Difference(NamedTuple):
    old: slice
    new: slice


def differences(old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    """Neighbouring changes count as one, and so do the two ends of a move."""
    found: list[Difference] = []
    for step in Levenshtein.opcodes(old, new):
        if step.tag == "equal":
            continue
        each = Difference(
            slice(step.src_start, step.src_end), slice(step.dest_start, step.dest_end)
        )
        if found and (between := step.src_start - found[-1].old.stop) <= FARTHEST_MOVE:
            both = Difference(
                slice(found[-1].old.start, step.src_end), slice(found[-1].new.start, step.dest_end)
            )
            if not between or is_reordering(old[both.old], new[both.new]):
                found[-1] = both
                continue
        found.append(each)
    return found


def is_reordering(old: Sequence[str], new: Sequence[str]) -> bool:
    return len(old) > 1 and sorted(map(str.lower, old)) == sorted(map(str.lower, new))
