"""Back-translates one chunk."""

import math
from itertools import zip_longest

from corpusmill_workers.aggregator.bleu import tokeniser
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.jobs.execution import Result, Task, takes_turns
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.sentences import has_words
from corpusmill_workers.translate.spec import DirectedModel, TranslateSpec
from corpusmill_workers.translate.translator import Translation, Translator

SAMPLE_LINES = 128  # Scoring more would tie the aggregator's pace to the chunk size.
SAMPLE_CHARACTERS = 1000


@takes_turns
def translate_chunk(task: Task) -> Result:
    """The body has, for each line, null or a [text, flaw] for each variant."""
    spec = task.job.spec
    assert isinstance(spec, TranslateSpec)
    knob, count, translators = spec.decoding.knob, spec.decoding.variants, spec.translators
    lines = {place: text for place, text in enumerate(task.texts) if text and has_words(text)}
    by_model = [
        _translate(task, spec, each, list(lines.values()), range(first, count, len(translators)))
        for first, each in enumerate(translators)
    ]
    translations = list(map(_dealt, zip(*by_model, strict=True)))
    body: list[object] = [None] * len(task.texts)
    for place, row in zip(lines, translations, strict=True):
        body[place] = list(map(tuple, row))
    summary = {knob: task.state[knob], "sample": _sample(translations, spec)}
    return Result(body, len(lines) * count, summary)


def _translate(
    task: Task, spec: TranslateSpec, directed: DirectedModel, lines: list[str], variants: range
) -> list[list[Translation]]:
    decoding, runtime, model = spec.decoding, task.runtime, directed.model
    level = task.state[decoding.knob]

    def load() -> Translator:
        checkpoint = Checkpoint(fetch(model, task.job.store))
        return Translator(checkpoint, runtime.device, decoding.precision, runtime.threads)

    seeds = (derive_key(spec.seed, task.chunk.number, variant) for variant in variants)
    return runtime.resident((Translator, model, decoding.precision), load).translate(
        lines,
        (spec.from_language, spec.to_language),
        directed.direction,
        decoding.search(level),
        [decoding.variant(level, seed) for seed in seeds],
        decoding.scope,
        turn=runtime.turn,
    )


def _dealt(by_model: tuple[list[Translation], ...]) -> list[Translation]:
    """One line's translations in the variants' order. Too long for one model is so for all."""
    if len(by_model) == 1:
        return by_model[0]
    row = [each for turn in zip_longest(*by_model) for each in turn if each]
    too_long = [each for each in row if each.flaw == "too_long"]
    return too_long[:1] * len(row) or row


def _sample(translations: list[list[Translation]], spec: TranslateSpec) -> list[list[str]]:
    """Tokenised here, since there are many workers and one aggregator."""
    # Flawed lines stay in: they are the most diverse, so without them steering overshoots.
    decoded = [row for row in translations if row[0].flaw != "too_long"]
    rows = decoded[:: math.ceil(len(decoded) / SAMPLE_LINES) or 1]
    tokenise = tokeniser(spec.to_language)
    return [
        [tokenise(row[variant].text[:SAMPLE_CHARACTERS]) for row in rows]
        for variant in range(spec.decoding.variants)
    ]
