"""The aggregator's part of `generate`: counts distinct pairs, and orders chunks until it has N."""

import math
import zlib
from array import array
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from corpusmill_workers.jobs.coordinator import lagged_basis
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.spec import Chunking, Steering

if TYPE_CHECKING:
    from corpusmill_workers.domain.copies import Seen

LEAST_RATE = 0.02
RECENT_TRIES = 1000  # How many of the latest tries the rate is judged on.
# A failure wears a term too, or one that never succeeds would come to take every prompt.
KEPT_WEAR, FAILED_WEAR = 4, 1
LATE_FILTERS = ("duplicate", "pair_score", "glossary", "domain_score")  # Last first.
CURES = {
    "domain_score": "Lower --domain-threshold",
    "pair_score": "Lower --pair-threshold, or train the kit with a better translator",
    "duplicate": "Raise --temperature, or give the kit more terms and text",
    "copy": "Raise --temperature, or give the kit more text",
    "glossary": "Check the term base's translations",
}


class Quota(Steering):
    def __init__(self, count: int, terms: int, chunking: Chunking) -> None:
        self._count, self._terms, self._chunking = count, terms, chunking
        self.most_chunks = chunking.count(round(2 * (count / LEAST_RATE + RECENT_TRIES))) + 1
        self._seen: Seen | None = None
        self._recalled = 0

    def start(self) -> Json:
        counts = {"chunks": 0, "tried": 0, "kept": 0, "covered": 0, "recent": {}}
        return counts | dict.fromkeys(("uses", "failures"), _packed(array("I", [0] * self._terms)))

    def basis(self, index: int) -> int:
        return lagged_basis(index)

    def recall(self, chunks: int, summary_of: Callable[[int], Json]) -> None:
        if self._seen is None or self._recalled > chunks:
            from corpusmill_workers.domain.copies import Seen

            self._seen, self._recalled = Seen(), 0
        while self._recalled < chunks:
            self._admit(summary_of(self._recalled))

    def observe(self, state: Json, summary: Json) -> Json:
        fresh, tried = self._admit(summary), len(summary["prompted"])
        uses, failures = _unpacked(state["uses"]), _unpacked(state["failures"])
        kept = dict(list(fresh.items())[: self._count - state["kept"]])
        for place, term in enumerate(summary["prompted"]):
            failures[term] += place not in fresh
            for each in kept.get(place, ()):
                uses[each] += 1
        duplicates = len(summary["passed"]) - len(fresh)
        recent = Counter(summary["reasons"] | {"duplicate": duplicates, "kept": len(fresh)})
        fading = math.exp(-tried / RECENT_TRIES)
        recent.update({name: round(value * fading, 3) for name, value in state["recent"].items()})
        return {
            "chunks": state["chunks"] + 1,
            "tried": state["tried"] + tried,
            "kept": state["kept"] + len(kept),
            "covered": len(uses) - uses.count(0),
            "recent": dict(recent),
            "uses": _packed(uses),
            "failures": _packed(failures),
        }

    def ordered(self, state: Json) -> int:
        if state["kept"] == self._count or self.failure(state):
            return state["chunks"]
        tries = (self._count - state["kept"]) / max(LEAST_RATE, _rate(state))
        return max(state["chunks"] + 1, self._chunking.count(state["tried"] + round(tries)))

    def failure(self, state: Json) -> str | None:
        collapsed = state["tried"] >= RECENT_TRIES and _rate(state) < LEAST_RATE
        if state["kept"] == self._count or not (collapsed or state["chunks"] == self.most_chunks):
            return None
        reason = _strictest(state["recent"])
        return (
            f"It stopped at {state['kept']:,} of {self._count:,} pairs, with {_rate(state):.1%} "
            f"of its latest tries kept. The strictest filter is {reason.replace('_', ' ')}. "
            f"{CURES.get(reason, 'Train the kit on more text')}."
        )

    def measures(self, state: Json) -> dict[str, float]:
        if not state["tried"]:
            return {}
        rate = round(_rate(state), 3)
        return {"kept": state["kept"], "acceptance_rate": rate, "terms_covered": state["covered"]}

    def _admit(self, summary: Json) -> dict[int, list[int]]:
        """The terms of each pair that is like no earlier one, by its place in the chunk."""
        assert self._seen is not None
        self._recalled += 1
        passed, seen = summary["passed"], self._seen
        return {place: terms for place, hashes, terms in passed if seen.admit(b64decode(hashes))}


def wear(state: Json) -> list[int]:
    """How little each term needs another prompt."""
    counts = zip(_unpacked(state["uses"]), _unpacked(state["failures"]), strict=True)
    return [KEPT_WEAR * uses + FAILED_WEAR * failures for uses, failures in counts]


def _rate(state: Json) -> float:
    return state["recent"]["kept"] / sum(state["recent"].values()) if state["tried"] else 1.0


def _strictest(recent: dict[str, float]) -> str:
    """A late filter sees few tries, so it is judged by the share of those that it rejects."""
    shares = {name: count / sum(recent.values()) for name, count in recent.items()}
    seen = recent["kept"]
    for name in LATE_FILTERS:
        seen += recent.get(name, 0)
        shares[name] = recent.get(name, 0) / (seen + 1)
    return max(shares, key=shares.__getitem__)


def _packed(counts: "array[int]") -> str:
    return b64encode(zlib.compress(counts.tobytes(), 1)).decode()


def _unpacked(text: str) -> "array[int]":
    return array("I", zlib.decompress(b64decode(text)))
