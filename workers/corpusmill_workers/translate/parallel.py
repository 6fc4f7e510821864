"""A job's parallel text, which is two of its inputs."""

from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.results import input_lines
from corpusmill_workers.sentences import has_words

Pair = tuple[str, str]


def parallel_pairs(job: StoredJob, names: tuple[str, str]) -> list[Pair]:
    """Those with words on both sides."""
    if names[0] not in job.spec.inputs:
        return []
    sides = ([" ".join(line.split()) for line in input_lines(job, name)] for name in names)
    return [(a, b) for a, b in zip(*sides, strict=True) if has_words(a) and has_words(b)]
