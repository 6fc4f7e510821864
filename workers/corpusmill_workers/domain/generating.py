"""Generates one chunk of pairs."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from corpusmill_workers.domain.copies import signature
from corpusmill_workers.domain.mill import Mill
from corpusmill_workers.domain.quota import KEPT_WEAR, wear
from corpusmill_workers.domain.specs import GenerateSpec
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import fetch

PATIENCE = 1.0  # At first, the wear that makes a term e times less likely to be prompted.


def generate_chunk(task: Task) -> Result:
    """The body has every try, with its scores. The summary has what the quota needs."""
    spec, runtime, number = task.job.spec, task.runtime, task.chunk.number
    assert isinstance(spec, GenerateSpec)
    settings, seed = spec.generation, derive_key(spec.seed, number)

    def folder(name: str) -> Path:
        return fetch(getattr(spec, name), task.job.store)

    load = partial(Mill, spec.kit, spec.direction, folder, runtime, settings.precision)
    mill = runtime.resident((Mill, *spec.models(), settings.precision), load)
    size = spec.chunking.start(number + 1) - spec.chunking.start(number)
    prompted = least_worn(wear(task.state), size, seed)
    candidates = mill.make([mill.glossary.terms[each] for each in prompted], seed, settings)
    body, passed, reasons = [], [], Counter[str]()
    for place, each in enumerate(candidates):
        scores = each.domain_score, each.pair_score
        body.append([each.text, each.translation, each.terms, *scores, each.reason])
        if each.reason or (each.pair_score or 0) < settings.pair_threshold:
            reasons[each.reason or "pair_score"] += 1
        else:
            terms = [mill.glossary.number[name] for name in each.terms]
            passed.append([place, b64encode(signature(each.text)).decode(), terms])
    return Result(body, len(passed), {"prompted": prompted, "passed": passed, "reasons": reasons})


def least_worn(worn: Sequence[int], count: int, seed: int) -> list[int]:
    """Terms drawn at random, the least worn first; each comes again as if it had been kept."""
    rng, turns = np.random.default_rng(seed), np.arange(count // len(worn) + 2)[:, None]
    # The counts are half a job old, so a hard preference would overshoot as they grow.
    keys = (np.array(worn) + KEPT_WEAR * turns) / (PATIENCE + np.mean(worn))
    drawn = (keys - rng.gumbel(size=keys.shape)).argsort(axis=None, kind="stable")[:count]
    return (rng.permutation(drawn) % len(worn)).tolist()
