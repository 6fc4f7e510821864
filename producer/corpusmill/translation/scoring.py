"""`corpusmill.evaluate_bleu`."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import orjson
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from corpusmill.corpus import Corpus, sidecar
from corpusmill.corpus.filesystems import locate
from corpusmill.corpus.names import FileName
from corpusmill.sources import Source, open_source
from corpusmill_workers.aggregator.bleu import pairwise_bleu, tokeniser, tokeniser_name
from corpusmill_workers.errors import InputError, UsageError
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.languages import guess_language, standard

Named = tuple[str, list[str]]
BLOCK = 1000


@dataclass(frozen=True)
class OutputScore:
    name: str
    bleu: float
    chrf: float


@dataclass(frozen=True)
class BleuScore:
    """`bleu` and `chrf` are the means of `outputs`, and need a reference."""

    bleu: float | None
    chrf: float | None
    pairwise_bleu: float | None  # Needs two outputs.
    outputs: list[OutputScore]
    sentences: int
    signature: str


def evaluate_bleu(
    *outputs: Source,
    references: Sequence[Source] = (),
    lang: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
) -> BleuScore:
    """Score translations in `lang` against references, and against each other.

    `lang` is guessed to be Chinese or English. Each is a file or a list of lines. An output of
    `translate` counts as one for each variant.
    """
    language = lang and standard(lang)
    if isinstance(references, str | os.PathLike):
        references = [references]
    truths = [
        (_name(each, f"reference {number}"), read_lines(each, language, encoding))
        for number, each in enumerate(references, 1)
    ]
    lines = len(truths[0][1]) if truths else 0
    systems = [
        system
        for number, each in enumerate(outputs, 1)
        for system in _read_output(each, f"output {number}", lines, language, column, encoding)
    ]
    if len(systems) < (1 if truths else 2):
        raise UsageError("Give an output and a --reference, or several outputs to compare.")
    align([*truths, *systems])

    language = language or guess_language(systems[0][1])
    scores, signature = [], f"tok:{tokeniser_name(language)}"
    if truths:
        bleu = BLEU(tokenize=tokeniser_name(language), force=True)
        by_metric = [_corpus_scores(metric, systems, truths) for metric in (bleu, CHRF())]
        scores = [
            OutputScore(name, *own) for (name, _), *own in zip(systems, *by_metric, strict=True)
        ]
        signature = str(bleu.get_signature())
    tokenised = [list(map(tokeniser(language), texts)) for _, texts in systems]
    return BleuScore(
        fmean(each.bleu for each in scores) if scores else None,
        fmean(each.chrf for each in scores) if scores else None,
        pairwise_bleu(tokenised) if len(systems) > 1 else None,
        scores,
        len(systems[0][1]),
        signature,
    )


def _corpus_scores(metric: Metric, systems: list[Named], truths: list[Named]) -> list[float]:
    """Block by block, since sacrebleu holds some 30 KB of n-grams for each line."""
    totals: list[Any] = [0] * len(systems)
    for first in range(0, len(truths[0][1]), BLOCK):
        block = slice(first, first + BLOCK)
        metric._ref_cache = metric._cache_references([texts[block] for _, texts in truths])
        for number, (_, texts) in enumerate(systems):
            totals[number] += np.sum(metric._extract_corpus_statistics(texts[block], None), 0)
    return [metric._compute_score_from_stats(each.tolist()).score for each in totals]


def read_lines(
    text: Source, language: str | None, encoding: str, column: str | None = None
) -> list[str]:
    with open_source(text, column, encoding, language) as corpus:
        return list(corpus.texts())


def align(texts: Sequence[Named]) -> None:
    """Drops the blank lines that only some of them end in, and refuses any other difference."""
    first, lines = texts[0]
    if not any(map(str.strip, lines)):
        raise InputError(f"{first} has no text.")
    shortest = min(len(each) for _, each in texts)
    if not any(line.strip() for _, each in texts for line in each[shortest:]):
        for _, each in texts:
            del each[shortest:]
    for name, others in texts:
        if len(others) != len(lines):
            raise InputError(
                f"{first} has {len(lines):,} lines, and {name} has {len(others):,}. "
                "Give files that are aligned line by line."
            )


def by_variant(rows: Iterable[Json], lines: int = 0) -> list[list[str]]:
    """From a job's unfiltered rows. A line that has none, such as a blank one, is left empty."""
    found: dict[int, dict[int, str]] = {}
    for row in rows:
        line, variant = row["line"], row["variant"]
        if not (isinstance(line, int) and isinstance(variant, int) and line > 0):
            raise InputError("Some rows have no line or variant. Export the job without --mix.")
        found.setdefault(variant, {})[line] = row["source"]
    if len({frozenset(texts) for texts in found.values()}) > 1:
        raise InputError("Some lines lack some variants. Export the job with --keep-all.")
    last = max([lines, *map(max, found.values())])
    return [[found[each].get(line + 1, "") for line in range(last)] for each in sorted(found)]


def _read_output(
    output: Source, label: str, lines: int, language: str | None, column: str | None, encoding: str
) -> list[Named]:
    name = _name(output, label)
    if (
        not isinstance(output, str | os.PathLike)
        or column
        or FileName.parse(name).format not in (".jsonl", ".parquet")
    ):
        return [(name, read_lines(output, language, encoding, column))]
    with Corpus([output], column="source", encoding=encoding) as corpus:
        tag = _tag_of(name)
        rows = [
            {"source": text.removeprefix(f"{tag} " if tag else "")}
            | {key: values[place] for key, values in batch.extras.items()}
            for batch in corpus.batches()
            for place, text in enumerate(batch.texts)
        ]
    if not rows or not all("line" in row and "variant" in row for row in rows):
        return [(name, [row["source"] for row in rows])]
    return [(f"{name}, variant {n}", texts) for n, texts in enumerate(by_variant(rows, lines))]


def _tag_of(output: str) -> str | None:
    """From its manifest, if it has one of ours."""
    filesystem, path = locate(sidecar(output, "manifest.json"))
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        return orjson.loads(filesystem.cat_file(path))["export"]["tag"]
    return None


def _name(text: Source, label: str) -> str:
    return os.fspath(text) if isinstance(text, str | os.PathLike) else label
