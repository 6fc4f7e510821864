"""Sentences through a sequence-to-sequence model, and how sure it was of each part."""

from collections.abc import Sequence

from torch import Tensor

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.drafting import Revision, Screen
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.native import Engine
from corpusmill_workers.engine.settings import Precision, Search, Variant
from corpusmill_workers.gec.edits import Rewriting
from corpusmill_workers.gec.fixer import Fixer

SAMPLING = Search(temperature=1.0, top_k=8)


class Rewriter(Fixer):
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
        prefix: str = "",
    ) -> None:
        super().__init__(checkpoint, prefix)
        self.engine = load_engine(checkpoint, device, precision, threads)
        self.max_length, drafting = self.engine.max_length, self.drafting_engine
        self.state_width = drafting.model.decoder.embedding.values.shape[1] if drafting else None

    @property
    def drafting_engine(self) -> Engine | None:
        """None if the model's architecture or decoding rules need plain decoding."""
        engine = self.engine
        return engine if isinstance(engine, Engine) and not engine.rules.depend_on_history else None

    def encoder_states(self, inputs: list[list[int]]) -> list[Tensor]:
        assert self.drafting_engine
        return self.drafting_engine.encoder_states(inputs)

    def rewrite(self, texts: Sequence[str], screen: Screen | None = None) -> list[Rewriting | None]:
        inputs = self.tokens(texts)
        if (engine := self.drafting_engine) is None:
            return self._generate(inputs, Search(), 0)
        before, after = self._frame
        unframed = (ids[len(before) : len(ids) - len(after)] for ids in inputs)
        drafts = self.tokenizer.encode(list(texts)) if self._prefix else list(unframed)
        revisions = engine.revise(inputs, drafts, screen)
        return [
            self._revised(text, draft, revision)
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

    def _revised(self, text: str, draft: list[int], revision: Revision) -> Rewriting:
        tokens, scores, _ = revision
        if tokens == draft:
            return Rewriting(text, [], sum(scores))
        return self._rewriting(tokens, scores, sum(scores))
