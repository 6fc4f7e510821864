"""What the corrector, the critic and the breaker need of a model that rewrites sentences."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from torch import Tensor

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.drafting import Screen
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.gec.coverage import copies
from corpusmill_workers.gec.edits import Rewriting

SURE = -0.01  # A token's log-probability above which it is no cause for doubt.


class Fixer(ABC):
    max_length: int
    state_width: int | None  # None if the encoder's states cannot be read.

    def __init__(self, checkpoint: Checkpoint, prefix: str = "") -> None:
        self.tokenizer, self._prefix = load_tokenizer(checkpoint), prefix
        self._frame = before, after = self.tokenizer.frame()
        self._empty = [*before, *after]
        named = {name: token for token, name in self.tokenizer.special.items()}
        masks = [named[name] for name in ("<mask>", "[MASK]", "<extra_id_0>") if name in named]
        self.mask_token = masks[0] if masks else self.tokenizer.unknown or 0
        self.is_foreign = lru_cache(1 << 16)(lambda word: not copies(self.tokenizer, word))

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """As the encoder reads them. What is too long for it becomes an empty sentence."""
        before, after = self._frame
        room = self.max_length - len(before) - len(after)
        encoded = self.tokenizer.encode([self._prefix + text for text in texts])
        return [[*before, *(ids if len(ids) < room else ()), *after] for ids in encoded]

    @abstractmethod
    def encoder_states(self, inputs: list[list[int]]) -> list[Tensor]:
        """For each input, a row for each token, in bf16 on the host."""

    @abstractmethod
    def rewrite(self, texts: Sequence[str], screen: Screen | None = None) -> list[Rewriting | None]:
        """Greedily. None for a text that was screened out or too long, or whose output looped."""

    @abstractmethod
    def sample(self, texts: Sequence[str], seed: int) -> list[Rewriting | None]: ...

    def _rewriting(self, tokens: list[int], scores: list[float], whole: float) -> Rewriting:
        """`scores` has the log-probability of each token, and then that of the end."""
        unsure = [at for at, score in enumerate(scores) if score < SURE]
        *starts, text = self.tokenizer.decode([*(tokens[:at] for at in unsure), tokens])
        places = (len("".join(start.split())) for start in starts)
        doubts = [(place, scores[at]) for place, at in zip(places, unsure, strict=True)]
        return Rewriting(text, doubts, whole)
