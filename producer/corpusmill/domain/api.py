"""`corpusmill.generate`."""

import os
from pathlib import Path
from typing import Literal, Unpack

from corpusmill.corpus import check_output
from corpusmill.domain.export import GenerationOptions
from corpusmill.domain.inspecting import inspect_kit
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill_workers.domain.kit import MATERIAL, MODELS, KitSettings
from corpusmill_workers.domain.specs import TEMPERATURE, GenerateSpec, Generation
from corpusmill_workers.engine.settings import Precision
from corpusmill_workers.jobs.models import pin, put_files
from corpusmill_workers.jobs.spec import FIRST_CHUNK_SIZE, Chunking


def generate(
    kit: Location,
    output: Location | None = None,
    *,
    count: int,
    generated: Literal["source", "target"] = "source",
    domain_threshold: float | None = None,
    pair_threshold: float | None = None,
    temperature: float = TEMPERATURE,
    beam: int = 4,
    precision: Precision = "auto",
    tag: str | None = None,
    shard_rows: int | None = None,
    **running: Unpack[Running],
) -> Job:
    """Make exactly `count` distinct in-domain pairs with the kit that `train_domain` wrote.

    The call returns when the job is done and `output`, if given, is written. The same call again
    resumes the job. Each option is that of the command `corpusmill generate` with the same name.
    """
    folder = Path(kit).expanduser()
    settings = KitSettings.read(folder)
    generation = Generation.checked(
        count=count,
        temperature=temperature,
        beam=beam,
        precision=precision,
        domain_threshold=settings.domain_threshold
        if domain_threshold is None
        else domain_threshold,
        pair_threshold=settings.pair_threshold if pair_threshold is None else pair_threshold,
    )
    options = GenerationOptions.checked(generated=generated, tag=tag, shard_rows=shard_rows)
    material = [folder / name for name in MATERIAL]
    if output is not None:
        source, target = options.oriented(settings.from_language, settings.to_language)
        check_output(
            os.fspath(output),
            source_language=source,
            target_language=target,
            inputs=list(map(str, material)),
            shard_rows=shard_rows,
        )
    terms, direction = inspect_kit(folder, settings)
    launch = Launch(output, options, **running)
    # The last chunk's surplus is wasted, so a small job keeps its chunks small.
    size = min(launch.chunk_size, max(FIRST_CHUNK_SIZE, count // 4))
    spec = launch.spec(
        GenerateSpec,
        kit=settings,
        direction=direction,
        terms=terms,
        chunking=Chunking.checked(chunk_size=size),
        generation=generation,
        material=put_files(launch.store, folder, material),
        **{name: pin(folder / name, launch.store)[0] for name in MODELS},
    )
    return launch.run(spec, list(map(str, material)))
