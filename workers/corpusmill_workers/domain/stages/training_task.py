"""A chunk of a `train domain` job, and what the stages before it made."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from corpusmill_workers.domain.glossary import Term
from corpusmill_workers.domain.material import Sentence
from corpusmill_workers.domain.prompts import Prompter
from corpusmill_workers.domain.specs import GENERAL, TrainDomainSpec
from corpusmill_workers.domain.trees import Tree
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.jobs.execution import Task
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.jobs.results import made_folder, result, rows
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.translate.parallel import Pair, parallel_pairs
from corpusmill_workers.translate.training_spec import PARALLEL

T = TypeVar("T")
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 400


class Split(NamedTuple):
    learnt: list[Pair]
    held_out: list[Pair]


def hold_out(items: Sequence[T], text: Callable[[T], str]) -> tuple[list[T], list[T]]:
    """Those to learn from, and the rest. It goes by the text, so that repeats stay together."""
    texts = sorted(set(map(text, items)), key=lambda each: (derive_key(each), each))
    held = set(texts[: min(MOST_HELD_OUT, round(HELD_OUT_SHARE * len(texts)))])
    return [x for x in items if text(x) not in held], [x for x in items if text(x) in held]


class TrainingTask:
    def __init__(self, task: Task) -> None:
        assert isinstance(task.job.spec, TrainDomainSpec)
        self.job, self.spec, self.plan = task.job, task.job.spec, task.job.spec.plan
        self.task = task
        self.languages = self.spec.from_language, self.spec.to_language
        self.seed = derive_key(self.spec.seed, *task.chunk)
        self.rng = random.Random(self.seed)
        suffix = task.chunk.stage.rpartition("-")[2]
        self.round = int(suffix) if suffix.isdigit() else 0

    def sample(self, items: Sequence[T], most: int) -> list[T]:
        return self.rng.sample(items, min(most, len(items)))

    def latest(self, model: str, base: ModelRef) -> Path:
        """The model as the round before this one left it."""
        if self.round:
            return made_folder(self.job, f"{model}-{self.round - 1}")
        return fetch(base, self.job.store)

    @cached_property
    def terms(self) -> list[Term]:
        """A term is a noun unless the corpus mostly uses it otherwise.

        An adjective such as "right" has too many senses to be bound to one translation.
        """
        votes = Counter[str]()
        for sentence in self.sentences[0]:
            tree = Tree(sentence.text, sentence.nodes)
            for span in sentence.spans:
                votes[span.term] += 1 if tree.role(span.start, span.end) == "modifier" else -1
        terms = (Term(*each) for each in result(self.job, "choose").body["terms"])
        return [t._replace(is_noun=False, binding=False) if votes[t.name] > 0 else t for t in terms]

    @cached_property
    def sentences(self) -> tuple[list[Sentence], list[Sentence]]:
        """Of the initial corpus: those to learn from, and those held out."""
        return hold_out(list(map(Sentence.read, rows(self.job, "parse"))), lambda each: each.text)

    @cached_property
    def prompter(self) -> Prompter:
        return Prompter(self.sentences[0], self.terms, self.plan.trees)

    @cached_property
    def in_domain(self) -> Split:
        return Split(*hold_out(parallel_pairs(self.job, PARALLEL), lambda pair: pair[0]))

    @cached_property
    def general(self) -> Split:
        return Split(*hold_out(parallel_pairs(self.job, GENERAL), lambda pair: pair[0]))
