"""What a report shows, read from a bounded sample of the job's chunks."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from corpusmill.exporting import Exporter, Sorted
from corpusmill.insights import SAMPLES, Insights, Sample, funnel_of, spread
from corpusmill_workers.jobs import history
from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.spec import Stage

MOST_ENTRIES = 400
MOST_CHUNKS = 64
MOST_ROWS = 200_000
MOST_CHARACTERS = 1000
WORD = re.compile(r"[\u3040-\u9fff]|\w+|\W")

Marked = list[tuple[str, bool]]  # Pieces of a text, and whether each differs.


class Curve(NamedTuple):
    losses: list[float]  # Spread evenly from the first step to the last.
    steps: int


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
    curves: dict[str, Curve] = field(default_factory=dict)  # By stage.
    chunks_read: int = 0
    chunks_done: int = 0
    insights: Insights = field(default_factory=Insights)
    rejects: list[Sample] = field(default_factory=list)
    figures: list[Json] = field(default_factory=list)  # Rows with no text, such as training rounds.


def gather(exporter: Exporter) -> Facts:
    facts, job = Facts(), exporter.job
    for stage in job.stages.values():
        _add_history(facts, job, stage)
    chunks = _sorted_sample(exporter, facts)
    kept = [row for chunk in chunks for row in chunk.kept]
    rejected = [row for chunk in chunks for row in chunk.rejected]
    firsts = {row["reason"]: row for row in reversed(rejected)}
    facts.rejects = [
        sample._replace(label=reason.replace("_", " "), compared_with=None)
        for reason, row in sorted(firsts.items())
        if (sample := _sample(row))
    ]
    facts.insights = insights = exporter.insights(chunks)
    if kept and not _sample(kept[0]):
        facts.figures = [] if exporter.stage.name in facts.curves else kept[:MOST_ENTRIES]
    elif kept or rejected:
        reasons = Counter(row["reason"] for row in rejected if "edits" not in row)  # Those stay.
        changed = spread([row for row in kept if row.get("edits") != []], SAMPLES)
        insights.funnel = insights.funnel or (funnel_of(len(kept), reasons) if reasons else {})
        insights.samples = insights.samples or list(filter(None, map(_sample, changed)))
    return facts


def _add_history(facts: Facts, job: StoredJob, stage: Stage) -> None:
    observed = history.count_observed(job, stage)
    facts.entries_sampled |= observed > MOST_ENTRIES
    for number in spread(range(observed), MOST_ENTRIES):
        entry = history.entry_after(job, stage, number + 1)
        totals = facts.workers[f"{entry['chunk']['worker']} ({stage.name})"]
        totals.chunks += 1
        totals.rows += entry["chunk"]["rows"]
        totals.seconds += entry["chunk"]["seconds"]
        if latest := entry["state"].get("latest"):
            facts.steering.append(latest | {"lines": entry["lines"]})
    fit = job.summary(Chunk(stage.name, 0)) if stage.queue == "train" else None
    if fit and fit.get("losses"):
        facts.curves[stage.name] = Curve(fit["losses"], fit.get("steps", len(fit["losses"])))
    elif fit and "first_loss" in fit:  # The means of the first and last tenths are all it kept.
        facts.curves[stage.name] = Curve([fit["first_loss"], fit["last_loss"]], fit["steps"])


def _sorted_sample(exporter: Exporter, facts: Facts) -> list[Sorted]:
    job, stage = exporter.job, exporter.stage
    facts.chunks_done = done = history.count_observed(job, stage)
    rows = history.entry_after(job, stage, done)["rows"]
    numbers = spread(range(done), max(1, min(MOST_CHUNKS, done * MOST_ROWS // (rows or 1))))
    facts.chunks_read = len(numbers)
    results = ((number, job.result(Chunk(stage.name, number))) for number in numbers)
    return list(exporter.sort((number, result) for number, result in results if result))


def _sample(row: Json) -> Sample | None:
    """Of a row that holds a text and, as a correction or a noised line does, a version of it."""
    sides = ("text", "corrected") if "corrected" in row else ("target", "source")
    texts = [text for side in sides if isinstance(text := row.get(side), str)]
    return Sample(f"line {row.get('line')}", texts[0], texts[1:], texts[0]) if texts else None


def mark(text: str, base: str | None) -> Marked:
    words = WORD.findall(text[:MOST_CHARACTERS])
    others = words if base is None else WORD.findall(base[:MOST_CHARACTERS])
    steps = SequenceMatcher(None, others, words, autojunk=False).get_opcodes()
    return [("".join(words[a:b]), kind != "equal") for kind, _, _, a, b in steps if a < b]
