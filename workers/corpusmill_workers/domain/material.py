"""The terms and the parsed sentences that a kit holds beside its models."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson

from corpusmill_workers.domain.glossary import Term
from corpusmill_workers.domain.kit import SENTENCES, TERMS
from corpusmill_workers.domain.matching import Span


class Sentence(NamedTuple):
    text: str
    spans: list[Span]  # Of its terms.
    nodes: list[Any]  # Of its tree.

    @classmethod
    def read(cls, fields: list[Any]) -> Self:
        text, spans, nodes = fields
        return cls(text, [Span(*each) for each in spans], nodes)


def read_material(folder: Path) -> tuple[list[Term], list[Sentence]]:
    def rows(name: str) -> Iterable[Any]:
        return map(orjson.loads, (folder / name).read_bytes().splitlines())

    return [Term(*row) for row in rows(TERMS)], [Sentence.read(row) for row in rows(SENTENCES)]


def write_material(folder: Path, terms: Iterable[Term], sentences: Iterable[Sentence]) -> None:
    for name, rows in ((TERMS, terms), (SENTENCES, sentences)):
        (folder / name).write_bytes(b"".join(orjson.dumps(row, list) + b"\n" for row in rows))
