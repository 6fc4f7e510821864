"""Lines of text in, the edits that they need out."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from torch import Tensor

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.settings import Precision
from corpusmill_workers.gec.critic import FixerCritic, load_critic
from corpusmill_workers.gec.edits import Edit, EditFinder, Rewriting, certainty
from corpusmill_workers.gec.folder import CRITIC_WEIGHTS, SETTINGS, CorrectorSettings
from corpusmill_workers.gec.restraint import Restraint, restraint_for
from corpusmill_workers.gec.rewriter import Rewriter
from corpusmill_workers.gec.tagging.tagger import Tagger
from corpusmill_workers.gec.tagging.tags import is_tagger
from corpusmill_workers.gec.words import split_sentences, written
from corpusmill_workers.training.device import Device

PLAIN_ERROR = 0.99  # The critic's suspicion.


class Verdict(NamedTuple):
    """On one sentence."""

    edits: list[Edit]  # With offsets into its line.
    suspicion: float  # The critic's; 1 if there is none.
    probability: float  # Of the fixer's whole output; 0 if there is none.

    def is_certain(self, least: float) -> bool:
        """A plain error with two repairs, as "goes" and "went" are of "go", leaves each unsure."""
        return self.suspicion >= PLAIN_ERROR or certainty(self.edits) >= least


class Corrector:
    def __init__(
        self,
        checkpoint: Checkpoint,
        settings: CorrectorSettings,
        device: str = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
        use_critic: bool = True,
    ) -> None:
        self.settings = settings
        where = (checkpoint, device, precision, threads)
        self.fixer = Tagger(*where) if is_tagger(checkpoint) else Rewriter(*where, settings.prefix)
        self.critic = None
        if use_critic:
            self.critic = load_critic(checkpoint, self.fixer, Device.claim(device, threads))
        self._is_ours = any(
            (checkpoint.folder / each).exists() for each in (SETTINGS, CRITIC_WEIGHTS)
        )

    def examine(
        self,
        lines: Sequence[str],
        language: str,
        tokenised: bool = False,
        turn: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> list[list[Verdict]]:
        """For each line, a verdict on each sentence, with all its edits or none.

        The device is used only inside `turn`.
        """
        sentences = [
            (number, words)
            for number, line in enumerate(lines)
            for words in split_sentences(line, language, self.settings.longest_sentence)
        ]
        texts = [written(words) for _, words in sentences]
        restraint = restraint_for(language) if self._is_ours else Restraint()
        with turn():
            rewritings, suspicions = self._rewrite(texts)
            rewritings = restraint.with_subjects_kept(self.fixer, texts, rewritings)
        finder = EditFinder(language, tokenised, self.fixer.is_foreign)
        verdicts: list[list[Verdict]] = [[] for _ in lines]
        results = zip(sentences, texts, rewritings, suspicions, strict=True)
        for (number, words), text, rewriting, suspicion in results:
            edits = []
            if rewriting and rewriting.text != text:
                found = finder.find(lines[number], words, rewriting)
                edits = [restraint.least(lines[number], each) for each in found]
            probability = math.exp(rewriting.log_probability) if rewriting else 0
            verdict = Verdict(edits, suspicion, probability)
            stands = verdict.is_certain(self.settings.min_certainty)
            verdicts[number].append(verdict if stands else verdict._replace(edits=[]))
        return verdicts

    def _rewrite(self, texts: list[str]) -> tuple[list[Rewriting | None], list[float]]:
        critic, least = self.critic, self.settings.min_suspicion
        suspicions = [1.0] * len(texts)
        if isinstance(critic, FixerCritic):

            def screen(
                numbers: list[int], states: Tensor, lengths: Tensor
            ) -> list[Collection[int]]:
                judged = critic.judge_packed(states, lengths)
                for number, each in zip(numbers, judged, strict=True):
                    suspicions[number] = each
                stopped = lengths.new_tensor([each >= least for each in judged]).bool()
                suspects = states[stopped.repeat_interleave(lengths)]
                doubted = iter(critic.doubted(suspects, lengths[stopped], self.settings.min_doubt))
                return [next(doubted) if each >= least else () for each in judged]

            return self.fixer.rewrite(texts, screen), suspicions
        if critic:
            suspicions = critic.suspicions(texts)
        suspects = [number for number, each in enumerate(suspicions) if each >= least]
        found = dict(zip(suspects, self.fixer.rewrite([texts[at] for at in suspects]), strict=True))
        return [found.get(number) for number in range(len(texts))], suspicions
