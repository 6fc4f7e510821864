"""What the report shows of a back-translation job."""

from collections import Counter
from itertools import combinations, groupby
from operator import itemgetter
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from corpusmill.exporting import Sorted
from corpusmill.insights import SAMPLES, Insights, Sample, funnel_of, spread
from corpusmill_workers.aggregator.bleu import tokeniser
from corpusmill_workers.translate.filters import REASONS, Text

MOST_LINES = 2000
MOST_CHARACTERS = 1000


def translation_insights(chunks: list[Sorted], language: str) -> Insights:
    kept = [row for chunk in chunks for row in chunk.kept]
    reasons = Counter(row["reason"] for chunk in chunks for row in chunk.rejected)
    lines = spread([list(rows) for _, rows in groupby(kept, itemgetter("line"))], MOST_LINES)
    versions = [[row["source"] for row in rows] for rows in lines]
    scores = {
        "Words that differ between kept variants, %": [
            _difference(texts, language) for texts in versions if len(texts) > 1
        ],
        "Length of a translation, over its line's": [
            Text(row["source"]).length / Text(row["target"]).length
            for rows in lines
            for row in rows
        ],
    }
    samples = [
        Sample(f"line {rows[0]['line']}", rows[0]["target"], texts, compared_with=texts[0])
        for rows, texts in spread(list(zip(lines, versions, strict=True)), SAMPLES)
    ]
    return Insights(scores, funnel=funnel_of(len(kept), reasons, REASONS), samples=samples)


def _difference(texts: list[str], language: str) -> float:
    words = [tokeniser(language)(text[:MOST_CHARACTERS]).split() for text in texts]
    return 100 * fmean(Levenshtein.normalized_distance(*pair) for pair in combinations(words, 2))
