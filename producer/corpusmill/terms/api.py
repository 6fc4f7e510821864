"""`corpusmill.read_terms`, `build_terms` and `select_sentences`."""

import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from corpusmill.corpus import json_lines, open_atomic
from corpusmill.corpus.names import FileName
from corpusmill.job import Location
from corpusmill.progress import OnProgress, Progress, ignore
from corpusmill.sources import Source, open_source
from corpusmill.terms.reading import Entry, read_entries
from corpusmill_workers.errors import InputError, OutputError, UsageError, how_to_install
from corpusmill_workers.languages import standard

logger = logging.getLogger("corpusmill")

BATCH_LINES = 10_000


@dataclass
class Coverage:
    """What a selection found."""

    lines: int
    selected: int
    terms: int  # That were looked for.
    skipped: list[str]  # Stop words and lone signs.
    counts: dict[str, int]  # Lines that hold each term that occurs, commonest first.


def read_terms(
    path: Location,
    *,
    lang: str = "en",
    to_language: str | None = None,
    term_column: str | None = None,
    translation_column: str | None = None,
    encoding: str = "utf-8",
    translations_optional: bool = False,
) -> dict[str, list[str]]:
    """Each term of a term base, with its translations into `to_language` if that is given.

    With `translations_optional`, a term base that has no such column gives its terms alone.
    """
    for code in filter(None, (lang, to_language)):
        standard(code)
    columns = term_column, translation_column
    with domain_extra():
        try:
            entries = read_entries(os.fspath(path), (lang, to_language), columns, encoding)
        except InputError as error:
            if not translations_optional or translation_column:
                raise
            entries = read_entries(os.fspath(path), (lang, None), columns, encoding)
            logger.warning("The terms have no translations to steer by. %s", error)
    if not (terms := gather_terms(entries)):
        raise InputError(f"{os.fspath(path)} holds no terms in {lang}.")
    return terms


def gather_terms(entries: Iterable[Entry]) -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    for entry in entries:
        term, translation = (" ".join(unicodedata.normalize("NFC", x).split()) for x in entry)
        if term and translation not in terms.setdefault(term, []) and translation:
            terms[term].append(translation)
    return terms


def build_terms(
    source: Source,
    general: Source,
    output: Location | None = None,
    *,
    lang: str = "en",
    count: int = 2000,
    column: str | None = None,
    encoding: str = "utf-8",
) -> list[str]:
    """The phrases that set `source` apart from `general`, most typical first."""
    with domain_extra():
        from corpusmill_workers.domain.extraction import extract_terms

    if output is not None:
        _require_format(output, ".txt", ".tsv")
    with (
        open_source(source, column, encoding, standard(lang)) as inside,
        open_source(general, None, encoding, standard(lang)) as outside,
    ):
        if not (any(map(str.strip, inside.texts())) and any(map(str.strip, outside.texts()))):
            raise InputError("Both the in-domain text and the --general text must have lines.")
        found = extract_terms(inside.texts(), outside.texts(), lang, count)
        if not found:
            raise InputError("No phrase stands out from the general text. Give more of each.")
        if output is not None:
            rows = ["term\tuses\tkeyness", *("\t".join(map(str, each)) for each in found)]
            if FileName.parse(os.fspath(output)).format == ".txt":
                rows = [each.term for each in found]
            with open_atomic(os.fspath(output), [*inside.paths, *outside.paths]) as file:
                file.write("".join(f"{row}\n" for row in rows).encode())
    return [each.term for each in found]


def select_sentences(
    source: Source,
    output: Location,
    *,
    terms: Location | Iterable[str],
    lang: str = "en",
    term_column: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    progress: OnProgress = ignore,
) -> Coverage:
    """Write the lines that hold a term. `terms` is a term base's file, or the terms themselves."""
    with domain_extra():
        from corpusmill_workers.domain.matching import TermMatcher

        as_rows, files = _require_format(output, ".txt", ".jsonl") == ".jsonl", []
        if isinstance(terms, str | os.PathLike):
            files = [os.fspath(terms)]
            terms = read_terms(terms, lang=lang, term_column=term_column, encoding=encoding)
        matcher = TermMatcher(terms, standard(lang))
    lines, selected, counts = 0, 0, Counter[str]()
    with (
        open_source(source, column, encoding, lang) as corpus,
        open_atomic(os.fspath(output), [*corpus.paths, *files]) as file,
    ):
        texts = corpus.texts()
        while batch := list(islice(texts, BATCH_LINES)):
            hits = [
                (line, text, found)
                for line, text in enumerate(batch, lines + 1)
                if (found := matcher.find(text))
            ]
            counts.update(term for *_, found in hits for term in found)
            if as_rows:
                file.write(json_lines([{"line": n, "text": t, "terms": f} for n, t, f in hits]))
            else:
                file.write("".join(" ".join(t.splitlines()) + "\n" for _, t, _ in hits).encode())
            lines, selected = lines + len(batch), selected + len(hits)
            progress(Progress("select", lines, None))
        if not selected:
            raise InputError(
                f"None of the {len(matcher.terms):,} terms occurs in the {lines:,} lines. "
                "Check --lang, and that --term-column is in the language of the text."
            )
    return Coverage(
        lines, selected, len(matcher.terms), matcher.skipped, dict(counts.most_common())
    )


def _require_format(output: Location, *formats: str) -> str:
    if (found := FileName.parse(os.fspath(output)).format) not in formats:
        raise OutputError(f"{found} is not written here. Use {' or '.join(formats)}.")
    return found


@contextmanager
def domain_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(f"This needs {error.name}. {how_to_install('domain')}") from error
