"""How a stage reads what earlier ones made."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.spec import ModelRef


def result(job: StoredJob, stage: str, number: int = 0) -> Record:
    return job.required(job.result, Chunk(stage, number))


def bodies(job: StoredJob, stage: str) -> Iterator[Any]:
    return (result(job, stage, number).body for number in range(job.stages[stage].chunks))


def rows(job: StoredJob, stage: str) -> list[Any]:
    return [row for body in bodies(job, stage) for row in body]


def made_model(job: StoredJob, stage: str) -> ModelRef:
    return ModelRef(name=None, revision=result(job, stage).header["model"])


def made_folder(job: StoredJob, stage: str) -> Path:
    return fetch(made_model(job, stage), job.store)


def input_lines(job: StoredJob, name: str) -> list[str]:
    numbers = range(job.spec.inputs[name].chunks)
    return [text for number in numbers for text in job.input(name, number).body["texts"]]
