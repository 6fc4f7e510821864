"""Back-translates one chunk."""

import math

from corpusmill_workers.aggregator.bleu import tokeniser
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.engine.settings import Search, Variant
from corpusmill_workers.jobs.execution import Result, Task, takes_turns
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.sentences import has_words
from corpusmill_workers.translate.spec import TranslateSpec
from corpusmill_workers.translate.translator import Translation, Translator

SAMPLE_LINES = 128  # Scoring more would tie the aggregator's pace to the chunk size.
SAMPLE_CHARACTERS = 1000


@takes_turns
def translate_chunk(task: Task) -> Result:
    """The body has, for each line, null or a [text, flaw] for each variant."""
    spec, runtime = task.job.spec, task.runtime
    assert isinstance(spec, TranslateSpec)
    decoding, rate = spec.decoding, task.state["drop_rate"]

    def load() -> Translator:
        checkpoint = Checkpoint(fetch(spec.model, task.job.store))
        return Translator(checkpoint, runtime.device, decoding.precision, runtime.threads)

    lines = {place: text for place, text in enumerate(task.texts) if text and has_words(text)}
    translations = runtime.resident((Translator, spec.model, decoding.precision), load).translate(
        list(lines.values()),
        (spec.from_language, spec.to_language),
        spec.direction,
        Search(beam=decoding.beam),
        [
            Variant(rate, derive_key(spec.seed, task.chunk.number, variant))
            for variant in range(decoding.variants)
        ],
        decoding.scope,
        turn=runtime.turn,
    )
    body: list[object] = [None] * len(task.texts)
    for place, row in zip(lines, translations, strict=True):
        body[place] = list(map(tuple, row))
    summary = {"drop_rate": rate, "sample": _sample(translations, spec)}
    return Result(body, len(lines) * decoding.variants, summary)


def _sample(translations: list[list[Translation]], spec: TranslateSpec) -> list[list[str]]:
    """Tokenised here, since there are many workers and one aggregator."""
    # A loop that ran to the limit is long, and would pass for diversity.
    sound = [row for row in translations if not any(each.flaw for each in row)]
    rows = sound[:: math.ceil(len(sound) / SAMPLE_LINES) or 1]
    tokenise = tokeniser(spec.to_language)
    return [
        [tokenise(row[variant].text[:SAMPLE_CHARACTERS]) for row in rows]
        for variant in range(spec.decoding.variants)
    ]
