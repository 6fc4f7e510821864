"""Translation memories: one record for each translation unit."""

from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO
from xml.parsers import expat

import langcodes

from corpusmill_workers.errors import InputError

from .batch import BLOCK_BYTES, MAX_RECORD_BYTES, Batch, ReadOptions, too_long

# These hold the original document's formatting codes, not its words.
_NATIVE_CODES = frozenset({"bpt", "ept", "it", "ph", "ut"})


def read(file: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    language = options.column or options.language
    if not language:
        raise InputError("a TMX file has several languages; choose one with --column")
    parser = _UnitParser(options.encoding)
    languages_seen: set[str] = set()
    found = False
    for units in parser.parse(file):
        texts, others = [], []
        for line, attributes, segments in units:
            side = _choose_side(list(segments), language, line)
            found = found or side is not None
            if not found:
                languages_seen.update(segments)
            texts.append(segments.pop(side) if side else "")
            others.append(attributes | segments)
        yield Batch.from_rows(texts, others)
    if languages_seen and not found:
        raise InputError(
            f"no unit is in {language!r}; choose among {sorted(languages_seen)} with --column"
        )


def _choose_side(tags: list[str], language: str, line: int) -> str | None:
    """The tag that is `language`, or else the only one that is a variety of it."""
    wanted = _standard_tag(language)
    matches = [tag for tag in tags if _standard_tag(tag) == wanted] or [
        tag for tag in tags if _is_variety(_standard_tag(tag), wanted)
    ]
    if len(matches) > 1:
        raise InputError(f"line {line}: {language!r} could be {matches}; choose with --column")
    return matches[0] if matches else None


def _is_variety(tag: str, other: str) -> bool:
    return tag.startswith(f"{other}-") or other.startswith(f"{tag}-")


@lru_cache(maxsize=256)
def _standard_tag(tag: str) -> str:
    return langcodes.standardize_tag(tag) if langcodes.tag_is_valid(tag) else tag.lower()


_Unit = tuple[int, dict[str, str], dict[str, str]]  # line, attributes, text by language


class _UnitParser:
    """Builds no tree, so memory is bounded by one block and one unit."""

    def __init__(self, encoding: str) -> None:
        # XML declares its own encoding, which holds unless another was asked for.
        self._expat = expat.ParserCreate(None if encoding == "utf-8" else encoding)
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._characters
        self._expat.EntityDeclHandler = self._expat.SkippedEntityHandler = self._refuse_entity
        self._finished: list[_Unit] = []
        self._unit: _Unit = (1, {}, {})
        self._unit_offset = 0
        self._language = ""
        self._pieces: list[str] = []
        self._keeping_text: list[bool] = []  # one for each open element

    def parse(self, file: BinaryIO) -> Iterator[list[_Unit]]:
        offset, at_end = 0, False
        while not at_end:
            block = file.read(BLOCK_BYTES)
            offset, at_end = offset + len(block), not block
            try:
                self._expat.Parse(block, at_end)
            except expat.ExpatError as error:
                raise InputError(
                    f"line {error.lineno}: {expat.ErrorString(error.code)}; repair the XML, or "
                    "give its encoding with --encoding"
                ) from None
            self._check_size(offset)
            if self._finished:
                yield self._finished
                self._finished = []

    def _start(self, element: str, attributes: dict[str, str]) -> None:
        if not self._keeping_text and element != "tmx":
            raise InputError(f"line {self._expat.CurrentLineNumber}: the root is not <tmx>")
        if element == "tu":
            identifier = {"tuid": attributes["tuid"]} if "tuid" in attributes else {}
            self._unit = (self._expat.CurrentLineNumber, identifier, {})
            self._unit_offset = self._expat.CurrentByteIndex
        elif element == "tuv":  # TMX 1.1 says `lang`
            self._language = attributes.get("xml:lang") or attributes.get("lang") or "und"
        in_text = self._keeping_text[-1:] == [True] and element not in _NATIVE_CODES
        self._keeping_text.append(element == "seg" or in_text)

    def _characters(self, text: str) -> None:
        if self._keeping_text[-1]:
            self._pieces.append(text)

    def _end(self, element: str) -> None:
        self._keeping_text.pop()
        if element == "seg":
            self._unit[2].setdefault(self._language, "".join(self._pieces))
            self._pieces = []
        elif element == "tu":
            self._check_size(self._expat.CurrentByteIndex)
            self._finished.append(self._unit)
            self._unit = (self._expat.CurrentLineNumber, {}, {})
            self._unit_offset = self._expat.CurrentByteIndex

    def _check_size(self, offset: int) -> None:
        if offset - self._unit_offset > MAX_RECORD_BYTES:
            raise too_long(f"line {self._unit[0]}")

    def _refuse_entity(self, *_: object) -> None:
        raise InputError(
            f"line {self._expat.CurrentLineNumber}: TMX allows only XML's five entities; write "
            "the characters themselves"
        )
