"""What a report shows, read from a bounded sample of the job's chunks."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby, islice
from typing import NamedTuple

from corpusmill.exporting import Exporter
from corpusmill_workers.jobs import history
from corpusmill_workers.jobs.job import Chunk
from corpusmill_workers.jobs.records import Json

MOST_ENTRIES = 400
MOST_CHUNKS = 12
EXAMPLES = 8
WORD = re.compile(r"[\u3040-\u9fff]|\w+|\W")

Marked = list[tuple[str, bool]]  # Pieces of a text, and whether each differs.


class Example(NamedTuple):
    label: str
    original: str
    versions: list[Marked]


@dataclass
class WorkerTotals:
    chunks: int = 0
    rows: int = 0
    seconds: float = 0.0


@dataclass
class Facts:
    steering: list[Json] = field(default_factory=list)  # Each has the "lines" done by then.
    workers: dict[str, WorkerTotals] = field(default_factory=lambda: defaultdict(WorkerTotals))
    entries_sampled: bool = False
    lines_read: int = 0
    kept: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)
    rejects: list[Example] = field(default_factory=list)
    figures: list[Json] = field(default_factory=list)  # Rows with no text, such as training rounds.


def gather(exporter: Exporter) -> Facts:
    facts, job = Facts(), exporter.job
    for stage in job.stages.values():
        observed = history.count_observed(job, stage)
        facts.entries_sampled |= observed > MOST_ENTRIES
        for number in _spread(observed, MOST_ENTRIES):
            entry = history.entry_after(job, stage, number + 1)
            totals = facts.workers[f"{entry['chunk']['worker']} ({stage.name})"]
            totals.chunks += 1
            totals.rows += entry["chunk"]["rows"]
            totals.seconds += entry["chunk"]["seconds"]
            if latest := entry["state"].get("latest"):
                facts.steering.append(latest | {"lines": entry["lines"]})
    numbers = _spread(history.count_observed(job, exporter.stage), MOST_CHUNKS)
    results = ((number, job.result(Chunk(exporter.stage.name, number))) for number in numbers)
    for chunk in exporter.sort((number, result) for number, result in results if result):
        facts.lines_read += chunk.lines.total()
        facts.kept += len(chunk.kept)
        for row in chunk.rejected:
            if not facts.rejected[row["reason"]]:
                facts.rejects += _examples(row["reason"].replace("_", " "), [row])
            facts.rejected[row["reason"]] += 1
        if not chunk.lines:
            facts.figures += chunk.kept[:MOST_ENTRIES]
        changed = (row for row in chunk.kept if row.get("edits") != [])
        for line, rows in islice(
            groupby(changed, lambda row: row.get("line")), 1 + EXAMPLES // len(numbers)
        ):
            facts.examples += _examples(f"line {line}", list(rows))
    return facts


def _spread(count: int, most: int) -> range:
    return range(0, count, -(-count // most) or 1)


def _examples(label: str, rows: list[Json]) -> list[Example]:
    """Variants are compared with each other; a correction or a noised line, with its original."""
    first = rows[0]
    if "target" in first:
        original, versions = first["target"], [row["source"] for row in rows if row["source"]]
    elif "text" in first:
        original, versions = first["text"], [first.get("corrected") or first["text"]]
    else:
        return []
    base = versions[0] if versions and "variant" in first else original
    return [Example(label, original[:1000], [mark(base[:1000], each[:1000]) for each in versions])]


def mark(base: str, text: str) -> Marked:
    words = WORD.findall(text)
    steps = SequenceMatcher(None, WORD.findall(base), words, autojunk=False).get_opcodes()
    return [("".join(words[a:b]), kind != "equal") for kind, _, _, a, b in steps if a < b]
