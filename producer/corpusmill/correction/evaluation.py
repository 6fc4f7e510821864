"""`corpusmill.evaluate_gec`."""

import os
from dataclasses import dataclass

from corpusmill.corpus import Corpus
from corpusmill.corpus.names import FileName
from corpusmill.correction.references import read_references
from corpusmill.job import Location
from corpusmill_workers.errors import InputError
from corpusmill_workers.gec.scoring import Scorer
from corpusmill_workers.gec.words import looks_tokenised
from corpusmill_workers.languages import guess_language, standard


@dataclass(frozen=True)
class GecScore:
    """Per cent, then counts of edits."""

    precision: float
    recall: float
    f_half: float
    right: int
    wrong: int
    missed: int
    sentences: int
    signature: str


def evaluate_gec(
    output: Location | list[str],
    reference: Location,
    *,
    lang: str | None = None,
    realign: bool = False,
    column: str | None = None,
    encoding: str = "utf-8",
) -> GecScore:
    """Score a file or a list of corrected sentences against an M2 or tab-separated file.

    `lang` is Chinese if the reference is mostly in its characters, and otherwise English.
    """
    references = read_references(os.fspath(reference), encoding)
    if not isinstance(output, list):
        is_ours = FileName.parse(os.fspath(output)).format == ".jsonl"
        column = column or ("corrected" if is_ours else None)
        with Corpus([output], column=column, encoding=encoding) as corpus:
            output = list(corpus.texts())
    while len(output) > len(references) and not output[-1].strip():
        output = output[:-1]
    if len(output) != len(references):
        raise InputError(
            f"The output has {len(output):,} lines, but {reference} has {len(references):,} "
            "sentences. Give one corrected line for each sentence, in order."
        )
    language = standard(lang or guess_language([each.source for each in references]))
    scorer = Scorer(references, language, realign)
    # Where no line shows it either way, the output is taken to be written like its sources.
    counts = scorer.score(output, looks_tokenised(output, scorer.tokenised))
    precision, recall, f_half = counts.measures().values()
    edits = "realigned" if scorer.realigned else "given"
    signature = f"lang:{language}|align:{scorer.method}|edits:{edits}"
    return GecScore(precision, recall, f_half, *counts, len(references), signature)
