"""The generator on our engine: prompts in, sentences out, each with its flaw if it has one."""

import re
from collections.abc import Sequence

from corpusmill_workers.domain.trees import PLACEHOLDER
from corpusmill_workers.domain.wording import flaw_in
from corpusmill_workers.domain.words import stop_words
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.settings import Precision, Search, Variant
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.jobs.runtime import Runtime

SEPARATOR = "\n"
TOP_K, TOP_P = 40, 0.95
LONGEST_PROMPT, LONGEST_SENTENCE = 192, 96  # In tokens.
WORD_START = re.compile(r" [^\W\d_]{4,}")
LEAKED_TREE = re.compile(rf"(?<!\w){PLACEHOLDER}(?!\w)|[\n\ufffd]")


class Framing:
    """Tokens, laid out the same way for training as for writing."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.tokenizer, self.end = load_tokenizer(checkpoint), checkpoint.config["eos_token_id"]
        self._separator = self.tokenizer.encode([SEPARATOR])[0]

    def prompts(self, texts: Sequence[str]) -> list[list[int]]:
        # With a space, a term has the tokens that it will have inside the sentence.
        encoded = self.tokenizer.encode([f" {text}" for text in texts])
        return [[self.end, *ids[:LONGEST_PROMPT], *self._separator] for ids in encoded]

    def sentences(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self.tokenizer.encode([f" {text}" for text in texts])
        return [[*ids, self.end][: 3 * LONGEST_SENTENCE] for ids in encoded]


class Writer:
    def __init__(
        self, checkpoint: Checkpoint, language: str, runtime: Runtime, precision: Precision = "auto"
    ) -> None:
        self.framing, self._language = Framing(checkpoint), language
        self.engine = load_engine(checkpoint, runtime.device, precision, runtime.threads)
        # A small GPT says a word again and again: "a placebo or a placebo".
        tokens, stops = list(self.framing.tokenizer.vocabulary.values()), stop_words(language)
        spelled = zip(tokens, self.framing.tokenizer.decode([[n] for n in tokens]), strict=True)
        self._content_words = frozenset(
            token
            for token, text in spelled
            if WORD_START.fullmatch(text) and text.strip().lower() not in stops
        )

    def write(
        self, prompts: Sequence[str], seed: int, temperature: float
    ) -> list[tuple[str, str | None]]:
        search = Search(1, temperature, TOP_K, TOP_P, LONGEST_SENTENCE, self._content_words)
        (outputs,) = self.engine.generate(self.framing.prompts(prompts), search, [Variant(0, seed)])
        texts = self.framing.tokenizer.decode([each.tokens for each in outputs])
        return [
            (" ".join(text.split()), "cut_off" if each.cut_off else self._flaw(text.strip()))
            for text, each in zip(texts, outputs, strict=True)
        ]

    def _flaw(self, text: str) -> str | None:
        return "malformed" if LEAKED_TREE.search(text) else flaw_in(text, self._language)
