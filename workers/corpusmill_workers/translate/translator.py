"""Lines of text in, each variant's translation of each line out."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.settings import Output, Precision, Scope, Search, Variant
from corpusmill_workers.engine.tokenizer import Tokenizer, load_tokenizer
from corpusmill_workers.languages import is_unspaced
from corpusmill_workers.sentences import sentence_spans
from corpusmill_workers.translate.codec import UNKNOWN, Codec
from corpusmill_workers.translate.restoring import Restorer
from corpusmill_workers.translate.spec import Direction

PLAIN_SIGNS = str.maketrans(
    {"…": "...", "\u00ad": None}
    | dict.fromkeys("“”„‟«»″「」『』", '"')
    | dict.fromkeys("‘’‚‛‹›′´`", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
)
# A model that has lost its way is fond of unknown tokens. Its tokens are less likely than this.
SURE = math.log(0.5)


class Translation(NamedTuple):
    text: str
    flaw: str | None  # One that only the tokens show: too_long, unknown_characters or cut_off.


class Translator:
    def __init__(
        self, checkpoint: Checkpoint, device: str, precision: Precision, threads: int | None
    ) -> None:
        self.tokenizer = load_tokenizer(checkpoint)
        self.engine = load_engine(checkpoint, device, precision, threads)
        self._codec = Codec(self.tokenizer)
        self._restorer = cache(partial(Restorer, cache(partial(_lacks, self.tokenizer))))

    def translate(
        self,
        lines: Sequence[str],
        languages: tuple[str, str],
        direction: Direction,
        search: Search = Search(),
        variants: Sequence[Variant] = (Variant(),),
        scope: Scope = "decoder",
        turn: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> list[list[Translation]]:
        """For each line, a translation by each variant. Sentences are translated one by one.

        The device is used only inside `turn`, and the rest is safe in several threads at once.
        """
        sentences = [_sentences(line, languages[0]) for line in lines]
        before, after = self.tokenizer.frame(direction.source_tag)
        texts = [direction.prefix + sentence for line in sentences for sentence in line]
        encoded = [[*before, *ids, *after] for ids in self._encode(texts)]
        by_line = [encoded[a:b] for a, b in pairwise(accumulate(map(len, sentences), initial=0))]
        for line in by_line:
            if any(len(ids) >= self.engine.max_length for ids in line):
                line.clear()
        inputs = [ids for line in by_line for ids in line]
        with turn():
            generated = self.engine.generate(inputs, search, variants, scope, direction.prompt)

        sources = [
            sentence.translate(PLAIN_SIGNS) if self.tokenizer.unknown in ids else ""
            for line, encoded_line in zip(sentences, by_line, strict=True)
            for sentence, ids in zip(line, encoded_line, strict=False)
        ]
        by_sentence = list(
            zip(*(self._read(outputs, sources, languages[1]) for outputs in generated), strict=True)
        )
        space = "" if is_unspaced(languages[1]) else " "
        return [
            list(by_sentence[first])
            if last - first == 1
            else _joined(by_sentence[first:last], space, len(variants))
            for first, last in pairwise(accumulate(map(len, by_line), initial=0))
        ]

    def _read(self, outputs: list[Output], sources: list[str], language: str) -> list[Translation]:
        """`sources` has the sentences with characters that the model lacks, and "" for the rest."""
        texts = self._codec.decode([output.tokens for output in outputs])
        return [
            self._mended(text, output, source, language)
            if output.cut_off or source or UNKNOWN in text
            else Translation(text, None)
            for text, output, source in zip(texts, outputs, sources, strict=True)
        ]

    def _mended(self, text: str, output: Output, source: str, language: str) -> Translation:
        is_sure = not output.cut_off and output.log_probability > SURE * (len(output.tokens) + 1)
        if is_sure and (restored := self._restorer(language).restore(text, source)):
            return Translation(restored, None)
        flaw = "cut_off" if output.cut_off and not source else "unknown_characters"
        return Translation(text.replace(UNKNOWN, "").strip(), flaw)

    def _encode(self, texts: list[str]) -> list[list[int]]:
        """Many vocabularies were made from text with plain punctuation, and lack other kinds."""
        encoded = self._codec.encode(texts)
        lacking = [place for place, ids in enumerate(encoded) if self.tokenizer.unknown in ids]
        plain = self.tokenizer.encode([texts[place].translate(PLAIN_SIGNS) for place in lacking])
        for place, ids in zip(lacking, plain, strict=True):
            encoded[place] = ids
        return encoded


def _joined(sentences: list[tuple[Translation, ...]], space: str, count: int) -> list[Translation]:
    if not sentences:
        return [Translation("", "too_long")] * count
    return [
        Translation(space.join(texts), next(filter(None, flaws), None))
        for texts, flaws in (zip(*variant, strict=True) for variant in zip(*sentences, strict=True))
    ]


def _lacks(tokenizer: Tokenizer, character: str) -> bool:
    return tokenizer.unknown in tokenizer.encode([character])[0]


def _sentences(line: str, language: str) -> list[str]:
    line = " ".join(line.split())
    return [line[start:end] for start, end in sentence_spans(line, language)]
