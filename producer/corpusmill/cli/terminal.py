"""Printing. Names and messages are never read as markup or as terminal codes."""

import dataclasses
import json
import logging
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
PASSWORD = re.compile(r"(?<=://).*@|(?<=password=)[^&]*")
MEASURES = {"drop_rate": "drop rate {:.3f}", "pairwise_bleu": "pairwise BLEU {:.1f}"}
MEASURES |= {"kept": "{:,} kept", "acceptance_rate": "{:.0%} accepted"}


def printable(text: object) -> str:
    return CONTROL.sub("\ufffd", str(text))


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=dataclasses.asdict, indent=1))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(header), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def describe_measures(measures: Mapping[str, float]) -> str:
    return ", ".join(
        MEASURES.get(name, name.replace("_", " ") + " {:,.8g}").format(value)
        for name, value in measures.items()
    )


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())  # Looks up stderr each time, as the progress bar replaces it.


def show_logs() -> None:
    for name in ("corpusmill", "corpusmill_workers"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [_Saying()], False
        logger.setLevel(logging.INFO)


def hide_passwords() -> None:
    """Take any password given as an argument out of the process list."""
    cleaned = [
        PASSWORD.sub("", argument) if "://" in argument else argument for argument in sys.argv
    ]
    if cleaned != sys.argv:
        from setproctitle import setproctitle

        sys.argv[:] = cleaned
        setproctitle(" ".join(["corpusmill", *cleaned[1:]]))
