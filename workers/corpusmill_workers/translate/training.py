"""Fine-tunes a translator on parallel text, keeping its tags, prefix and decoding rules."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import InputError
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.languages import primary
from corpusmill_workers.training.batching import epoch_batches
from corpusmill_workers.training.loading import trainable
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained
from corpusmill_workers.training.seq2seq import LONGEST, Example, PairLoss
from corpusmill_workers.training.stage import run_fit
from corpusmill_workers.training.trainer import Trainer
from corpusmill_workers.translate.parallel import Pair, parallel_pairs
from corpusmill_workers.translate.training_spec import CARD, PARALLEL, TrainTranslatorSpec

T5_RATE, USUAL_RATE = 6e-4, 5e-5  # T5's weights are larger than other models'.


def translator_stage(task: Task) -> Result:
    return fit_translator(task, parallel_pairs(task.job, PARALLEL))


def fit_translator(task: Task, pairs: Sequence[Pair]) -> Result:
    spec = task.job.spec
    assert isinstance(spec, TrainTranslatorSpec)
    checkpoint = Checkpoint(fetch(spec.translator, task.job.store))
    examples = _encode(checkpoint, spec, pairs)
    if not examples:
        raise InputError(f"--parallel holds no pair with both sides under {LONGEST} tokens.")
    result = run_fit(task, len(examples), partial(_fit, checkpoint, spec, examples))
    result.summary["too_long"] = len(pairs) - len(examples)
    return result


def _encode(
    checkpoint: Checkpoint, spec: TrainTranslatorSpec, pairs: Sequence[Pair]
) -> list[Example]:
    tokenizer, direction = load_tokenizer(checkpoint), spec.direction
    before, after = tokenizer.frame(direction.source_tag)
    tags, end = _prompt(checkpoint, spec)[1:], checkpoint.config["eos_token_id"]
    sources = tokenizer.encode([direction.prefix + source for source, _ in pairs])
    targets = tokenizer.encode_targets([target for _, target in pairs])
    examples = (
        Example([*before, *source, *after], [*tags, *target, end])
        for source, target in zip(sources, targets, strict=True)
    )
    longest = min(LONGEST, checkpoint.config.get("max_position_embeddings", LONGEST))
    return [each for each in examples if each.length < longest]


def _prompt(checkpoint: Checkpoint, spec: TrainTranslatorSpec) -> tuple[int, ...]:
    return spec.direction.prompt or checkpoint.decoder_prompt


def _fit(
    checkpoint: Checkpoint,
    spec: TrainTranslatorSpec,
    examples: list[Example],
    trainer: Trainer,
    output: Path,
) -> list[float]:
    is_t5, base, tuning = "t5" in checkpoint.model_type, checkpoint.folder, spec.tuning
    rate = tuning.learning_rate or (T5_RATE if is_t5 else USUAL_RATE)
    dropout = 0.0 if tuning.dropout is None and tuning.epochs == 1 else tuning.dropout
    lengths = [each.length for each in examples]
    batches = epoch_batches(examples, lengths, tuning.batch_tokens, tuning.epochs, trainer.seed)
    with trainable(
        AutoModelForSeq2SeqLM, base, trainer, dropout=dropout, embeddings=tuning.train_embeddings
    ) as model:
        loss_of = PairLoss(model, examples, _prompt(checkpoint, spec)[0])
        losses = trainer.fit(model, batches, loss_of, rate)
    if is_t5:  # So that `translate` knows its one direction, and its prefix.
        name = f"translation_{primary(spec.from_language)}_to_{primary(spec.to_language)}"
        model.config.task_specific_params = {name: {"prefix": spec.direction.prefix}}
    (output / CARD).write_bytes(spec.serialised())
    save_pretrained(output, model, load_pretrained(AutoTokenizer, base))
    return losses
