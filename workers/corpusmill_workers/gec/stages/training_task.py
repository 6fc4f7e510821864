"""A chunk of a `train gec` job, with what every one of them needs to know."""

import random
from typing import TYPE_CHECKING, Literal

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.gec.folder import CorrectorSettings
from corpusmill_workers.gec.specs import NoisingSpec, TrainGecSpec
from corpusmill_workers.gec.words import split_sentences, written
from corpusmill_workers.jobs.execution import Task
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.jobs.results import made_model

if TYPE_CHECKING:
    from corpusmill_workers.gec.corrector import Corrector

HELD_OUT_PER_CENT = 4
FEWEST_WORDS = 3
# The least chance of an error at which a token is checked. A teacher looks harder.
TEACHING_DOUBT, SERVING_DOUBT = 0.02, 0.05


def role(line: str, spec: TrainGecSpec) -> Literal["held out", "noised", "unlabelled"]:
    """Of a clean line. It depends on the text, so that repeats share one."""
    draw = derive_key(line) % 100
    if draw < HELD_OUT_PER_CENT:
        return "held out"
    return "unlabelled" if spec.withholds_half and draw % 2 == 0 else "noised"


def sentences_in(line: str, spec: NoisingSpec) -> list[str]:
    """As a model will see them."""
    found = split_sentences(line, spec.language.code, spec.language.longest_sentence)
    return [written(words) for words in found if len(words) >= FEWEST_WORDS]


class TrainingTask:
    def __init__(self, task: Task, min_doubt: float = TEACHING_DOUBT) -> None:
        assert isinstance(task.job.spec, TrainGecSpec)
        self.job, self.spec, self.runtime = task.job, task.job.spec, task.runtime
        self.task, self.chunk = task, task.chunk
        self.plan, self.language = self.spec.plan, self.spec.language
        self.round = int(task.chunk.stage.partition("-")[2] or self.spec.last_round)
        self.seed = derive_key(self.spec.seed, *task.chunk)
        self.rng = random.Random(self.seed)
        self.settings = CorrectorSettings(
            language=self.language.code,
            longest_sentence=self.language.longest_sentence,
            min_doubt=min_doubt,
        )

    def corrector(self, stage: str) -> "Corrector":
        """The model that a stage made, with its critic if it has one."""
        from corpusmill_workers.gec.corrector import Corrector

        model, runtime = made_model(self.job, stage), self.runtime

        def load() -> Corrector:
            checkpoint = Checkpoint(fetch(model, self.job.store))
            return Corrector(checkpoint, self.settings, runtime.device, "auto", runtime.threads)

        return runtime.resident((Corrector, model, self.settings), load)
