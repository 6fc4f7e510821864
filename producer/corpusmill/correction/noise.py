"""`corpusmill.noise`, and the export of its pairs."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Unpack

from pydantic import Field

from corpusmill.corpus import check_output, open_pairs
from corpusmill.correction.bases import pin_masked_model
from corpusmill.exporting import Exporter, Sorted, Writer
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.sources import Source
from corpusmill_workers.gec.coverage import require_language
from corpusmill_workers.gec.language import Language, Scheme, load_language
from corpusmill_workers.gec.specs import CLEAN, NoiseSpec
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.jobs.spec import Settings

COLUMNS: dict[str, type] = {
    "line": int,
    "variant": int,
    "source": str,
    "target": str,
    "errors": object,
}


class NoiseOptions(Settings):
    shard_rows: int | None = Field(None, ge=1)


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
            sides = _sides(language)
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


def _sides(language: Language) -> dict[str, str]:
    """Aligned files and TMX need two tags; `x` marks a private one."""
    return {"source_language": f"{language.code}-x-noisy", "target_language": language.code}


class NoiseExporter(Exporter):
    options_type = NoiseOptions
    options: NoiseOptions

    @cached_property
    def carried(self) -> dict[str, str]:
        return self.carried_columns(self.job.spec.inputs[CLEAN].columns, COLUMNS)

    def open(self, output: str) -> AbstractContextManager[Writer]:
        assert isinstance(self.job.spec, NoiseSpec)
        return open_pairs(
            output,
            **_sides(self.job.spec.language),
            columns=COLUMNS | dict.fromkeys(self.carried.values(), object),
            inputs=self.inputs,
            shard_rows=self.options.shard_rows,
        )

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        return (self._sort_chunk(self.job.input(CLEAN, number), each) for number, each in results)

    def _sort_chunk(self, lines: Record, result: Record) -> Sorted:
        out = Sorted([], [], Counter(kept=0, blank=0))
        extras, failures = lines.body["extras"], dict(result.header["errors"])
        for place, (text, variants) in enumerate(
            zip(lines.body["texts"], result.body, strict=True)
        ):
            row: Json = dict.fromkeys(COLUMNS)
            row |= {"line": lines.header["first_line"] + place, "target": text}
            for name, column in self.carried.items():
                row[column] = extras[name][place] if name in extras else None
            for variant, (source, errors) in enumerate(variants or ()):
                out.kept.append(row | {"variant": variant, "source": source, "errors": errors})
            if place in failures:
                out.rejected.append(row | {"reason": "error", "error": failures[place]})
            out.lines["rejected" if place in failures else "kept" if variants else "blank"] += 1
        return out
