"""The terms and the parsed sentences that a kit holds beside its models."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError

from corpusmill_workers.domain.glossary import Term
from corpusmill_workers.domain.kit import SENTENCES, TERMS
from corpusmill_workers.domain.matching import Span
from corpusmill_workers.errors import ModelError

T = TypeVar("T")


class Sentence(NamedTuple):
    text: str
    spans: list[Span]  # Of its terms.
    nodes: list[Any]  # Of its tree.

    @classmethod
    def read(cls, fields: list[Any]) -> Self:
        text, spans, nodes = fields
        return cls(text, [Span(*each) for each in spans], nodes)


def read_kit_terms(folder: Path) -> list[Term]:
    """Of two lines with one name, the later stands."""
    return list({term.name: term for term in _read(folder / TERMS, Term)}.values())


def read_material(folder: Path) -> tuple[list[Term], list[Sentence]]:
    """Users edit the terms, so a sentence may name one that is gone."""
    terms, sentences = read_kit_terms(folder), _read(folder / SENTENCES, Sentence)
    names = {term.name for term in terms}
    for each in sentences:
        each.spans[:] = [span for span in each.spans if span.term in names]
    return terms, sentences


def _read(path: Path, kind: type[T]) -> list[T]:
    rows, reader = [], TypeAdapter(kind)
    for number, line in enumerate(path.read_bytes().removeprefix(BOM_UTF8).splitlines(), 1):
        try:
            rows += [reader.validate_json(line)] if line.strip() else []
        except ValidationError as error:
            problem = error.errors()[0]
            where = ", ".join([f"{path}, line {number}", *map(str, problem["loc"][:1])])
            raise ModelError(f"{where}: {problem['msg']}.") from None
    if not rows:
        raise ModelError(f"{path} is empty.")
    return rows


def write_material(folder: Path, terms: Iterable[Term], sentences: Iterable[Sentence]) -> None:
    for name, rows in ((TERMS, map(Term._asdict, terms)), (SENTENCES, sentences)):
        (folder / name).write_bytes(b"".join(orjson.dumps(row, list) + b"\n" for row in rows))
