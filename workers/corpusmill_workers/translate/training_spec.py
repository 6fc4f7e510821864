"""The settings of a job that fine-tunes a translator."""

from pydantic import Field

from corpusmill_workers.jobs.spec import JobSpec, ModelRef, Settings, Stage
from corpusmill_workers.translate.spec import Direction

STAGE = "translator"
CARD = "training.json"  # In the model's folder: the job that made it.
PARALLEL = ("parallel-from", "parallel-to")


class Tuning(Settings):
    epochs: int = Field(1, ge=1, le=1000)
    batch_tokens: int = Field(1024, ge=64)
    learning_rate: float | None = Field(None, gt=0, lt=1)  # None: as suits the model.
    dropout: float | None = Field(None, ge=0, lt=1)  # None: the model's, from the second epoch.
    train_embeddings: bool = False


class TrainTranslatorSpec(JobSpec):
    kind: str = "translator"
    translator: ModelRef
    from_language: str
    to_language: str
    direction: Direction
    tuning: Tuning

    def stages(self) -> list[Stage]:
        return [Stage(STAGE, "train", "corpusmill_workers.translate.training:translator_stage", 1)]

    def describe(self) -> str:
        return f"{self.from_language} to {self.to_language}, from {self.translator}"
