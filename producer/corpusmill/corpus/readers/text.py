"""Plain text, and the lines that every line-based format starts from."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

from corpusmill_workers.errors import InputError

from .batch import BLOCK_BYTES, MAX_RECORD_BYTES, Batch, ReadOptions, too_long

_BYTE_ORDER_MARK = "\ufeff"
_ENCODING_CURE = "give its encoding with --encoding or, if it is compressed, its extension"


def read(file: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    if options.column not in (None, "1"):
        raise InputError(
            "plain text has no columns; leave out --column, or read a file whose name ends in "
            ".tsv, .csv or .jsonl"
        )
    return map(Batch, line_blocks(file, options.encoding))


def line_blocks(file: BinaryIO, encoding: str) -> Iterator[list[str]]:
    """The file's lines without their endings, a block at a time. Only a line feed ends one."""
    decoder = codecs.getincrementaldecoder(encoding)()
    number, unfinished, at_end = 1, "", False
    while not at_end:
        block = file.read(BLOCK_BYTES)
        at_end = not block
        try:
            text = unfinished + decoder.decode(block, at_end)
        except UnicodeError as error:
            number += _lines_before(error)
            raise InputError(f"line {number}: this is not {encoding}; {_ENCODING_CURE}") from None
        lines = text.split("\n")
        # Marks also turn up in mid-file, where Windows files were joined with `cat`.
        if _BYTE_ORDER_MARK in text:
            lines = [line.lstrip(_BYTE_ORDER_MARK) for line in lines]
        if number == 1:
            _check_start(text, encoding, at_end)
        if len(lines[0].removesuffix("\r").encode()) > MAX_RECORD_BYTES:
            raise too_long(f"line {number}", "split it, ending each line with a line feed")
        if not at_end or not lines[-1]:
            unfinished = lines.pop()
        if lines:
            yield [line.rstrip("\r") for line in lines] if "\r" in text else lines
            number += len(lines)


def _lines_before(error: UnicodeError) -> int:
    if not isinstance(error, UnicodeDecodeError):
        return 0
    return error.object[: error.start].decode(error.encoding, "replace").count("\n")


def _check_start(text: str, encoding: str, at_end: bool) -> None:
    # UTF-16 can be valid UTF-8, with a NUL beside each letter and line feed.
    if "\0" in text[:2] or text.count("\n\0") > text.count("\n") // 2:
        raise InputError(f"line 1: NUL bytes suggest UTF-16, not {encoding}; {_ENCODING_CURE}")
    if at_end and "\r" in text.rstrip("\r"):
        raise InputError("line 1: lines end in carriage returns alone; save it with LF or CRLF")
