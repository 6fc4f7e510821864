"""Corpus files in, training pairs out. docs/corpus-files.md describes the formats."""

from .atomic import open_atomic
from .names import sidecar
from .readers.batch import Batch
from .readers.corpus import Corpus
from .writers.formats import json_lines
from .writers.pairs import PairWriter, check_output, open_pairs

__all__ = [
    "Batch",
    "Corpus",
    "PairWriter",
    "check_output",
    "json_lines",
    "open_atomic",
    "open_pairs",
    "sidecar",
]
