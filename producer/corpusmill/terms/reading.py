"""A term base from a plain list, a table, a workbook, TMX or TBX."""

import csv
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import fsspec

from corpusmill.corpus import Corpus
from corpusmill.corpus.filesystems import failures_as
from corpusmill.corpus.names import FileName
from corpusmill_workers.errors import InputError, MissingColumnError
from corpusmill_workers.languages import primary

Entry = tuple[str, str]  # A term, and a translation or "".
XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
TERM_HEADINGS = ("term", "source", "sourceString")
TRANSLATION_HEADINGS = ("translation", "target", "targetString")
RETIRED = ("deprecatedTerm", "supersededTerm")


def read_entries(
    path: str,
    languages: tuple[str, str | None],
    columns: tuple[str | None, str | None],
    encoding: str,
) -> list[Entry]:
    """`languages` and `columns` are those of the terms, then of their translations."""
    extension = FileName.parse(path).format
    if extension == ".tbx":
        with failures_as(InputError, path):
            return list(_read_tbx(path, *languages))
    if extension != ".xlsx":
        return _read_table(path, languages, columns, encoding)
    with tempfile.TemporaryDirectory(prefix="corpusmill-") as folder, failures_as(InputError, path):
        found, errors = [], []
        for sheet in _save_sheets(path, Path(folder)):
            try:
                found.append(_read_table(sheet, languages, columns, "utf-8"))
            except InputError as error:
                errors.append(InputError(str(error).removeprefix(sheet).lstrip(",: ")))
                if not isinstance(error, MissingColumnError):
                    raise errors[-1] from None
        if len(found) > 1:
            raise InputError(f"{len(found)} sheets have terms; save the one that you want alone")
        if errors and not found:
            raise errors[0]
        return found[0] if found else []


def _read_table(
    path: str,
    languages: tuple[str, str | None],
    columns: tuple[str | None, str | None],
    encoding: str,
) -> list[Entry]:
    (language, other), (column, other_column) = languages, columns
    if FileName.parse(path).format == ".txt":
        terms = _column(path, ["1"], encoding, "")
        if other or any("\t" in term.strip() for term in terms):
            raise InputError(
                f"{path} is read as one term a line. For columns, name it .tsv or .csv."
            )
        return [(term, "") for term in terms]
    headings = [column] if column else [language, primary(language), *TERM_HEADINGS]
    terms = _column(path, headings, encoding, "--term-column")
    if not other:
        return [(term, "") for term in terms]
    headings = [other_column] if other_column else [other, primary(other), *TRANSLATION_HEADINGS]
    return list(zip(terms, _column(path, headings, encoding, "--translation-column"), strict=True))


def _column(path: str, headings: Sequence[str], encoding: str, option: str) -> list[str]:
    """The cells under the first of `headings` that the table has."""
    errors = []
    for heading in headings:
        try:
            with Corpus([path], column=heading, encoding=encoding) as corpus:
                return list(corpus.texts())
        except MissingColumnError as error:
            errors.append(error)
    raise MissingColumnError(str(errors[0]).replace("--column", option))


def _save_sheets(path: str, folder: Path) -> Iterator[str]:
    """Each sheet that has data, as a CSV file."""
    from openpyxl import load_workbook

    with fsspec.open(path) as file:
        if not zipfile.is_zipfile(file):
            raise InputError("this is not an .xlsx workbook; save it as one, or as .csv")
        sheets = load_workbook(file, data_only=True).worksheets
    for number, sheet in enumerate(sheets):
        if any(map(any, sheet.values)):
            with (folder / f"{number}.csv").open("w", encoding="utf-8", newline="") as out:
                csv.writer(out).writerows(sheet.values)
            yield out.name


def _read_tbx(path: str, language: str, other: str | None) -> Iterator[Entry]:
    seen: set[str] = set()
    with fsspec.open(path, compression="infer") as file:
        for _, concept in ElementTree.iterparse(file):
            if concept.tag.rpartition("}")[2] not in ("conceptEntry", "termEntry"):
                continue
            terms: dict[str, list[str]] = {}
            for section in concept.iterfind(f"*[@{XML_LANGUAGE}]"):
                terms.setdefault(primary(section.attrib[XML_LANGUAGE]), []).extend(_terms(section))
            seen.update(terms)
            translations = terms.get(primary(other)) if other else None
            for term in terms.get(primary(language), []):
                yield from ((term, translation) for translation in translations or [""])
            concept.clear()
    for wanted in filter(None, (language, other)):
        if primary(wanted) not in seen:
            raise InputError(f"no entry is in {wanted}; it has {', '.join(sorted(seen)) or 'none'}")


def _terms(section: ElementTree.Element) -> Iterator[str]:
    for group in section:
        if not any(text.strip().startswith(RETIRED) for text in group.itertext()):
            yield from ("".join(term.itertext()) for term in group.iterfind(".//{*}term"))
