"""Dependency trees, and prompts made from them by masking subtrees."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from corpusmill_workers.domain.language_codes import filed_under
from corpusmill_workers.errors import ModelError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Token

PLACEHOLDER = "_"
MASKED_SHARE = 0.6  # With less, the sentence comes back nearly as it was.
PHRASE_WORDS = range(2, 8)
ROLES = {"NOUN": "noun", "PROPN": "noun", "DET": "article", "PUNCT": "sign"}
ROLES |= dict.fromkeys(("ADJ", "ADV", "VERB"), "modifier")
# Labels of a noun that is part of a longer name: Universal Dependencies', German's and Chinese's.
ATTACHED = ("compound", "amod", "flat", "fixed", "pnc", "name")
PUBLISHED = re.compile(
    "(ca|da|de|el|en|es|fi|fr|hr|it|ja|ko|lt|mk|nb|nl|pl|pt|ro|ru|sl|sv|uk|xx|zh)_[a-z_]+"
)


class Node(NamedTuple):
    start: int  # In the sentence's characters.
    end: int
    head: int  # A root is its own.
    role: str  # One of the values of ROLES, "link", or "".


def default_parser(language: str) -> str:
    code = filed_under(language)
    return f"{code}_core_{'web' if code in ('en', 'zh') else 'news'}_sm"


def require_parser(name: str) -> None:
    from spacy.util import get_installed_models

    if name in get_installed_models():
        return
    if PUBLISHED.fullmatch(name):
        raise ModelError(
            f"spaCy's model {name} is not installed. Run `python -m spacy download {name}`, "
            "or name another with --parser."
        )
    raise ModelError(
        f"{name} is not an installed spaCy model, nor one that spaCy publishes. Give --parser the "
        "name of an installed package. For a language that has none, xx_ent_wiki_sm will do "
        "without --trees."
    )


def load_parser(name: str) -> "Language":
    from spacy.util import load_model_from_package

    require_parser(name)
    return load_model_from_package(name, exclude=["ner", "lemmatizer"])


def node(token: "Token") -> Node:
    place = token.idx, token.idx + len(token), token.head.i
    role = "sign" if token.is_punct else "link" if _links(token) else ROLES.get(token.pos_, "")
    # In "cancer patients", the first noun heads no phrase that another term could replace.
    # Nor does the last in "Gout is a disease", where a parser makes it the head of the clause.
    is_bound = token.dep_.startswith(ATTACHED) or any(each.dep_ == "cop" for each in token.children)
    return Node(*place, "" if role == "noun" and is_bound else role)


def _links(token: "Token") -> bool:
    """Most parsers but English's and German's hang an adposition or an "and" under its noun."""
    if token.dep_ == "case":
        return token.lang_ != "en"  # There it is the 's.
    return token.dep_ == "cc" and token.pos_ == "CCONJ" and token.i < token.head.i


class Tree:
    def __init__(self, text: str, nodes: Sequence[Sequence[object]]) -> None:
        self.text, self.nodes = text, [Node._make(each) for each in nodes]
        self._children: list[list[int]] = [[] for _ in nodes]
        for number, each in enumerate(self.nodes):
            if each.head != number:
                self._children[each.head].append(number)

    def subtree(self, top: int) -> list[int]:
        return sorted([top, *(n for child in self._children[top] for n in self.subtree(child))])

    def covering(self, start: int, end: int) -> tuple[list[int], int]:
        """The nodes under those characters, and the one that heads them."""
        inside = [n for n, each in enumerate(self.nodes) if each.start < end and each.end > start]
        return inside, max(inside, key=lambda number: len(self.subtree(number)))

    def role(self, start: int, end: int) -> str:
        return self.nodes[self.covering(start, end)[1]].role

    def noun_phrases(self) -> Iterator[tuple[int, int]]:
        """Their characters, less links and an article. They look like terms that a corpus lacks."""
        for number, each in enumerate(self.nodes):
            words = [self.nodes[n] for n in self.subtree(number)] if each.role == "noun" else []
            while words and words[0].role == "link":
                words.pop(0)
            while words and words[-1].role == "link":
                words.pop()
            words = words[1:] if words and words[0].role == "article" else words
            if len(words) in PHRASE_WORDS and all(word.role != "sign" for word in words):
                yield words[0].start, words[-1].end

    def masked(self, start: int, end: int, rng: random.Random, exchanged: str | None = None) -> str:
        """The tree in brackets, with placeholders for random subtrees beside those characters.

        An `exchanged` term takes their place, and the words that described them go.
        """
        kept, top = self.covering(start, end)
        shown = {n: self.text[each.start : each.end] for n, each in enumerate(self.nodes)}
        shown |= dict.fromkeys(kept, "") | {top: exchanged or self.text[start:end]}
        free = [n for n in shown if self.nodes[n].role != "sign"]
        free = [n for n in free if set(kept).isdisjoint(self.subtree(n))]
        rng.shuffle(free)
        # The term keeps its preposition, as it does where that is its head.
        free = [
            n for n in free if not (self.nodes[n].role == "link" and self.nodes[n].head in kept)
        ]
        described = [n for n in free if exchanged and self.nodes[n].head in kept]
        hidden = set[int]()
        for number in (*described, *free):
            if number in hidden or (
                number not in described and len(hidden) >= MASKED_SHARE * len(shown)
            ):
                continue
            hidden.update(self.subtree(number))
            shown |= dict.fromkeys(self.subtree(number), "")
            shown[number] = "" if number in described and number < top else PLACEHOLDER
        roots = [number for number, each in enumerate(self.nodes) if each.head == number]
        return " ".join(part for root in roots for part in self._parts(root, shown))

    def _parts(self, top: int, shown: dict[int, str]) -> list[str]:
        parts: list[str] = []
        for number in sorted([top, *self._children[top]]):
            inner = [shown[top]] if number == top else self._parts(number, shown)
            parts += [f"[{' '.join(inner)}]"] if len(inner) > 1 else filter(None, inner)
        return parts
