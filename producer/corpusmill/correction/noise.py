"""`corpusmill.noise`."""

import os
from typing import Unpack

from corpusmill.corpus import check_output
from corpusmill.correction.bases import pin_masked_model
from corpusmill.correction.noise_export import NoiseOptions, sides_of
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.sources import Source
from corpusmill_workers.gec.coverage import require_language
from corpusmill_workers.gec.language import Scheme, load_language
from corpusmill_workers.gec.specs import CLEAN, NoiseSpec


def noise(
    source: Source,
    output: Location | None = None,
    *,
    lang: str = "en",
    lang_settings: Location | None = None,
    scheme: Scheme = "mixed",
    mlm: Location | None = None,
    variants: int = 1,
    shard_rows: int | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    **running: Unpack[Running],
) -> Job:
    """Pair each clean line with a copy that has synthetic errors.

    Each option is that of the command `corpusmill noise` with the same name.
    """
    options = NoiseOptions.checked(shard_rows=shard_rows)
    language = load_language(lang, lang_settings)
    with Launch(output, options, **running) as launch:
        corpus = launch.scan(
            CLEAN, source, column=column, encoding=encoding, language=language.code
        )
        if output is not None:
            sides = sides_of(language)
            check_output(os.fspath(output), **sides, inputs=corpus.paths, shard_rows=shard_rows)
        require_language(language, corpus.sample, "The input")
        spec = launch.spec(
            NoiseSpec,
            language=language,
            scheme=scheme,
            mlm=pin_masked_model(mlm, "mlm", language, "quick", corpus.sample, launch.store),
            variants=variants,
        )
        return launch.run(spec)
