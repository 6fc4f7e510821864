"""Lines cut into cells, each row with the number of the line that it starts on."""

import csv
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from corpusmill_workers.errors import InputError

from .batch import MAX_RECORD_BYTES, too_long

Row = tuple[int, list[str]]


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool = True
    space_after_delimiter: bool = False

    def rows(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Row]:
        if self.quoted:
            return self._quoted_rows(lines, first_line)
        return enumerate((line.split(self.delimiter) for line in lines), first_line)

    def _quoted_rows(self, lines: Iterable[str], first_line: int) -> Iterator[Row]:
        start, size = first_line, 0

        def measured_lines() -> Iterator[str]:
            nonlocal size
            for line in lines:
                size += len(line.encode()) + 1
                if size - 1 > MAX_RECORD_BYTES:
                    raise too_long(f"line {start}", "look for a quote that is never closed")
                yield line + "\n"

        # The module's own limit is lower than ours, and can only be set for the whole process.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        reader = csv.reader(
            measured_lines(),
            delimiter=self.delimiter,
            skipinitialspace=self.space_after_delimiter,
            strict=True,
        )
        try:
            for cells in reader:
                yield start, cells
                start, size = first_line + reader.line_num, 0
        except csv.Error:
            raise InputError(
                f"line {start}: a quote or carriage return is out of place; put the cell in "
                "quotes and double the quotes inside it"
            ) from None


def filled(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
