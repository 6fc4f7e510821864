"""A table's delimiter, header and text column, from its first lines and `--column`.

A column name says that there is a header, and a column number says that there is none.
"""

import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from corpusmill_workers.errors import InputError, MissingColumnError

from .columns import (
    DEFAULT_COLUMN,
    choose_column,
    column_number,
    matching_columns,
    missing_column,
    unique_names,
)
from .rows import Dialect, Row, filled

_CURE = "give --column the text's name in the header, or its number if there is no header"


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]
    text_index: int
    header: Row | None


def find_layout(lines: list[str], dialects: list[Dialect], column: str | None) -> Layout:
    samples = {dialect: _sample(lines, dialect) for dialect in dialects}
    number = column_number(column)
    return _with_header(samples, column) if number is None else _without_header(samples, number)


def _sample(lines: list[str], dialect: Dialect) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):  # a wrong dialect, or a cell that runs past the sample
        rows.extend(islice((row for row in dialect.rows(lines) if filled(row[1])), 50))
    return rows


def _with_header(samples: dict[Dialect, list[Row]], column: str | None) -> Layout:
    candidates = [
        (line, cells, dialect)
        for dialect, rows in samples.items()
        for line, cells in rows
        if matching_columns(cells, column or DEFAULT_COLUMN)
    ]
    if not candidates:
        first_rows = [rows[0] for rows in samples.values() if rows]
        line, cells = max(first_rows, key=lambda row: len(row[1]), default=(1, []))
        other_delimiter = len(cells) == 1 and re.search("[,;]", cells[0])
        hint = "; if commas or semicolons divide it, name it .csv" if other_delimiter else ""
        raise missing_column(cells, column, f"line {line}", _CURE + hint)
    line, cells, dialect = min(candidates, key=lambda found: (found[0], -len(found[1])))
    # A title is narrower than the table. Anything as wide could be data.
    if any(filled(above) >= filled(cells) for start, above in samples[dialect] if start < line):
        raise MissingColumnError(
            f"line {line}: this looks like the header, but the rows above it may be data; remove "
            "them, or give --column a number if there is no header"
        )
    if len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:]):
        dialect = dialect._replace(space_after_delimiter=True)
    width = max(number for number, cell in enumerate(cells, 1) if cell.strip())
    text_index = choose_column(cells, column or DEFAULT_COLUMN, f"line {line}")
    return Layout(dialect, unique_names(cells[:width]), text_index, (line, cells))


def _without_header(samples: dict[Dialect, list[Row]], number: int) -> Layout:
    # Only a delimiter that cuts every row can be the table's.
    fitting = [
        dialect
        for dialect, rows in samples.items()
        if rows and all(len(cells) > 1 for _, cells in rows)
    ]
    if len(fitting) > 1:
        fitting = [
            d for d in fitting if len({len(cells) for _, cells in samples[d]}) == 1
        ] or fitting
    if len(fitting) > 1:
        choices = " or ".join(repr(dialect.delimiter) for dialect in fitting)
        raise InputError(
            f"line 1: the delimiter could be {choices}; add a header and give --column a name"
        )
    dialect = next(iter(fitting or samples))
    line, cells = next(iter(samples[dialect]), (1, [""] * number))
    if not 1 <= number <= len(cells):
        raise InputError(f"line {line}: no column {number} in a row of {len(cells)}; {_CURE}")
    return Layout(dialect, unique_names([""] * len(cells)), number - 1, None)
