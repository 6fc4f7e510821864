"""Which column holds the text."""

import re
import unicodedata
from collections.abc import Sequence

from corpusmill_workers.errors import InputError, MissingColumnError

DEFAULT_COLUMN = "text"
# A supposed header may be corpus text, which stays out of messages.
_LOOKS_LIKE_A_NAME = re.compile(r"(?=.{,40}$)([\w.-]*\w( [\w-]+)?)?")


def column_number(column: str | None) -> int | None:
    return int(column) if column and column.isdecimal() else None


def matching_columns(names: Sequence[str], column: str) -> list[int]:
    """Where `column` is among `names`. Case counts only when it tells two of them apart."""
    exact = [index for index, name in enumerate(names) if name == column]
    return exact or [index for index, name in enumerate(names) if _fold(name) == _fold(column)]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lstrip("\ufeff").strip().casefold()


def choose_column(names: Sequence[str], column: str | None, place: str) -> int:
    """The index of the text among named columns; `place` is where the names were read."""
    if column is None and len(names) == 1:
        return 0
    matches = matching_columns(names, column or DEFAULT_COLUMN)
    if len(matches) > 1:
        raise InputError(f"{place}: several columns are named {names[matches[0]]!r}; rename one")
    if matches:
        return matches[0]
    if (number := column_number(column)) and number <= len(names):
        return number - 1
    raise missing_column(names, column, place, "choose the text with --column")


def missing_column(names: Sequence[str], column: str | None, place: str, cure: str) -> InputError:
    names = [name.strip() for name in names[:30]]
    found = f" among {names}" if all(map(_LOOKS_LIKE_A_NAME.fullmatch, names)) else ""
    return MissingColumnError(f"{place}: no column {column or DEFAULT_COLUMN!r}{found}; {cure}")


def unique_names(header: Sequence[str]) -> list[str]:
    """A header's names, with `column_N` for any that is blank or repeated."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip()
        name = name if name and name not in names else f"column_{number}"
        while name in names:
            name += "_"
        names[name] = None
    return list(names)
