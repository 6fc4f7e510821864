"""`corpusmill.translate`."""

import os
from collections.abc import Sequence

from corpusmill.corpus import check_output
from corpusmill.exporting import refuse_unused
from corpusmill.job import Job, Location, choose_driver, submit
from corpusmill.progress import OnProgress, ignore
from corpusmill.sources import Source
from corpusmill.splitting import scan
from corpusmill.translation.options import TranslationOptions
from corpusmill.translation.side_files import SideFiles
from corpusmill_workers.engine.settings import Precision, Scope
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import LanguageError
from corpusmill_workers.jobs.models import pin
from corpusmill_workers.jobs.spec import DEFAULT_CHUNK_SIZE
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.languages import primary, standard
from corpusmill_workers.translate.direction import find_direction
from corpusmill_workers.translate.spec import INPUT, Decoding, TranslateSpec


def translate(
    source: Source,
    output: Location | None = None,
    *,
    from_language: str,
    to_language: str,
    model: Location | None = None,
    prefix: str | None = None,
    variants: int = 4,
    beam: int = 1,
    scope: Scope = "decoder",
    precision: Precision = "auto",
    target_bleu: float = 60,
    drop_rate: float = 0.04,
    min_drop_rate: float = 0.01,
    max_drop_rate: float = 0.1,
    fixed_rate: bool = False,
    keep_all: bool = False,
    tag: str | None = None,
    exclude: Sequence[Location] = (),
    mix: tuple[Location, Location] | None = None,
    mix_ratio: float | None = None,
    shard_rows: int | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    chunk_size: int = DEFAULT_CHUNK_SIZE,
    device: str = "auto",
    broker: str | None = None,
    store: Location | None = None,
    detach: bool = False,
    progress: OnProgress = ignore,
) -> Job:
    """Make several different back-translations of each line, steered to a chosen diversity.

    `source` is a file, glob or URL, a list of `Path`s, or a list of strings to translate. The
    call returns when the job is done and `output`, if given, is written; with `detach`, as soon as
    the cluster has it. The same call again resumes the job. Each option is that of the command
    `corpusmill translate` with the same name.
    """
    decoding = Decoding.checked(
        variants=variants,
        beam=beam,
        scope=scope,
        precision=precision,
        target_bleu=target_bleu,
        drop_rate=drop_rate,
        min_drop_rate=min_drop_rate,
        max_drop_rate=max_drop_rate,
        fixed_rate=fixed_rate,
    )
    options = TranslationOptions.checked(
        keep_all=keep_all,
        tag=tag,
        exclude=exclude,
        mix=mix,
        mix_ratio=mix_ratio,
        shard_rows=shard_rows,
    )
    refuse_unused(options, detach or output is None)
    side_files = SideFiles(options.exclude, options.mix)
    languages = standard(from_language), standard(to_language)
    if languages[0] == languages[1]:
        raise LanguageError(f"--from and --to are both {languages[0]}. Give two languages.")
    opened, driver = Store(store), choose_driver(broker, device, detach)
    driver.check(opened)
    with scan(
        source,
        column=column,
        encoding=encoding,
        language=languages[0],
        chunk_size=chunk_size,
        find_repeats=True,
        progress=progress,
    ) as corpus:
        if output is not None:
            check_output(
                os.fspath(output),
                source_language=to_language,
                target_language=from_language,
                inputs=[*corpus.paths, *side_files.paths],
                shard_rows=shard_rows,
            )
        default = f"Helsinki-NLP/opus-mt-{primary(from_language)}-{primary(to_language)}"
        reference, checkpoint = pin(model or default, opened)
        tokenizer = load_tokenizer(checkpoint)
        spec = TranslateSpec.checked(
            inputs={INPUT: corpus.input},
            seed=seed,
            model=reference,
            from_language=from_language,
            to_language=to_language,
            direction=find_direction(checkpoint, tokenizer, from_language, to_language, prefix),
            decoding=decoding,
        )
        job = submit(spec, {INPUT: corpus}, opened, driver)
    if not detach:
        job.finish(output, progress, side_files=side_files, **dict(options))
    return job
