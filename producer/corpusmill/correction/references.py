"""Sentences with their right corrections, from an M2 file or from tab-separated text."""

import logging
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from corpusmill.corpus.filesystems import failures_as
from corpusmill.corpus.readers.corpus import known_encoding
from corpusmill.corpus.readers.sources import resolve
from corpusmill.corpus.readers.text import line_blocks
from corpusmill_workers.errors import InputError
from corpusmill_workers.gec.scoring import Reference, Span

logger = logging.getLogger("corpusmill")

EDIT = re.compile(r"A (-?\d+) (-?\d+)\|\|\|([^|]*)\|\|\|(.*)\|\|\|[^|]*\|\|\|[^|]*\|\|\|(\d+)\s*")
TARGET = re.compile(r"T\d+-A\d+( |$)")  # ChERRANT repeats each corrected sentence.
QUOTED = re.compile(r'"([^"]|"")*"')
IDENTIFIER = re.compile(r"[!-~]{0,40}\d[!-~]{0,40}")  # Such as 7, 7.0 or doc2-s7.
NO_EDIT = ("noop", "UNK", "NA")
# What MuCGEC writes in place of a correction.
NO_ERROR, UNANNOTATED = "没有错误", "无法标注"
HEADERS = ("source", "src", "text", "original")


def read_references(path: str, encoding: str = "utf-8") -> list[Reference]:
    encoding = known_encoding(encoding)
    references: list[Reference] = []
    with failures_as(InputError, path), tempfile.TemporaryDirectory(prefix="corpusmill-") as spool:
        for file in resolve(path, lambda: Path(spool, "input")):
            with file.open() as stream:
                lines = list(enumerate(chain.from_iterable(line_blocks(stream, encoding)), 1))
            lines = [(number, line) for number, line in lines if line.strip()]
            is_m2 = bool(lines) and lines[0][1].startswith("S ") and "\t" not in lines[0][1].strip()
            references += _read_m2(lines) if is_m2 else _read_table(lines)
        if not references:
            raise InputError("this holds no sentences")
    return references


def _read_m2(lines: list[tuple[int, str]]) -> Iterator[Reference]:
    sentences: list[tuple[list[str], dict[int, list[Span]]]] = []
    for number, line in lines:
        if line.split()[0] == "S":
            sentences.append((line.split()[1:], defaultdict(list)))
        elif match := EDIT.fullmatch(line):
            tokens, annotators = sentences[-1]
            start, end, edits = int(match[1]), int(match[2]), annotators[int(match[5])]
            if match[3] in NO_EDIT:
                continue
            if not 0 <= start <= end <= len(tokens):
                logger.warning(
                    "The edit on line %d lies outside its sentence; it is ignored.", number
                )
                continue
            text = " ".join(match[4].partition("||")[0].split())  # The first of any alternatives.
            edits.append((start, end, "" if text == "-NONE-" else text))
        elif not TARGET.match(line):
            raise InputError(
                f"line {number}: this is not M2; expected 'S tokens' or "
                "'A start end|||type|||correction|||REQUIRED|||-NONE-|||annotator'"
            )
    for tokens, annotators in sentences:
        each = list(annotators.values()) or [[]]
        yield Reference(" ".join(tokens), [_corrected(tokens, edits) for edits in each], each)


def _corrected(tokens: list[str], edits: list[Span]) -> str:
    pieces, position = list[str](), 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        if start >= position:  # Of two edits that overlap, the first stands.
            pieces += [*tokens[position:start], *text.split()]
            position = end
    return " ".join(pieces + tokens[position:])


def _read_table(lines: list[tuple[int, str]]) -> Iterator[Reference]:
    rows = {number: [cell.strip() for cell in line.split("\t")] for number, line in lines}
    # A spreadsheet quotes every cell, or those that hold quotes. Other quotes are the text's own.
    all_quoted = all(QUOTED.fullmatch(cell) for row in rows.values() for cell in row)
    for row in rows.values():
        for place, cell in enumerate(row):
            if QUOTED.fullmatch(cell) and (all_quoted or '""' in cell):
                row[place] = cell[1:-1].replace('""', '"').strip()
    if lines and any(cell.lower() in HEADERS for cell in rows[lines[0][0]][:2]):
        del rows[lines[0][0]]
    numbered = 2 * sum(bool(IDENTIFIER.fullmatch(row[0])) for row in rows.values()) > len(rows)
    for number, row in rows.items():
        source, *corrections = row[numbered:] or [""]
        if not any(corrections):
            raise InputError(
                f"line {number}: there is no correction; give an M2 file, or lines that have a "
                "sentence and then its corrections, with tabs between"
            )
        given = (each for each in corrections if each not in ("", UNANNOTATED))
        yield Reference(source, [source if each == NO_ERROR else each for each in given])
