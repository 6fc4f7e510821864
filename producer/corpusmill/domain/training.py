"""`corpusmill.train_domain`."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Unpack

import orjson

from corpusmill.domain.bases import pin_bases
from corpusmill.domain.kit_export import KitExporter
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.parallel import Parallel, require_language, scan_parallel
from corpusmill.sources import Source
from corpusmill.splitting import ScannedCorpus
from corpusmill.terms.api import domain_extra, gather_terms, read_terms
from corpusmill.translation.bases import translator_to_tune
from corpusmill_workers.domain.language_codes import filed_under
from corpusmill_workers.domain.specs import (
    CORPUS,
    GENERAL,
    PLANS,
    TERMS,
    Plan,
    Preset,
    TrainDomainSpec,
)
from corpusmill_workers.domain.trees import default_parser, require_parser
from corpusmill_workers.errors import InputError, UsageError
from corpusmill_workers.languages import standard
from corpusmill_workers.translate.training_spec import PARALLEL, Tuning

logger = logging.getLogger("corpusmill")

FEWEST_SENTENCES = FEWEST_PAIRS = 100
NO_GENERAL_TEXT = (
    "With no --general text, the discriminator learns to tell real sentences from generated "
    "ones, but not your domain from others."
)


def train_domain(
    corpus: Source,
    output: Location | None = None,
    *,
    terms: Location | Mapping[str, Sequence[str]] | Iterable[str],
    parallel: Parallel,
    from_language: str,
    to_language: str,
    general: Parallel | None = None,
    preset: Preset = "quick",
    translator: Location | None = None,
    prefix: str | None = None,
    generator: Location | None = None,
    discriminator: Location | None = None,
    classifier: Location | None = None,
    parser: str | None = None,
    trees: bool = False,
    rounds: int = 1,
    sentences: int | None = None,
    fakes: int | None = None,
    classifier_pairs: int | None = None,
    translator_pairs: int | None = None,
    batch_tokens: int | None = None,
    learning_rate: float | None = None,
    term_column: str | None = None,
    translation_column: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    **running: Unpack[Running],
) -> Job:
    """Train a kit for `generate` from in-domain text, a term base and some real pairs.

    `terms` is a term base's file, the terms, or a mapping of each to its translations. The call
    returns when the folder `output` is written. The same call again resumes from the last
    checkpoint. Each option is that of the command `corpusmill train domain` with the same name.
    """
    if preset not in PLANS:
        raise UsageError(f"--preset is one of {', '.join(PLANS)}.")
    sizes = {
        "sentences": sentences,
        "fakes": fakes,
        "classifier_pairs": classifier_pairs,
        "translator_pairs": translator_pairs,
        "batch_tokens": batch_tokens,
    }
    chosen = PLANS[preset] | {name: size for name, size in sizes.items() if size is not None}
    tuning = Tuning.checked(batch_tokens=chosen.pop("batch_tokens"), learning_rate=learning_rate)
    plan = Plan.checked(**chosen, trees=trees, rounds=rounds)
    languages = standard(from_language), standard(to_language)
    KitExporter.check(output, translator, generator, discriminator, classifier)
    parser = parser or default_parser(from_language)
    with domain_extra():
        require_parser(parser)
    if parser.partition("_")[0] not in ("xx", filed_under(from_language)):
        raise UsageError(f"--parser {parser} is for another language than --from {from_language}.")
    if isinstance(terms, str | os.PathLike):
        terms = read_terms(
            terms,
            lang=from_language,
            to_language=to_language,
            term_column=term_column,
            translation_column=translation_column,
            encoding=encoding,
            translations_optional=True,
        )
    given = terms if isinstance(terms, Mapping) else dict.fromkeys(terms, "")
    entries = gather_terms(
        (term, translation)
        for term, each in given.items()
        for translation in ([each] if isinstance(each, str) else each or [""])
    )
    with Launch(output, **running) as launch:
        text = launch.scan(CORPUS, corpus, column=column, encoding=encoding, language=languages[0])
        launch.scan(TERMS, (orjson.dumps(entry).decode() for entry in entries.items()))
        for sources, names in ((parallel, PARALLEL), (general, GENERAL)):
            if sources:
                scan_parallel(launch, sources, names, languages, FEWEST_PAIRS, encoding)
        require_language("--corpus", text, languages[0])
        _require_matches(entries, text, languages[0])
        store, others = launch.store, (generator, discriminator, classifier)
        bases = translator_to_tune(translator, from_language, to_language, prefix, store)
        bases |= pin_bases(*others, preset, from_language, text.sample, store)
        spec = launch.spec(TrainDomainSpec, tuning=tuning, parser=parser, plan=plan, **bases)
        if not general:
            logger.warning(NO_GENERAL_TEXT)
        return launch.run(spec)


def _require_matches(terms: Iterable[str], corpus: ScannedCorpus, language: str) -> None:
    with domain_extra():
        from corpusmill_workers.domain.matching import TermMatcher
        from corpusmill_workers.domain.wording import whole_sentences

    matcher, found = TermMatcher(terms, language), set[str]()
    for sentence in filter(matcher.find, whole_sentences(corpus.texts(), language)):
        found.add(sentence)
        if len(found) == FEWEST_SENTENCES:
            return
    examples = ", ".join(map(repr, islice(matcher.terms, 3)))
    raise InputError(
        f"{len(found)} whole sentences of --corpus hold one of the {len(matcher.terms):,} terms "
        f"({examples}...), and training needs {FEWEST_SENTENCES}. Check that --term-column is in "
        f"{language}, or give more text. `corpusmill terms select` shows what matches."
    )
