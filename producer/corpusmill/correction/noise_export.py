"""Turns a noise job's results into pairs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property

from pydantic import Field

from corpusmill.corpus import open_pairs
from corpusmill.exporting import Exporter, Sorted, Writer
from corpusmill_workers.gec.language import Language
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


def sides_of(language: Language) -> dict[str, str]:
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
            **sides_of(self.job.spec.language),
            columns=COLUMNS | dict.fromkeys(self.carried.values(), object),
            inputs=self.inputs,
            shard_rows=self.options.shard_rows,
        )

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        return (self._sort_chunk(self.job.input(CLEAN, number), each) for number, each in results)

    def _sort_chunk(self, lines: Record, result: Record) -> Sorted:
        out = Sorted([], [], Counter(kept=0, blank=0))
        failures = dict(result.header["errors"])
        for place, (text, variants) in enumerate(
            zip(lines.body["texts"], result.body, strict=True)
        ):
            row: Json = dict.fromkeys(COLUMNS)
            row |= {"line": lines.header["first_line"] + place, "target": text}
            row |= self.carried_values(self.carried, lines, place)
            for variant, (source, errors) in enumerate(variants or ()):
                out.kept.append(row | {"variant": variant, "source": source, "errors": errors})
            if place in failures:
                out.rejected.append(row | {"reason": "error", "error": failures[place]})
            out.lines["rejected" if place in failures else "kept" if variants else "blank"] += 1
        return out
