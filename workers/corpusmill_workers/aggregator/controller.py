"""Steers one setting, the drop rate or the temperature, to a target pairwise BLEU.

log(-log BLEU) is close to a straight line in log(setting). So each chunk, from the level it really
used and the BLEU it gave, implies the level that would have hit the target. The controller
averages those. Late feedback cannot make it overshoot, as it would an error-driven controller.
"""

import math
from dataclasses import dataclass

from corpusmill_workers.jobs.coordinator import lagged_basis
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.spec import Steering

MEMORY = 0.85  # How much of its weight the past keeps at each chunk.
TOLERANCE = 2.0  # Points of BLEU that a level held at a bound may miss by, unreported.


@dataclass(frozen=True)
class DiversityController(Steering):
    first: float
    target: float | None  # None holds the level, and only measures.
    lowest: float
    highest: float
    knob: str  # The setting's name.
    slope: float  # Of that line. The average converges for any true slope below twice this.

    def start(self) -> Json:
        return {self.knob: self.first, "weight": 0.0, "chunks": 0}

    def basis(self, index: int) -> int:
        return 0 if self.target is None else lagged_basis(index)

    def observe(self, state: Json, summary: Json) -> Json:
        from corpusmill_workers.aggregator.bleu import pairwise_bleu

        sample = summary["sample"]
        words = sum(sentence.count(" ") + 1 for sentence in sample[0])
        if len(sample) < 2 or not words:
            return state | {"latest": None}
        return self.update(state, summary[self.knob], pairwise_bleu(sample), words)

    def update(self, state: Json, level: float, bleu: float, words: int) -> Json:
        weight = state["weight"] * MEMORY + words

        def averaged(name: str, value: float) -> float:
            earlier = state.get(name, value)
            return round(earlier + (value - earlier) * words / weight, 6)

        updated: Json = state | {
            "weight": round(weight, 3),
            "chunks": state["chunks"] + 1,
            "pairwise_bleu": averaged("pairwise_bleu", bleu),
            "latest": {self.knob: level, "pairwise_bleu": round(bleu, 2)},
        }
        if self.target is not None:
            step = (_distance(self.target) - _distance(bleu)) / self.slope
            # A freak chunk, such as one of identical lines, may ask for a factor of e at most.
            updated["log_rate"] = averaged("log_rate", math.log(level) + max(-1, min(1, step)))
            wanted = float(f"{math.exp(updated['log_rate']):.3g}")
            updated[self.knob] = max(self.lowest, min(self.highest, wanted))
        return updated

    def measures(self, state: Json) -> dict[str, float]:
        shown = {self.knob: state[self.knob]}
        if "pairwise_bleu" in state:
            shown["pairwise_bleu"] = round(state["pairwise_bleu"], 1)
        return shown

    def notes(self, state: Json) -> list[str]:
        latest = state.get("latest")
        if self.target is None or not latest or latest[self.knob] != state[self.knob]:
            return []
        level, bleu = state[self.knob], state["pairwise_bleu"]
        miss = min(abs(each - self.target) for each in (bleu, latest["pairwise_bleu"]))
        if miss < TOLERANCE or level != (self.highest if bleu > self.target else self.lowest):
            return []
        option = self.knob.replace("_", "-")
        wider = ", or use --scope layers" if self.knob == "drop_rate" else ""
        cure = (
            f"Raise --max-{option} or --target-bleu{wider}"
            if bleu > self.target
            else f"Lower --min-{option} or --target-bleu"
        )
        return [
            f"A pairwise BLEU of {self.target:g} is out of reach: the {option.replace('-', ' ')} "
            f"is at its bound, {level:g}, and pairwise BLEU is {bleu:.0f}. {cure}."
        ]


def _distance(bleu: float) -> float:
    return math.log(-math.log(max(0.5, min(99.5, bleu)) / 100))
