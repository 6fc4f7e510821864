"""Pairwise BLEU: the mean corpus BLEU between each two variants. Lower is more diverse."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, combinations

import numpy as np

from corpusmill_workers.languages import is_unspaced, primary

ORDERS = 4
MULTIPLIER = np.int64(0x5851F42D4C957F2D)


def tokeniser_name(language: str) -> str:
    """sacrebleu's, by characters where its own choice needs a dictionary installed."""
    return "zh" if primary(language) == "zh" else "char" if is_unspaced(language) else "13a"


@cache
def tokeniser(language: str) -> Callable[[str], str]:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(tokenize=tokeniser_name(language)).tokenizer


def pairwise_bleu(variants: Sequence[Sequence[str]]) -> float:
    """Of tokenised text. Equal to sacrebleu's, but each variant's n-grams are counted once."""
    sentences = [sentence.split() for variant in variants for sentence in variant]
    lengths = np.fromiter(map(len, sentences), np.int64)
    words = np.fromiter(map(hash, chain.from_iterable(sentences)), np.int64)
    variant, line = np.divmod(np.repeat(np.arange(len(lengths)), lengths), len(variants[0]))
    words_left = np.repeat(lengths.cumsum(), lengths) - np.arange(len(words))
    pairs = list(combinations(range(len(variants)), 2))
    matches, totals, keys = [], [], line
    for order in range(ORDERS):
        keys = keys * MULTIPLIER + np.roll(words, -order)
        whole = words_left > order
        distinct, ngram = np.unique(keys[whole], return_inverse=True)
        counts = np.bincount(
            variant[whole] * len(distinct) + ngram, minlength=len(variants) * len(distinct)
        ).reshape(len(variants), -1)
        totals.append(counts.sum(1).tolist())
        matches.append([int(np.minimum(counts[a], counts[b]).sum()) for a, b in pairs])
    scores = [
        _bleu([each[pair] for each in matches], [each[a] for each in totals], totals[0][b])
        for pair, (a, b) in enumerate(pairs)
    ]
    return sum(scores) / len(scores)


def _bleu(matches: list[int], totals: list[int], reference_length: int) -> float:
    from sacrebleu.metrics.bleu import BLEU

    # With effective order, a corpus of one- or two-word lines is not scored as zero.
    return BLEU.compute_bleu(
        matches, totals, totals[0], reference_length, "exp", effective_order=True
    ).score
