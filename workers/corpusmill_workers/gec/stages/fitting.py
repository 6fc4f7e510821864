"""The stages of the `train` queue: each fits one model, and leaves it in the store."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import orjson
import torch
from safetensors.torch import load_file
from torch import nn

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.errors import InputError
from corpusmill_workers.gec.critic import (
    Critic,
    EncoderCritic,
    load_critic,
    locator_weights,
    new_head,
    save_critic,
)
from corpusmill_workers.gec.critic_training import fit_critic
from corpusmill_workers.gec.folder import CRITIC_SETTINGS, CRITIC_WEIGHTS, SETTINGS
from corpusmill_workers.gec.specs import LABELLED
from corpusmill_workers.gec.stages.choosing import best_round
from corpusmill_workers.gec.stages.training_task import TrainingTask
from corpusmill_workers.gec.tagging.training import fit_tagger
from corpusmill_workers.gec.words import split_words, written
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.jobs.results import bodies, input_lines, made_folder, rows
from corpusmill_workers.training.seq2seq import fit_pairs
from corpusmill_workers.training.stage import run_fit
from corpusmill_workers.training.trainer import Trainer

Pairs = Sequence[tuple[str, str]]

T5_RATE, USUAL_RATE = 6e-4, 1e-4  # T5's weights are larger than other models'.
LATER_RATE = 0.4  # Of the first fixer's, for those that go on from it.
CONFIDENT = 0.9  # The probability of an output that labels its sentence.
CLEAN_PER_SPOILED = 4
FEWEST_BREAKER_PAIRS = 10
LABELLED_EPOCHS = CRITIC_EPOCHS = 2
ENCODER_RATE, HEAD_RATE = 5e-5, 1e-3  # Of a critic with an encoder of its own, and without.


def first_fixer(task: Task) -> Result:
    step = TrainingTask(task)
    pairs, base = rows(step.job, "noise-0"), fetch(step.spec.model, step.job.store)
    if not pairs:
        raise InputError("--clean holds no sentences of three words or more. Check --column.")
    return _fit(step, base, pairs, LATER_RATE if (base / SETTINGS).exists() else 1)


def breaker(task: Task) -> Result:
    step = TrainingTask(task)
    pairs = [(fixed, bad) for bad, fixed in _fixed(step)]
    if len(pairs) < FEWEST_BREAKER_PAIRS:
        return Result(None, 0, {})
    return _fit(step, made_folder(step.job, f"fixer-{step.round - 1}"), pairs)


def next_fixer(task: Task) -> Result:
    """Synthetic pairs stay in the mix, or the kinds of error that the fixer misses would fade."""
    step = TrainingTask(task)
    pairs = [
        *_fixed(step),
        *rows(step.job, f"break-{step.round}"),
        *rows(step.job, f"noise-{step.round}"),
    ]
    return _fit(step, made_folder(step.job, f"fixer-{step.round - 1}"), pairs, LATER_RATE)


def labelled_fixer(task: Task) -> Result:
    step = TrainingTask(task)

    def as_written(text: str) -> str:
        return written(split_words(text, step.language.code))

    pairs = [
        (as_written(source), as_written(correction))
        for source, corrections, _ in map(orjson.loads, input_lines(step.job, LABELLED))
        for correction in corrections
    ]
    base = made_folder(step.job, f"fixer-{best_round(step, step.plan.rounds)}")
    return _fit(step, base, pairs, LATER_RATE, LABELLED_EPOCHS)


def critic(task: Task) -> Result:
    """The model that it leaves is the round's fixer with the critic beside it."""
    step = TrainingTask(task)
    fixer, most = f"fixer-{step.round}", step.plan.critic_sentences
    labelled = rows(step.job, f"label-{step.round}")
    labelled = step.rng.sample(labelled, min(most, len(labelled)))
    confident = {text: fixed != text for text, fixed, chance in labelled if chance > CONFIDENT}
    # Synthetic pairs show both classes even where the fixer is seldom sure. Most are shown
    # clean only, because well-edited text seldom has an error.
    pairs = rows(step.job, f"noise-{step.round}")
    pairs = step.rng.sample(pairs, min(most, step.plan.round_lines, len(pairs)))
    labels = {spoiled: True for spoiled, _ in pairs[::CLEAN_PER_SPOILED]}
    labels |= {clean: False for _, clean in pairs}

    def fit(trainer: Trainer, folder: Path) -> list[float]:
        shutil.copytree(made_folder(step.job, fixer), folder, dirs_exist_ok=True)
        model: Critic | None
        if step.spec.critic:
            with _seeded(step):
                base = fetch(step.spec.critic, step.job.store)
                model, rate = EncoderCritic.pretrained(base, trainer.device), ENCODER_RATE
        else:
            reader = step.corrector(fixer).fixer
            model, rate = load_critic(Checkpoint(folder), reader, trainer.device), HEAD_RATE
        assert model
        losses = fit_critic(
            trainer,
            model.to(trainer.device.place),
            labels | confident,
            [text for text, _, _ in labelled],
            mask_ratio=step.language.mask_ratio,
            learning_rate=rate,
            epochs=CRITIC_EPOCHS,
        )
        model.save(folder)
        return losses

    result = run_fit(task, len(labelled), fit)
    result.summary.update(unlabelled=len(labelled), confident=len(confident))
    return result


def _fixed(step: TrainingTask) -> Pairs:
    return [pair for body in bodies(step.job, f"fix-{step.round}") for pair in body["fixed"]]


def _fit(step: TrainingTask, base: Path, pairs: Pairs, pace: float = 1, epochs: int = 1) -> Result:
    """A fixer leaves with a head that finds errors, from which its critic starts."""
    checkpoint, is_fixer = Checkpoint(base), step.chunk.stage.startswith("fixer")
    usual = T5_RATE if "t5" in checkpoint.model_type else USUAL_RATE
    is_bert = checkpoint.model_type == "bert"
    fit = partial(fit_tagger, layers=step.plan.bert_layers) if is_bert else fit_pairs
    with _seeded(step):
        width = checkpoint.config["hidden_size" if is_bert else "d_model"]
        finder = nn.ModuleDict({"head": new_head(width)})
    if (base / CRITIC_WEIGHTS).exists() and "encoder" not in checkpoint.settings(CRITIC_SETTINGS):
        finder["head"].load_state_dict(locator_weights(load_file(base / CRITIC_WEIGHTS)))

    def run(trainer: Trainer, folder: Path) -> list[float]:
        losses = fit(
            trainer,
            base,
            pairs,
            folder,
            learning_rate=pace * (step.plan.learning_rate or usual),
            batch_tokens=step.plan.batch_tokens,
            epochs=epochs,
            detector=finder["head"] if is_fixer else None,
        )
        if is_fixer:
            save_critic(finder, folder, {})
        return losses

    return run_fit(step.task, len(pairs), run)


@contextmanager
def _seeded(step: TrainingTask) -> Iterator[None]:
    with torch.random.fork_rng():
        torch.manual_seed(step.seed)
        yield
