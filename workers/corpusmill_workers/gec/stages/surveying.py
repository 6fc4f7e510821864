"""Reads the clean text once, for its word statistics and its size."""

import math

from corpusmill_workers.gec.noise.lexicon import Lexicon
from corpusmill_workers.gec.specs import CLEAN, NoisingSpec, TrainGecSpec
from corpusmill_workers.gec.stages.training_task import role, sentences_in
from corpusmill_workers.gec.words import QUOTES, WORD
from corpusmill_workers.jobs.execution import Result, Task

MOST_LINES = 400_000  # A larger corpus is surveyed from chunks spread over it.
SAMPLE_LINES = 2000


def survey(task: Task) -> Result:
    job, spec = task.job, task.job.spec
    assert isinstance(spec, NoisingSpec)
    clean = spec.inputs[CLEAN]
    numbers = range(0, clean.chunks, math.ceil(clean.lines / MOST_LINES) or 1)
    lines = [text for number in numbers for text in job.input(CLEAN, number).body["texts"]]
    words = filter(None, (WORD.findall(line.translate(QUOTES)) for line in lines))
    lexicon = Lexicon.count(words, spec.language.added)
    body: dict[str, object] = {"lexicon": vars(lexicon)}
    summary = {}
    if isinstance(spec, TrainGecSpec):
        held_out = _spread([line for line in lines if role(line, spec) == "held out"])
        body["held_out"] = _spread([each for line in held_out for each in sentences_in(line, spec)])
        sample = _spread(lines)
        found = sum(
            len(sentences_in(line, spec)) for line in sample if role(line, spec) == "noised"
        )
        summary["sentences"] = max(1, round(found / len(sample) * clean.lines))
    return Result(body, len(lexicon.counts), summary)


def _spread(texts: list[str]) -> list[str]:
    return texts[:: math.ceil(len(texts) / SAMPLE_LINES) or 1]
