"""The settings and stages of the `noise`, `correct` and `train gec` jobs."""

from typing import Literal

from pydantic import Field

from corpusmill_workers.engine.settings import Precision
from corpusmill_workers.errors import UsageError
from corpusmill_workers.gec.folder import CorrectorSettings
from corpusmill_workers.gec.language import Language, Scheme
from corpusmill_workers.jobs.spec import JobSpec, ModelRef, Queue, Settings, Stage

Preset = Literal["quick", "full"]
CORPUS, CLEAN, UNLABELLED, LABELLED, DEV = "corpus", "clean", "unlabelled", "labelled", "dev"


def _stage(
    spec: JobSpec, name: str, queue: Queue, handler: str, source: str | None = None
) -> Stage:
    chunks = spec.inputs[source].chunks if source else 1
    return Stage(name, queue, f"corpusmill_workers.gec.stages.{handler}", chunks, source)


class CorrectSpec(JobSpec):
    kind: Literal["correct"] = "correct"
    model: ModelRef
    language: str
    tokenised: bool
    use_critic: bool
    precision: Precision
    settings: CorrectorSettings

    def stages(self) -> list[Stage]:
        return [_stage(self, "correct", "correct", "correcting:correct", CORPUS)]

    def describe(self) -> str:
        return f"{self.language}, with {self.model}"


class NoisingSpec(JobSpec):
    """What the jobs that make errors have in common."""

    language: Language
    scheme: Scheme
    mlm: ModelRef

    def _survey(self) -> Stage:
        return _stage(self, "survey", "correct", "surveying:survey")


class NoiseSpec(NoisingSpec):
    kind: Literal["noise"] = "noise"
    variants: int = Field(1, ge=1, le=64)

    def stages(self) -> list[Stage]:
        return [self._survey(), _stage(self, "noise", "correct", "noising:spoil_lines", CLEAN)]

    def describe(self) -> str:
        return f"{self.language.code}, {self.scheme} errors"


class Plan(Settings):
    """How much training there is."""

    pairs: int = Field(ge=100)  # Synthetic, for the first fixer.
    rounds: int = Field(ge=0, le=20)
    round_pairs: int = Field(ge=100)  # Fresh synthetic pairs in each round.
    round_lines: int = Field(ge=100)  # Unlabelled lines that each round draws.
    critic_sentences: int = Field(ge=100)
    batch_tokens: int = Field(ge=64)
    bert_layers: int | None  # That learn, from the last down, when the fixer is a BERT.
    learning_rate: float | None = Field(default=None, gt=0, lt=1)  # By default, as suits the model.


PLANS: dict[Preset, Plan] = {
    "quick": Plan(
        pairs=80_000,
        rounds=2,
        round_pairs=8_000,
        round_lines=8_000,
        critic_sentences=8_000,
        batch_tokens=1024,
        bert_layers=8,
    ),
    "full": Plan(
        pairs=4_000_000,
        rounds=3,
        round_pairs=300_000,
        round_lines=1_000_000,
        critic_sentences=40_000,
        batch_tokens=8192,
        bert_layers=None,
    ),
}


def plan_for(preset: Preset, **changes: float | None) -> Plan:
    if preset not in PLANS:
        raise UsageError(f"--preset: choose {' or '.join(PLANS)}.")
    given = {name: value for name, value in changes.items() if value is not None}
    return Plan.checked(**dict(PLANS[preset]) | given)


class TrainGecSpec(NoisingSpec):
    kind: Literal["gec"] = "gec"
    model: ModelRef
    critic: ModelRef | None
    plan: Plan

    @property
    def last_round(self) -> int:
        """Fine-tuning on labelled pairs counts as one more."""
        return self.plan.rounds + (LABELLED in self.inputs)

    @property
    def withholds_half(self) -> bool:
        """Of the clean text from the first fixer, for rounds that have no other text to fix."""
        return UNLABELLED not in self.inputs and self.plan.rounds > 0

    def stages(self) -> list[Stage]:
        unlabelled = UNLABELLED if UNLABELLED in self.inputs else CLEAN
        stages = [self._survey()]
        for number in range(self.last_round + 1):
            steps: list[tuple[str, Queue, str, str | None]] = []
            fitting = "fitting:first_fixer" if number == 0 else "fitting:labelled_fixer"
            if 0 < number <= self.plan.rounds:
                fitting = "fitting:next_fixer"
                steps += [
                    ("fix", "correct", "rounds:fix", unlabelled),
                    ("breaker", "train", "fitting:breaker", None),
                    ("break", "correct", "rounds:break_", unlabelled),
                ]
            steps += [
                ("noise", "correct", "noising:training_pairs", CLEAN),
                ("fixer", "train", fitting, None),
                ("label", "correct", "rounds:label", unlabelled),
                ("critic", "train", "fitting:critic", None),
                ("score", "correct", "choosing:score", None),
            ]
            stages += [_stage(self, f"{each[0]}-{number}", *each[1:]) for each in steps]
        return [*stages, _stage(self, "choose", "correct", "choosing:choose")]

    def describe(self) -> str:
        return f"a corrector of {self.language.code} from {self.model}, {self.plan.rounds} rounds"
