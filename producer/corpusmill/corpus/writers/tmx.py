"""TMX 1.4, without dates, so that the same pairs give the same bytes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO
from xml.sax.saxutils import escape, quoteattr

from corpusmill_workers import __version__

from .formats import SIDES, PairSchema, Rows, WriteRows

_FORBIDDEN_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@contextmanager
def tmx(schema: PairSchema, file: BinaryIO) -> Iterator[WriteRows]:
    tags = [quoteattr(language.replace("_", "-")) for language in schema.languages]

    def write(rows: Rows) -> None:
        units = (
            "".join(
                f"<tuv xml:lang={tag}><seg>{_escape(row[side])}</seg></tuv>"
                for side, tag in zip(SIDES, tags, strict=True)
            )
            for row in rows
        )
        file.write("".join(f"<tu>{unit}</tu>\n" for unit in units).encode())

    file.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="corpusmill" creationtoolversion="{__version__}" '
        f'segtype="sentence" o-tmf="corpusmill" adminlang="en" srclang={tags[0]} '
        'datatype="plaintext"/>\n<body>\n'.encode()
    )
    yield write
    file.write(b"</body>\n</tmx>\n")


def _escape(text: str) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return escape(_FORBIDDEN_IN_XML.sub(" ", text), {"\r": "&#13;"})
