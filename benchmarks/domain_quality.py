"""A kit's classifiers on held-out text, and how new the pairs that it generated are."""

import json
import random
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from benchmarks.common import parser, read_lines
from corpusmill_workers.domain.matching import TermMatcher
from corpusmill_workers.domain.material import read_kit_terms
from corpusmill_workers.domain.spoiling import KINDS, spoil
from corpusmill_workers.domain.stages.calibrating import area_under_curve
from corpusmill_workers.domain.wording import FEWEST_WORDS
from corpusmill_workers.domain.words import split_words
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.classifier import PairJudge, SentenceJudge
from corpusmill_workers.engine.loading import load_judge

NEAR = 0.8  # Of the longer sentence's words, by edit distance: not the product's own test.
MEDLINE = "medical/medline18-20.test.en-fr"


def likeness(texts, others):
    def words(lines):
        return [[word.lower() for word in split_words(x) if word[0].isalnum()] for x in lines]

    scorer = Levenshtein.normalized_similarity
    return cdist(words(texts), words(others), scorer=scorer, score_cutoff=NEAR)


def novelty(data, kit, rows):
    texts, terms = [row["source"] for row in rows], read_kit_terms(kit)
    matcher = TermMatcher([term.name for term in terms], "en")
    files = [*data.glob("medical/mono.*"), data / "medical/abstracts.train.en-fr.en.gz"]
    corpus = [line for path in files for line in read_lines(path)]
    among = np.tril(likeness(texts, texts), -1).max(1)
    print(f"{sum(map(bool, map(matcher.find, texts)))} of {len(texts)} hold a term;", end=" ")
    print(f"{len({term for row in rows for term in row['terms']})} terms are covered")
    for name, best in (("in-domain text", likeness(texts, corpus).max(1)), ("each other", among)):
        print(f"copies of {name}: {(best == 1).sum()} exact, {(best >= NEAR).mean():.1%} near")


def classifiers(data, kit, step):
    pairs = list(zip(*(read_lines(data / f"{MEDLINE}.{x}") for x in ("en", "fr")), strict=True))
    news, rng = read_lines(data / "wmt/newstest2014.en-fr.en"), random.Random(0)
    score = load_judge(SentenceJudge, Checkpoint(kit / "discriminator")).score
    scored = [
        list(zip(texts, score(texts), strict=True)) for texts in ([x for x, _ in pairs], news)
    ]
    for fewest in (0, FEWEST_WORDS):  # A quarter of Medline's lines are headings.
        sides = ([each for text, each in side if len(text.split()) >= fewest] for side in scored)
        print(f"Medline against news, {fewest} words or more: AUC", area_under_curve(*sides))
    score, spoiled = load_judge(PairJudge, Checkpoint(kit / "pair_classifier")).score, []
    true = score(pairs[::step])
    for kind in KINDS:
        made = (spoil(pairs, place, kind, rng) for place in range(0, len(pairs), step))
        scores = score(list(filter(None, made)))
        print(f"true pairs against {kind}: AUC", area_under_curve(true, scores))
        spoiled += scores
    print("against all: AUC", area_under_curve(true, spoiled))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--kit", type=Path, required=True)
    arguments.add_argument("--pairs", type=Path, help="JSONL from `generate`")
    arguments.add_argument("--step", type=int, default=3, help="between the test pairs used")
    options = arguments.parse_args()
    classifiers(options.data, options.kit, options.step)
    if options.pairs:
        novelty(options.data, options.kit, list(map(json.loads, read_lines(options.pairs))))


if __name__ == "__main__":
    main()
