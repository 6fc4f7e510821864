"""Turns a `generate` job's tries into its first N distinct pairs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal, TypeVar

from pydantic import Field

from corpusmill.corpus import open_pairs
from corpusmill.exporting import Exporter, Sorted, Writer
from corpusmill.insights import Insights
from corpusmill.summary import Summary
from corpusmill_workers.domain.specs import GenerateSpec
from corpusmill_workers.errors import UsageError
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.spec import Settings

T = TypeVar("T")
COLUMNS: dict[str, type] = {
    "source": str,
    "target": str,
    "terms": object,
    "domain_score": float,
    "pair_score": float,
}


class GenerationOptions(Settings):
    generated: Literal["source", "target"] = "source"
    domain_threshold: float | None = Field(None, ge=0, le=1)
    pair_threshold: float | None = Field(None, ge=0, le=1)
    tag: str | None = Field(None, pattern=r"^\S+$")
    shard_rows: int | None = Field(None, ge=1)

    def oriented(self, generated: T, translated: T) -> tuple[T, T]:
        return (generated, translated) if self.generated == "source" else (translated, generated)


class GenerationExporter(Exporter):
    options_type = GenerationOptions
    options: GenerationOptions

    def __init__(self, job: StoredJob, **options: Any) -> None:
        super().__init__(job, **options)
        assert isinstance(job.spec, GenerateSpec)
        self.kit, made = job.spec.kit, job.spec.generation
        moved = self.options.model_dump(include=set(dict(made)), exclude_none=True)
        self.generation = made.model_copy(update=moved)
        if self.generation.domain_threshold < made.domain_threshold:
            raise UsageError(
                f"Sentences with a domain score under {made.domain_threshold:g} were never "
                "translated. Run `generate` again with the lower --domain-threshold."
            )
        self.languages = self.options.oriented(self.kit.from_language, self.kit.to_language)

    def open(self, output: str) -> AbstractContextManager[Writer]:
        return open_pairs(
            output,
            source_language=self.languages[0],
            target_language=self.languages[1],
            columns=COLUMNS,
            inputs=self.inputs,
            shard_rows=self.options.shard_rows,
        )

    def notes(self, summary: Summary) -> list[str]:
        source, target = self.languages
        notes = [f"These pairs train a model from {source} to {target}. What they say is invented."]
        if summary.rows < self.generation.count and summary.state == "done":
            notes.append(f"Of the job's tries, fewer than {self.generation.count:,} pass now.")
        return notes

    def insights(self, chunks: list[Sorted]) -> Insights:
        from corpusmill.domain.insights import generation_insights

        return generation_insights(self.job, chunks)

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        from corpusmill_workers.domain.copies import Seen, signature

        seen, wanted, limits = Seen(), self.generation.count, self.generation
        for _, record in results:
            out = Sorted([], [], Counter())
            for text, translation, terms, domain_score, pair_score, reason in record.body:
                if not reason and domain_score < limits.domain_threshold:
                    reason = "domain_score"
                elif not reason and pair_score < limits.pair_threshold:
                    reason = "pair_score"
                elif not reason and not seen.admit(signature(text)):
                    reason = "duplicate"
                sides = self.options.oriented(text, translation)
                row = dict(zip(COLUMNS, (*sides, terms, domain_score, pair_score), strict=True))
                if reason or not wanted:
                    out.rejected.append(row | {"reason": reason or "surplus"})
                    continue
                if self.options.tag:
                    row["source"] = f"{self.options.tag} {row['source']}"
                out.kept.append(row)
                wanted -= 1
            yield out
