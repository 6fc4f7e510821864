"""Sentences through a tagger: one pass finds the edits, and a second fills the gaps they open."""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.drafting import Screen
from corpusmill_workers.engine.loading import load_backend
from corpusmill_workers.engine.settings import Precision
from corpusmill_workers.gec.edits import Rewriting
from corpusmill_workers.gec.fixer import Fixer
from corpusmill_workers.gec.tagging.network import Network
from corpusmill_workers.gec.tagging.tags import DELETE, KEEP, TAGS

BLOCK = 512  # Sentences whose states are held at once.
# A tag is proposed from this probability up, since the best threshold may be under one half.
LEAST_LIKELY = 0.2
RIVALS = 2  # Tags this near, unless each is likelier than not, are two repairs of one error.

# From each row's log-probabilities, one class.
Choose = Callable[[Tensor], Tensor]


class Gap(NamedTuple):
    place: int  # In the output.
    replaced: Tensor | None  # The first pass's state of the token that stood there.
    old: int  # That token, or a mask.


class Outline(NamedTuple):
    """A sentence after the first pass."""

    tokens: list[int]  # With a mask in each gap.
    gaps: list[Gap]
    doubts: list[tuple[int, float]]  # Places in `tokens`, and the log-probabilities of edits there.
    untouched: float  # The log-probability of keeping the other tokens.


class Tagger(Fixer):
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        super().__init__(checkpoint)
        backend = load_backend(checkpoint, device, precision, threads)
        self._network = Network(checkpoint, backend)
        self.max_length = checkpoint.config["max_position_embeddings"]
        self.state_width = checkpoint.config["hidden_size"]

    def encoder_states(self, inputs: list[list[int]]) -> list[Tensor]:
        blocks = (
            self._network.read(inputs[at : at + BLOCK]) for at in range(0, len(inputs), BLOCK)
        )
        return [states.to("cpu", torch.bfloat16) for block in blocks for states in block]

    def rewrite(self, texts: Sequence[str], screen: Screen | None = None) -> list[Rewriting | None]:
        return self._edit(texts, screen, _likely_tags, lambda scores: scores.argmax(1))

    def sample(self, texts: Sequence[str], seed: int) -> list[Rewriting | None]:
        generator = torch.Generator().manual_seed(seed)

        def draw(scores: Tensor) -> Tensor:
            return scores.exp().multinomial(1, generator=generator)[:, 0]

        return self._edit(texts, None, draw, draw)

    def _edit(
        self, texts: Sequence[str], screen: Screen | None, tags_of: Choose, fillers_of: Choose
    ) -> list[Rewriting | None]:
        inputs, found = self.tokens(texts), dict[int, Rewriting]()
        for first in range(0, len(inputs), BLOCK):
            outlines = {
                number: self._outline(inputs[number], states, tags_of)
                for number, states in self._suspects(inputs, first, screen)
            }
            unfinished = [each for each in outlines.values() if self._can_be_filled(each)]
            read = self._network.read([each.tokens for each in unfinished])
            for outline, states in zip(unfinished, read, strict=True):
                self._fill(outline, states, fillers_of)
            found |= {
                number: self._finished(texts[number], inputs[number], each)
                for number, each in outlines.items()
                if len(each.tokens) <= self.max_length
            }
        return [found.get(number) for number in range(len(texts))]

    def _suspects(
        self, inputs: list[list[int]], first: int, screen: Screen | None
    ) -> list[tuple[int, Tensor]]:
        """The numbers and states of those in a block that the screen lets through."""
        read = dict(enumerate(self._network.read(inputs[first : first + BLOCK]), first))
        if screen:
            states = torch.cat([*read.values()])
            lengths = torch.tensor([len(each) for each in read.values()], device=states.device)
            read = dict(compress(read.items(), screen([*read], states, lengths)))
        return [(number, each) for number, each in read.items() if inputs[number] != self._empty]

    def _can_be_filled(self, outline: Outline) -> bool:
        return bool(outline.gaps) and len(outline.tokens) <= self.max_length

    def _outline(self, source: list[int], states: Tensor, tags_of: Choose) -> Outline:
        scores = self._network.tag_logits(states).log_softmax(1)
        tags = tags_of(scores)
        tags[0] = KEEP
        if TAGS[tags[-1]].action != "keep":  # The tokens that frame the sentence stay.
            tags[-1] = KEEP
        tags = sparing_one_twin(source, tags, scores)
        chosen = scores.gather(1, tags[:, None])[:, 0]
        outline = Outline([], [], [], float(chosen[tags == KEEP].sum()))
        tokens, gaps, doubts, _ = outline
        for old, state, tag, score in zip(
            source, states, tags.tolist(), chosen.tolist(), strict=True
        ):
            inserted, action = TAGS[tag]
            if tag != KEEP:
                doubts.append((len(tokens), score))
            gaps += [Gap(len(tokens) + at, None, self.mask_token) for at in range(inserted)]
            tokens += [self.mask_token] * inserted
            if action == "replace":
                gaps.append(Gap(len(tokens), state, old))
            if action != "delete":
                tokens.append(self.mask_token if action == "replace" else old)
        return outline

    def _fill(self, outline: Outline, states: Tensor, fillers_of: Choose) -> None:
        # The mask sees the mended sentence; the first pass saw what was written in its place.
        views = [
            view
            for place, replaced, _ in outline.gaps
            for view in (states[place], states[place] if replaced is None else replaced)
        ]
        logits = self._network.filler_logits(torch.stack(views)).unflatten(0, (-1, 2)).mean(1)
        logits[:, list(self.tokenizer.special)] = -math.inf
        for row, gap in zip(logits, outline.gaps, strict=True):
            row[gap.old] = -math.inf
        scores = logits.log_softmax(1)
        for gap, row, filler in zip(outline.gaps, scores, fillers_of(scores).tolist(), strict=True):
            outline.tokens[gap.place] = filler
            outline.doubts.append((gap.place, float(row[filler])))

    def _finished(self, text: str, source: list[int], outline: Outline) -> Rewriting:
        whole = outline.untouched + sum(score for _, score in outline.doubts)
        if outline.tokens == source:
            return Rewriting(text, [], whole)
        # Of two like tokens, the alignment may delete the other, so each doubt goes to the nearest.
        steps = [
            each for each in Levenshtein.opcodes(source, outline.tokens) if each.tag != "equal"
        ]
        scores = [0.0] * len(outline.tokens)
        for place, score in outline.doubts:
            apart = [max(each.dest_start - place, place - each.dest_end) for each in steps]
            scores[steps[apart.index(min(apart))].dest_start] += score
        return self._rewriting(outline.tokens[1:-1], scores[1:], whole)


def sparing_one_twin(source: list[int], tags: Tensor, scores: Tensor) -> Tensor:
    """Each half of a doubled token looks like the spare one, but only one of them is."""
    tokens, deleted = torch.tensor(source), tags == DELETE
    pairs = ((tokens[1:] == tokens[:-1]) & deleted[1:] & deleted[:-1]).nonzero()[:, 0]
    return tags.index_fill(0, pairs + (scores[pairs + 1, DELETE] < scores[pairs, DELETE]), KEEP)


def _likely_tags(scores: Tensor) -> Tensor:
    chances, tags = scores.exp().index_fill(1, torch.tensor(KEEP), 0).max(1)
    nearby = torch.max_pool1d(chances[None], 2 * RIVALS + 1, 1, RIVALS)[0]
    return tags.where((chances > 0.5) | ((chances >= LEAST_LIKELY) & (chances == nearby)), KEEP)
