"""The settings of the jobs that train a kit, and that generate pairs with one."""

from typing import Literal

from pydantic import Field

from corpusmill_workers.domain.kit import KitSettings
from corpusmill_workers.domain.quota import Quota
from corpusmill_workers.engine.settings import MAX_BEAM, Precision
from corpusmill_workers.jobs.spec import Chunking, JobSpec, ModelRef, Queue, Settings, Stage
from corpusmill_workers.translate.spec import Direction
from corpusmill_workers.translate.training_spec import TrainTranslatorSpec

CORPUS, TERMS = "corpus", "terms"
GENERAL = ("general-from", "general-to")
GENERATE = "generate"
PARSED_IN_A_CHUNK, FAKES_IN_A_CHUNK = 4000, 2000
TEMPERATURE = 0.8
MOST_PAIRS = 10_000_000
Preset = Literal["quick", "full"]


class Plan(Settings):
    sentences: int = Field(ge=100, le=1_000_000)  # Of the initial corpus.
    fakes: int = Field(ge=10)  # Generated for the discriminator, at first and in each round.
    rounds: int = Field(ge=0, le=20)
    classifier_pairs: int = Field(ge=10)
    translator_pairs: int = Field(ge=10)  # The most in-domain pairs, and as many general ones.
    trees: bool


PLANS = {
    "quick": {
        "sentences": 6000,
        "fakes": 1500,
        "classifier_pairs": 10_000,
        "translator_pairs": 3000,
        "batch_tokens": 1024,
    },
    "full": {
        "sentences": 200_000,
        "fakes": 20_000,
        "classifier_pairs": 300_000,
        "translator_pairs": 200_000,
        "batch_tokens": 8192,
    },
}


class TrainDomainSpec(TrainTranslatorSpec):
    kind: Literal["domain"] = "domain"
    generator: ModelRef
    discriminator: ModelRef
    pair_classifier: ModelRef
    parser: str = Field(pattern=r"^[a-z]{2,3}_\w+$")
    plan: Plan

    def stages(self) -> list[Stage]:
        def stage(name: str, queue: Queue, handler: str, chunks: int = 1) -> Stage:
            source = CORPUS if name == "select" else None
            return Stage(name, queue, f"corpusmill_workers.domain.stages.{handler}", chunks, source)

        stages = [
            stage("select", "generate", "selecting:select", self.inputs[CORPUS].chunks),
            stage("choose", "generate", "selecting:choose"),
            stage("parse", "generate", "selecting:parse", self.parse_chunks),
        ]
        for n in range(self.plan.rounds + 1):
            fakes = stage(f"fakes-{n}", "generate", "faking:fakes", self.fake_chunks)
            generator = stage(f"generator-{n}", "train", "fitting:generator")
            stages += [fakes, generator] if n else [generator, fakes]
            stages.append(stage(f"discriminator-{n}", "train", "fitting:discriminator"))
        return [
            *stages,
            stage("translator", "train", "fitting:translator"),
            stage("pair-classifier", "train", "fitting:pair_classifier"),
            stage("calibrate", "train", "calibrating:calibrate"),
        ]

    @property
    def parse_chunks(self) -> int:
        return -(-self.plan.sentences // PARSED_IN_A_CHUNK)

    @property
    def fake_chunks(self) -> int:
        return -(-self.plan.fakes // FAKES_IN_A_CHUNK)

    @property
    def model_stages(self) -> dict[str, str]:
        """The stage that makes each of the kit's models."""
        return {
            "generator": f"generator-{self.plan.rounds}",
            "discriminator": f"discriminator-{self.plan.rounds}",
            "translator": "translator",
            "pair_classifier": "pair-classifier",
        }

    def describe(self) -> str:
        return f"a kit for {self.from_language} to {self.to_language}, from {self.generator}"


class Generation(Settings):
    count: int = Field(ge=1, le=MOST_PAIRS)
    temperature: float = Field(gt=0, le=2)
    beam: int = Field(ge=1, le=MAX_BEAM)
    precision: Precision
    domain_threshold: float = Field(ge=0, le=1)
    pair_threshold: float = Field(ge=0, le=1)


class GenerateSpec(JobSpec):
    kind: Literal["generate"] = "generate"
    material: ModelRef
    generator: ModelRef
    discriminator: ModelRef
    translator: ModelRef
    pair_classifier: ModelRef
    kit: KitSettings
    direction: Direction
    terms: int
    chunking: Chunking
    generation: Generation

    def stages(self) -> list[Stage]:
        quota = Quota(self.generation.count, self.terms, self.chunking)
        handler = "corpusmill_workers.domain.generating:generate_chunk"
        return [Stage(GENERATE, "generate", handler, quota.most_chunks, None, quota)]

    def describe(self) -> str:
        languages = f"{self.kit.from_language} and {self.kit.to_language}"
        return f"{self.generation.count:,} pairs in {languages}"
