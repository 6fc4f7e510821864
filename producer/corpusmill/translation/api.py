"""`corpusmill.translate`."""

import os
from collections.abc import Sequence
from typing import Unpack

from corpusmill.corpus import check_output
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.sources import Source
from corpusmill.translation.bases import pin_translator
from corpusmill.translation.options import TranslationOptions
from corpusmill.translation.side_files import SideFiles
from corpusmill_workers.engine.settings import Method, Precision, Scope
from corpusmill_workers.errors import LanguageError
from corpusmill_workers.languages import standard
from corpusmill_workers.translate.decoding import Decoding
from corpusmill_workers.translate.spec import INPUT, DirectedModel, TranslateSpec


def translate(
    source: Source,
    output: Location | None = None,
    *,
    from_language: str,
    to_language: str,
    model: Location | Sequence[Location] | None = None,
    prefix: str | None = None,
    method: Method = "dropout",
    variants: int | None = None,
    beam: int = 1,
    scope: Scope | None = None,
    precision: Precision = "auto",
    target_bleu: float = 60,
    drop_rate: float | None = None,
    min_drop_rate: float | None = None,
    max_drop_rate: float | None = None,
    spare: float | None = None,
    rescale: bool | None = None,
    temperature: float | None = None,
    min_temperature: float | None = None,
    max_temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    contrast: float = 0,
    fixed_rate: bool = False,
    keep_all: bool = False,
    tag: str | None = None,
    exclude: Sequence[Location] = (),
    mix: tuple[Location, Location] | None = None,
    mix_ratio: float | None = None,
    shard_rows: int | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    **running: Unpack[Running],
) -> Job:
    """Make several different back-translations of each line, steered to a chosen diversity.

    `source` is a file, glob or URL, a list of `Path`s, or a list of strings to translate. The
    call returns when the job is done and `output`, if given, is written; with `detach`, as soon as
    the cluster has it. The same call again resumes the job. Each option is that of the command
    `corpusmill translate` with the same name, and None is its default.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    models: Sequence[Location | None] = (
        [model] if isinstance(model, str | os.PathLike) else model or [None]
    )
    if len(models) > 1:
        given.setdefault("variants", len(models))
    decoding = Decoding.checked(
        **{key: given[key] for key in Decoding.model_fields if key in given}
    )
    options = TranslationOptions.checked(
        keep_all=keep_all,
        tag=tag,
        exclude=exclude,
        mix=mix,
        mix_ratio=mix_ratio,
        shard_rows=shard_rows,
    )
    languages = standard(from_language), standard(to_language)
    if languages[0] == languages[1]:
        raise LanguageError(f"--from and --to are both {languages[0]}. Give two languages.")
    with Launch(output, options, **running) as launch:
        side_files = SideFiles(options.exclude, options.mix)
        corpus = launch.scan(
            INPUT,
            source,
            column=column,
            encoding=encoding,
            language=languages[0],
            find_repeats=True,
        )
        if output is not None:
            check_output(
                os.fspath(output),
                source_language=to_language,
                target_language=from_language,
                inputs=[*corpus.paths, *side_files.paths],
                shard_rows=shard_rows,
            )
        (reference, direction), *others = (
            pin_translator(each, from_language, to_language, prefix, launch.store)
            for each in models
        )
        spec = launch.spec(
            TranslateSpec,
            model=reference,
            from_language=from_language,
            to_language=to_language,
            direction=direction,
            decoding=decoding,
            other_models=[DirectedModel(model=each, direction=way) for each, way in others],
        )
        return launch.run(spec, side_files=side_files)
