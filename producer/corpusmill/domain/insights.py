"""What the report shows of a `generate` job."""

from collections import Counter

from corpusmill.exporting import Sorted
from corpusmill.insights import SAMPLES, Insights, Sample, funnel_of, spread
from corpusmill_workers.domain.material import read_kit_terms
from corpusmill_workers.domain.specs import GenerateSpec
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.models import fetch

SCORES = {
    "domain_score": "Domain score of each sentence, kept or not",
    "pair_score": "Pair score of each translation, kept or not",
}
LAST = ("glossary", "pair_score", "duplicate", "surplus")


def generation_insights(job: StoredJob, chunks: list[Sorted]) -> Insights:
    assert isinstance(job.spec, GenerateSpec)
    kept = [row for chunk in chunks for row in chunk.kept]
    rejected = [row for chunk in chunks for row in chunk.rejected]
    scores = {
        title: [row[name] for row in (*kept, *rejected) if row[name] is not None]
        for name, title in SCORES.items()
    }
    terms = Counter({term.name: 0 for term in read_kit_terms(fetch(job.spec.material, job.store))})
    terms.update(term for row in kept for term in row["terms"])
    # The further a try got, the more it has: a domain score, a translation, a pair score.
    stages = sorted(rejected, key=lambda row: sum(value is not None for value in row.values()))
    order = [row["reason"] for row in stages if row["reason"] not in LAST]
    funnel = funnel_of(len(kept), Counter(row["reason"] for row in rejected), [*order, *LAST])
    samples = [
        Sample(", ".join(row["terms"]), row["source"], [row["target"]])
        for row in spread(kept, SAMPLES)
    ]
    return Insights(scores, terms, funnel, samples)
