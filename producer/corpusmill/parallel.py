"""Reads parallel text into a job's inputs, or refuses it before any training."""

from corpusmill.launch import Launch
from corpusmill.sources import Source
from corpusmill.splitting import ScannedCorpus
from corpusmill_workers.errors import InputError, LanguageError
from corpusmill_workers.translate.language_check import LanguageCheck

MOST_PAIRS = 2_000_000  # A fit holds them in memory, at about 3 KB each.
Parallel = tuple[Source, Source]


def scan_parallel(
    launch: Launch,
    sources: Parallel,
    names: tuple[str, str],
    languages: tuple[str, str],
    fewest: int,
    encoding: str,
) -> None:
    """`names` are the two inputs', and start with their option's."""
    option = f"--{names[0].partition('-')[0]}"
    source, target = (
        launch.scan(name, side, language=language, encoding=encoding)
        for name, side, language in zip(names, sources, languages, strict=True)
    )
    if (lines := source.input.lines) != target.input.lines:
        raise InputError(
            f"{option}: {source.name} has {lines:,} lines, and {target.name} has "
            f"{target.input.lines:,}. Give two files that are aligned line by line."
        )
    if not fewest <= lines <= MOST_PAIRS:
        raise InputError(f"{option} has {lines:,} pairs. Give {fewest:,} to {MOST_PAIRS:,}.")
    for side, language in zip((source, target), languages, strict=True):
        require_language(option, side, language)


def require_language(option: str, corpus: ScannedCorpus, language: str) -> None:
    if 2 * sum(map(LanguageCheck(language).is_wrong, corpus.sample)) > len(corpus.sample):
        raise LanguageError(
            f"{option}: {corpus.name} is not in {language}. Check --from and --to; "
            "of two parallel files, the first is in the --from language."
        )
