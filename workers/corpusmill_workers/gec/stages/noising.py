"""Puts errors into one chunk of clean text."""

from collections.abc import Sequence
from itertools import islice

from corpusmill_workers.engine.randomness import RANGE, derive_key
from corpusmill_workers.gec.edits import Edit, apply_edits
from corpusmill_workers.gec.noise.lexicon import Lexicon
from corpusmill_workers.gec.noise.masked_lm import MaskedLanguageModel
from corpusmill_workers.gec.noise.noiser import Noiser, Spoiled
from corpusmill_workers.gec.specs import NoiseSpec, NoisingSpec
from corpusmill_workers.gec.stages.training_task import TrainingTask, role, sentences_in
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.jobs.results import result
from corpusmill_workers.sentences import has_words, sentence_spans
from corpusmill_workers.training.device import Device

MOST_COPIES = 20  # Of one sentence, after which the fixer learns the text and not the task.


def spoil_lines(task: Task) -> Result:
    """The body has, for each line, null or a [text, operations] for each variant."""
    spec = task.job.spec
    assert isinstance(spec, NoiseSpec)
    lines = {place: text for place, text in enumerate(task.texts) if text and has_words(text)}
    spans = {place: sentence_spans(text, spec.language.code) for place, text in lines.items()}
    sentences = {
        (place, variant, start): text[start:end]
        for place, text in lines.items()
        for variant in range(spec.variants)
        for start, end in spans[place]
    }
    spoiled = iter(_spoil(task, list(sentences.values()), list(sentences)))

    def variant_of(place: int) -> tuple[str, list[str]]:
        parts = list(zip(spans[place], islice(spoiled, len(spans[place])), strict=True))
        text = apply_edits(lines[place], (Edit(*span, each.text) for span, each in parts))
        return text, [error for _, each in parts for error in each.errors]

    body = [
        [variant_of(place) for _ in range(spec.variants)] if place in lines else None
        for place in range(len(task.texts))
    ]
    return Result(body, len(lines) * spec.variants, {})


def training_pairs(task: Task) -> Result:
    """The body has this chunk's share of the round's [spoiled, clean] pairs."""
    step = TrainingTask(task)
    wanted = step.plan.round_pairs if step.round else step.plan.pairs
    copies = min(MOST_COPIES, wanted / result(task.job, "survey").header["sentences"])
    sentences = {
        (place, copy, number): sentence
        for place, line in enumerate(task.texts)
        if line and role(line, step.spec) == "noised"
        for copy in range(int(copies + derive_key(step.seed, place) / RANGE))
        for number, sentence in enumerate(sentences_in(line, step.spec))
    }
    clean = list(sentences.values())
    spoiled = _spoil(task, clean, list(sentences))
    body = [(each.text, text) for each, text in zip(spoiled, clean, strict=True)]
    return Result(body, len(body), {})


def _spoil(task: Task, sentences: list[str], keys: Sequence[object]) -> list[Spoiled]:
    job, spec, runtime = task.job, task.job.spec, task.runtime
    assert isinstance(spec, NoisingSpec)

    def load() -> Noiser:
        lexicon = Lexicon(**result(job, "survey").body["lexicon"])
        device = Device.claim(runtime.device, runtime.threads)
        model = MaskedLanguageModel(fetch(spec.mlm, job.store), device)
        return Noiser(spec.language, lexicon, spec.scheme, model.candidates)

    seeds = [derive_key(spec.seed, *task.chunk, key) for key in keys]
    return runtime.resident((Noiser, job.id), load).spoil(sentences, seeds)
