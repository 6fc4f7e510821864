"""Lines of text in, each variant's translation of each line out."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.settings import Precision, Scope, Search, Variant
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.languages import is_unspaced
from corpusmill_workers.sentences import sentence_spans
from corpusmill_workers.translate.spec import Direction

PLAIN_SIGNS = str.maketrans(
    {"…": "...", "\u00ad": None}
    | dict.fromkeys("“”„‟«»″「」『』", '"')
    | dict.fromkeys("‘’‚‛‹›′´`", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
)


class Translation(NamedTuple):
    text: str
    flaw: str | None  # One that only the tokens show: too_long, unknown_characters or cut_off.


class Translator:
    def __init__(
        self, checkpoint: Checkpoint, device: str, precision: Precision, threads: int | None
    ) -> None:
        self.tokenizer = load_tokenizer(checkpoint)
        self.engine = load_engine(checkpoint, device, precision, threads)

    def translate(
        self,
        lines: Sequence[str],
        languages: tuple[str, str],
        direction: Direction,
        search: Search = Search(),
        variants: Sequence[Variant] = (Variant(),),
        scope: Scope = "decoder",
    ) -> list[list[Translation]]:
        """For each line, a translation by each variant. Sentences are translated one by one."""
        sentences = [_sentences(line, languages[0]) for line in lines]
        before, after = self.tokenizer.frame(direction.source_tag)
        texts = [direction.prefix + sentence for line in sentences for sentence in line]
        encoded = [[*before, *ids, *after] for ids in self._encode(texts)]
        by_line = [encoded[a:b] for a, b in pairwise(accumulate(map(len, sentences), initial=0))]
        for line in by_line:
            if any(len(ids) >= self.engine.max_length for ids in line):
                line.clear()
        inputs = [ids for line in by_line for ids in line]
        generated = self.engine.generate(inputs, search, variants, scope, direction.prompt)

        unknown, space = self.tokenizer.unknown, "" if is_unspaced(languages[1]) else " "
        lacking = [any(unknown in ids for ids in line) for line in by_line]
        spans = list(pairwise(accumulate(map(len, by_line), initial=0)))
        translations: list[list[Translation]] = [[] for _ in lines]
        for outputs in generated:
            decoded = [text.strip() for text in self.tokenizer.decode([o.tokens for o in outputs])]
            flaws = [
                "cut_off" if cut_off else "unknown_characters" if unknown in tokens else None
                for tokens, _, cut_off in outputs
            ]
            for row, (first, last), lacks in zip(translations, spans, lacking, strict=True):
                flaw = (
                    "unknown_characters" if lacks else next(filter(None, flaws[first:last]), None)
                )
                text = space.join(decoded[first:last])
                row.append(Translation(text, "too_long" if first == last else flaw))
        return translations

    def _encode(self, texts: list[str]) -> list[list[int]]:
        """Many vocabularies were made from text with plain punctuation, and lack other kinds."""
        encoded = self.tokenizer.encode(texts)
        lacking = [place for place, ids in enumerate(encoded) if self.tokenizer.unknown in ids]
        plain = self.tokenizer.encode([texts[place].translate(PLAIN_SIGNS) for place in lacking])
        for place, ids in zip(lacking, plain, strict=True):
            encoded[place] = ids
        return encoded


def _sentences(line: str, language: str) -> list[str]:
    line = " ".join(line.split())
    return [line[start:end] for start, end in sentence_spans(line, language)]
