"""Each format is a context manager over open files that gives a function to write rows."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import orjson

Rows = list[dict[str, Any]]
WriteRows = Callable[[Rows], object]

SIDES = ("source", "target")
# All that `str.splitlines` breaks on. JSON escapes the ASCII ones itself.
_UNICODE_LINE_BREAKS = "\x85\u2028\u2029"
_LINE_BREAKS = ("\r\n", *"\n\r\v\f\x1c\x1d\x1e", *_UNICODE_LINE_BREAKS)
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r])")


@dataclass(frozen=True)
class PairSchema:
    languages: tuple[str, str]  # in the order of SIDES
    columns: dict[str, type]


def json_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    """JSONL that has one record on a line, whatever a reader takes for a line break."""
    data = bytearray()  # orjson over-allocates, so keeping each result for a join is slower
    for row in rows:
        data += orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
    for character in _UNICODE_LINE_BREAKS:
        data = data.replace(character.encode(), b"\\u%04x" % ord(character))
    return bytes(data)


def as_text(value: object) -> str | None:
    """A value of any JSON type, for a column that has to have one type."""
    return value if isinstance(value, str | None) else orjson.dumps(value).decode()


def _side_without(separators: Iterable[str], rows: Rows, side: str) -> list[str]:
    texts = [row[side] for row in rows]
    everything = "".join(texts)  # separators are rare, and one search is far faster than many
    for separator in separators:
        if separator[0] in everything:
            texts = [text.replace(separator, " ") for text in texts]
    return texts


def _lines(texts: Iterable[str]) -> bytes:
    return "\n".join([*texts, ""]).encode()


@contextmanager
def aligned_text(schema: PairSchema, *files: BinaryIO) -> Iterator[WriteRows]:
    def write(rows: Rows) -> None:
        for side, file in zip(SIDES, files, strict=True):
            file.write(_lines(_side_without(_LINE_BREAKS, rows, side)))

    yield write


@contextmanager
def tsv(schema: PairSchema, file: BinaryIO) -> Iterator[WriteRows]:
    def write(rows: Rows) -> None:
        sides = [_side_without(("\t", *_LINE_BREAKS), rows, side) for side in SIDES]
        file.write(_lines(map("\t".join, zip(*sides, strict=True))))

    yield write


@contextmanager
def jsonl(schema: PairSchema, file: BinaryIO) -> Iterator[WriteRows]:
    names = list(schema.columns)
    yield lambda rows: file.write(
        json_lines(row if list(row) == names else {n: row.get(n) for n in names} for row in rows)
    )


@contextmanager
def spreadsheet_csv(schema: PairSchema, file: BinaryIO) -> Iterator[WriteRows]:
    def write_cells(rows: Iterable[Iterable[object]]) -> None:
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_spreadsheet_cell, row) for row in rows)
        file.write(text.getvalue().encode())

    write_cells([schema.columns])
    yield lambda rows: write_cells(map(row.get, schema.columns) for row in rows)


def _spreadsheet_cell(value: object) -> object:
    if type(value) in (int, float):
        return value
    text = as_text(value) or ""
    return f"'{text}" if _FORMULA.match(text) else text
