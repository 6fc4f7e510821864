"""Sentences through a sequence-to-sequence model, and how sure it was of each part."""

from collections.abc import Sequence
from functools import lru_cache

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.drafting import Revision, Screen
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.native import Engine
from corpusmill_workers.engine.settings import Precision, Search, Variant
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.gec.coverage import copies
from corpusmill_workers.gec.edits import Rewriting

SURE = -0.01  # A token's log-probability above which it is no cause for doubt.
SAMPLING = Search(temperature=1.0, top_k=8)


class Rewriter:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
        prefix: str = "",
    ) -> None:
        self.tokenizer, self._prefix = load_tokenizer(checkpoint), prefix
        self._frame = before, after = self.tokenizer.frame()
        self._empty = [*before, *after]
        self.engine = load_engine(checkpoint, device, precision, threads)
        self.is_foreign = lru_cache(1 << 16)(lambda word: not copies(self.tokenizer, word))

    @property
    def drafting_engine(self) -> Engine | None:
        """None if the model's architecture or decoding rules need plain decoding."""
        engine = self.engine
        return engine if isinstance(engine, Engine) and not engine.rules.depend_on_history else None

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """As the encoder reads them. What is too long for it becomes an empty sentence."""
        before, after = self._frame
        room = self.engine.max_length - len(before) - len(after)
        encoded = self.tokenizer.encode([self._prefix + text for text in texts])
        return [[*before, *(ids if len(ids) < room else ()), *after] for ids in encoded]

    def rewrite(self, texts: Sequence[str], screen: Screen | None = None) -> list[Rewriting | None]:
        """Greedily. None for a text that was screened out or too long, or whose output looped."""
        inputs = self.tokens(texts)
        if (engine := self.drafting_engine) is None:
            return self._generate(inputs, Search(), 0)
        before, after = self._frame
        unframed = (ids[len(before) : len(ids) - len(after)] for ids in inputs)
        drafts = self.tokenizer.encode(list(texts)) if self._prefix else list(unframed)
        revisions = engine.revise(inputs, drafts, screen)
        return [
            self._rewriting(text, draft, revision)
            if revision and not revision.cut_off and ids != self._empty
            else None
            for text, ids, draft, revision in zip(texts, inputs, drafts, revisions, strict=True)
        ]

    def sample(self, texts: Sequence[str], seed: int) -> list[Rewriting | None]:
        return self._generate(self.tokens(texts), SAMPLING, seed)

    def _generate(
        self, inputs: list[list[int]], search: Search, seed: int
    ) -> list[Rewriting | None]:
        (outputs,) = self.engine.generate(inputs, search, [Variant(seed=seed)])
        decoded = self.tokenizer.decode([output.tokens for output in outputs])
        return [
            None
            if output.cut_off or ids == self._empty
            else Rewriting(text, None, output.log_probability)
            for ids, output, text in zip(inputs, outputs, decoded, strict=True)
        ]

    def _rewriting(self, text: str, draft: list[int], revision: Revision) -> Rewriting:
        tokens, scores, _ = revision
        if tokens == draft:
            return Rewriting(text, [], sum(scores))
        unsure = [at for at, score in enumerate(scores) if score < SURE]
        *starts, whole = self.tokenizer.decode([*(tokens[:at] for at in unsure), tokens])
        places = (len("".join(start.split())) for start in starts)
        doubts = [(place, scores[at]) for place, at in zip(places, unsure, strict=True)]
        return Rewriting(whole, doubts, sum(scores))
