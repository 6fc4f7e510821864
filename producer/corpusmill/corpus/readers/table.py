"""TSV, where quotes are text, and CSV, where they are syntax."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

from corpusmill_workers.errors import InputError

from .batch import BATCH_ROWS, BLOCK_BYTES, Batch, ReadOptions
from .layout import Layout, find_layout
from .rows import Dialect, filled
from .text import line_blocks

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


def read_csv(file: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    return _read(file, options, [Dialect(delimiter) for delimiter in ",;\t|"])


def read_tsv(file: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    return _read(file, options, [Dialect("\t", quoted=False)])


def _read(file: BinaryIO, options: ReadOptions, dialects: list[Dialect]) -> Iterator[Batch]:
    blocks = line_blocks(file, options.encoding)
    first_lines = next(blocks, []) + next(blocks, [])
    if not first_lines:
        return
    if not dialects[0].quoted:
        _refuse_spreadsheet_quoting(first_lines)
    layout = find_layout(first_lines, dialects, options.column)
    rows: list[list[str]] = []
    size = 0
    for cells in _records(chain(first_lines, chain.from_iterable(blocks)), layout):
        rows.append(cells)
        size += sum(map(len, cells)) + len(cells)
        if len(rows) == BATCH_ROWS or size > BLOCK_BYTES:
            yield _batch(rows, layout)
            rows, size = [], 0
    if rows:
        yield _batch(rows, layout)


def _records(lines: Iterable[str], layout: Layout) -> Iterator[list[str]]:
    header_line, header = layout.header or (0, [])
    width = len(layout.names)
    for line, cells in layout.dialect.rows(lines):
        # The header comes again where files were joined. In one column it could be a word.
        if line <= header_line or (width > 1 and header and cells == header):
            continue
        if len(cells) != width:
            # CSV may leave out empty cells after the text. In TSV, that looks like a broken line.
            fewest = layout.text_index + 1 if layout.dialect.quoted else width
            if filled(cells[width:]) or (len(cells) < fewest and filled(cells)):
                raise InputError(
                    f"line {line}: the table is {width} cells wide, not {len(cells)}; look "
                    f"for a stray or missing {layout.dialect.delimiter!r}, or a broken line"
                )
            cells = (cells + [""] * width)[:width]
        yield cells


def _batch(rows: list[list[str]], layout: Layout) -> Batch:
    columns = dict(zip(layout.names, map(list, zip(*rows, strict=True)), strict=True))
    return Batch(columns.pop(layout.names[layout.text_index]), columns)


def _refuse_spreadsheet_quoting(lines: list[str]) -> None:
    """Quoted speech also fills a cell, but it neither doubles its quotes nor wraps every cell."""
    rows = [(number, line.split("\t")) for number, line in enumerate(lines, 1) if '"' in line]
    if not all(_QUOTED_CELL.fullmatch(cell) for _, cells in rows for cell in cells if '"' in cell):
        return
    for number, cells in rows:
        wraps_header = number == 1 and all(re.fullmatch(r'"\w*"', cell) for cell in cells)
        if wraps_header or any('""' in cell[1:-1] for cell in cells):
            raise InputError(
                f"line {number}: cells are quoted as a spreadsheet quotes them, but in TSV quotes "
                "are text; rename the file to .csv, which may be tab-separated"
            )
