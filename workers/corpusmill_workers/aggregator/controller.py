"""Steers the drop rate to a target pairwise BLEU.

log(-log BLEU) is close to a straight line in log(drop rate). So each chunk, from the rate it
really used and the BLEU it gave, implies the rate that would have hit the target. The controller
averages those. Late feedback cannot make it overshoot, as it would an error-driven controller.
"""

import math
from dataclasses import dataclass

from corpusmill_workers.jobs.coordinator import WINDOW
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.spec import Steering

UNSTEERED_CHUNKS = 4
SLOPE = 0.65  # Between 0.4 and 1 as measured; the average converges for any below twice this.
MEMORY = 0.85  # How much of its weight the past keeps at each chunk.
TOLERANCE = 2.0  # Points of BLEU that a rate held at a bound may miss by, unreported.


@dataclass(frozen=True)
class DropRateController(Steering):
    first_rate: float
    target: float | None  # None holds the rate, and only measures.
    lowest: float
    highest: float

    def start(self) -> Json:
        return {"drop_rate": self.first_rate, "weight": 0.0, "chunks": 0}

    def basis(self, index: int) -> int:
        if self.target is None or index < UNSTEERED_CHUNKS:
            return 0
        return max(index // 2, index - WINDOW) + 1

    def observe(self, state: Json, summary: Json) -> Json:
        from corpusmill_workers.aggregator.bleu import pairwise_bleu

        sample = summary["sample"]
        words = sum(sentence.count(" ") + 1 for sentence in sample[0])
        if len(sample) < 2 or not words:
            return state | {"latest": None}
        return self.update(state, summary["drop_rate"], pairwise_bleu(sample), words)

    def update(self, state: Json, rate: float, bleu: float, words: int) -> Json:
        weight = state["weight"] * MEMORY + words

        def averaged(name: str, value: float) -> float:
            earlier = state.get(name, value)
            return round(earlier + (value - earlier) * words / weight, 6)

        updated: Json = state | {
            "weight": round(weight, 3),
            "chunks": state["chunks"] + 1,
            "pairwise_bleu": averaged("pairwise_bleu", bleu),
            "latest": {"drop_rate": rate, "pairwise_bleu": round(bleu, 2)},
        }
        if self.target is not None:
            step = (_distance(self.target) - _distance(bleu)) / SLOPE
            # A freak chunk, such as one of identical lines, may ask for a factor of e at most.
            updated["log_rate"] = averaged("log_rate", math.log(rate) + max(-1, min(1, step)))
            wanted = float(f"{math.exp(updated['log_rate']):.3g}")
            updated["drop_rate"] = max(self.lowest, min(self.highest, wanted))
        return updated

    def measures(self, state: Json) -> dict[str, float]:
        shown = {"drop_rate": state["drop_rate"]}
        if "pairwise_bleu" in state:
            shown["pairwise_bleu"] = round(state["pairwise_bleu"], 1)
        return shown

    def notes(self, state: Json) -> list[str]:
        latest = state.get("latest")
        if self.target is None or not latest or latest["drop_rate"] != state["drop_rate"]:
            return []
        rate, bleu = state["drop_rate"], state["pairwise_bleu"]
        miss = min(abs(each - self.target) for each in (bleu, latest["pairwise_bleu"]))
        if miss < TOLERANCE or rate != (self.highest if bleu > self.target else self.lowest):
            return []
        cure = (
            "Raise --max-drop-rate or --target-bleu, or use --scope layers"
            if bleu > self.target
            else "Lower --min-drop-rate or --target-bleu"
        )
        return [
            f"A pairwise BLEU of {self.target:g} is out of reach: the drop rate is at its bound, "
            f"{rate:g}, and pairwise BLEU is {bleu:.0f}. {cure}."
        ]


def _distance(bleu: float) -> float:
    return math.log(-math.log(max(0.5, min(99.5, bleu)) / 100))
