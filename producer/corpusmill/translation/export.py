"""Turns a back-translation job's results into training pairs."""

import random
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from functools import cached_property
from typing import Any

import orjson

from corpusmill.corpus import open_pairs
from corpusmill.exporting import Exporter, Sorted, Writer
from corpusmill.insights import Insights
from corpusmill.summary import Summary
from corpusmill.translation.mixing import Shuffler, repeated
from corpusmill.translation.options import TranslationOptions
from corpusmill.translation.side_files import SideFiles
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.sentences import has_words
from corpusmill_workers.translate.filters import Original
from corpusmill_workers.translate.language_check import LanguageCheck
from corpusmill_workers.translate.spec import INPUT, TranslateSpec

COLUMNS: dict[str, type] = {
    "line": int,
    "variant": int,
    "source": str,
    "target": str,
    "drop_rate": float,
}


class EarlierLines:
    """Translations of the lines that come again later, kept on disk for --keep-all."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE lines (text TEXT PRIMARY KEY, result BLOB)")

    def keep(self, text: str, result: object) -> None:
        values = text.strip(), orjson.dumps(result)
        self._database.execute("INSERT OR IGNORE INTO lines VALUES (?, ?)", values)

    def find(self, text: str) -> tuple[list[list[str]] | None, float]:
        query = "SELECT result FROM lines WHERE text = ?"
        found = self._database.execute(query, (text.strip(),)).fetchone()
        return orjson.loads(found[0]) if found else (None, 0.0)

    def close(self) -> None:
        self._database.close()


class TranslationExporter(Exporter):
    options_type = TranslationOptions
    options: TranslationOptions
    follows = True

    def __init__(self, job: StoredJob, side_files: SideFiles | None = None, **options: Any) -> None:
        """`side_files` are those of `options`, if they have been read already."""
        super().__init__(job, **options)
        self._files = side_files or SideFiles(self.options.exclude, self.options.mix)
        self.chunks = self.options.chunks_of(self.spec.inputs[INPUT])
        self._real_pairs = self._files.real_count
        self.inputs, self._real_rows = [*self.inputs, *self._files.paths], 0
        self._languages = self.spec.from_language, self.spec.to_language
        self._language = LanguageCheck(self.spec.to_language)

    @cached_property
    def spec(self) -> TranslateSpec:
        assert isinstance(self.job.spec, TranslateSpec)
        return self.job.spec

    @cached_property
    def columns(self) -> dict[str, type]:
        return COLUMNS | {name: type(value) for name, value in self.spec.made_by(0.0)[0].items()}

    @cached_property
    def carried(self) -> dict[str, str]:
        return self.carried_columns(self.spec.inputs[INPUT].columns, self.columns)

    def open(self, output: str) -> AbstractContextManager[Writer]:
        return open_pairs(
            output,
            source_language=self.spec.to_language,
            target_language=self.spec.from_language,
            columns=self.columns | dict.fromkeys(self.carried.values(), object),
            inputs=self.inputs,
            shard_rows=self.options.shard_rows,
        )

    def notes(self, summary: Summary) -> list[str]:
        real, synthetic = self.spec.from_language, self.spec.to_language
        notes = [
            f"These pairs train a {synthetic}-to-{real} model: {synthetic} is the synthetic side."
        ]
        if self.options.mix:
            notes.append(f"{self._real_rows:,} rows are real, from {self._real_pairs:,} pairs.")
        if self.options.exclude and not self._files.excluded:
            notes.append("The --exclude files hold no sentences, so nothing was excluded.")
        if summary.lines.get("rejected", 0) > summary.lines.get("kept", 0):
            notes.append("Most lines were rejected. Check the rejects, --from and the model.")
        return notes

    def insights(self, chunks: list[Sorted]) -> Insights:
        from corpusmill.translation.insights import translation_insights

        return translation_insights(chunks, self.spec.to_language)

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        with closing(EarlierLines()) as earlier:
            chunks = (
                self._sort_chunk(self.job.input(INPUT, number), result, earlier)
                for number, result in results
            )
            yield from self._mixed(chunks) if self.options.mix else chunks

    def _mixed(self, chunks: Iterator[Sorted]) -> Iterator[Sorted]:
        rng, ratio = random.Random(self.spec.seed), self.options.mix_ratio
        most = self.spec.inputs[INPUT].lines * self.spec.decoding.variants
        with Shuffler(round(most * (1 + (ratio or 1))) + self._real_pairs, rng) as shuffler:
            for chunk in chunks:
                shuffler.add(chunk.kept)
                yield chunk._replace(kept=[])
            # Unless told otherwise, no real pair is left out.
            wanted = (
                round(ratio * shuffler.count) if ratio else max(shuffler.count, self._real_pairs)
            )
            self._real_rows, blank = wanted, dict.fromkeys([*self.columns, *self.carried.values()])
            rows = (blank | pair for pair in self._files.real_pairs())
            shuffler.add(repeated(rows, self._real_pairs, wanted, rng))
            yield from (Sorted(batch, [], Counter()) for batch in shuffler.batches())

    def _sort_chunk(self, lines: Record, result: Record, earlier: EarlierLines) -> Sorted:
        out = Sorted([], [], Counter(kept=0, blank=0, rejected=0))
        texts = lines.body["texts"]
        errors, repeats = dict(result.header["errors"]), set(lines.body["repeats"])
        level = result.header[self.spec.decoding.knob]
        own = self.spec.made_by(level)
        if self.options.keep_all:
            for place in lines.body["repeated_later"]:
                earlier.keep(texts[place], (result.body[place], level))
        for place, (text, translations) in enumerate(zip(texts, result.body, strict=True)):
            if not has_words(text):
                out.lines["blank"] += 1
                continue
            made_by = own
            if place in repeats and self.options.keep_all:
                translations, earlier_level = earlier.find(text)
                made_by = self.spec.made_by(earlier_level)
            row = {"line": lines.header["first_line"] + place, "variant": None, "source": None}
            row |= {"target": text, **made_by[0]}
            row |= self.carried_values(self.carried, lines, place)
            kept = len(out.kept)
            if place in errors:
                out.rejected.append(row | {"reason": "error", "error": errors[place]})
            elif translations is None:
                out.rejected.append(row | {"reason": "repeated_line"})
            elif translations[0][1] == "too_long":
                out.rejected.append(row | {"reason": "too_long"})
            else:
                self._sort_line(row, translations, made_by, out)
            out.lines["kept" if len(out.kept) > kept else "rejected"] += 1
        return out

    def _sort_line(
        self, row: Json, translations: list[list[str]], made_by: list[Json], out: Sorted
    ) -> None:
        original = None if self.options.keep_all else Original(row["target"], self._languages)
        seen, vouched = set(), set[str]()
        for variant, (source, flaw) in enumerate(translations):
            pair = row | {"variant": variant, "source": source, **made_by[variant]}
            reason = "excluded" if self._files.excludes(pair) else None
            if original and not reason:
                reason = "duplicate" if source in seen else flaw or original.fault_in(source)
                if not reason and self._language.is_wrong(source, vouched):
                    reason = "wrong_language"
            seen.add(source)
            if reason:
                out.rejected.append(pair | {"reason": reason})
            else:
                if self.options.tag:
                    pair["source"] = f"{self.options.tag} {source}"
                out.kept.append(pair)
