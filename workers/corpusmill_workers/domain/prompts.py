"""What the generator is shown before a sentence: a masked tree that holds a term, or the term."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from corpusmill_workers.domain.glossary import Term
from corpusmill_workers.domain.matching import Span
from corpusmill_workers.domain.material import Sentence
from corpusmill_workers.domain.trees import Tree

PHRASE_SHARE = 0.4  # Of training prompts. The corpus's own terms are mostly single words.
OWN_SENTENCE_SHARE = 0.5

Slot = tuple[Tree, Span]


class Prompter:
    def __init__(self, sentences: Sequence[Sentence], terms: Sequence[Term], trees: bool) -> None:
        self._trees, self._terms = trees, {term.name: term for term in terms}
        self._uses = Counter(span.term for each in sentences for span in each.spans)
        self._own: dict[str, list[Slot]] = defaultdict(list)
        self._by_kind: dict[bool, list[Slot]] = {True: [], False: []}
        for sentence in sentences if trees else ():
            tree = Tree(sentence.text, sentence.nodes)
            for span in sentence.spans:
                self._own[span.term].append((tree, span))
                is_noun = self._terms[span.term].is_noun
                if tree.role(span.start, span.end) == ("noun" if is_noun else "modifier"):
                    self._by_kind[is_noun].append((tree, span))

    def for_sentence(self, sentence: Sentence, rng: random.Random) -> str:
        """A prompt that the real sentence answers."""
        tree = Tree(sentence.text, sentence.nodes)
        span = min(sentence.spans, key=lambda each: self._uses[each.term])
        start, end, phrases = span.start, span.end, list(tree.noun_phrases())
        if phrases and rng.random() < PHRASE_SHARE:
            start, end = rng.choice(phrases)
        if self._trees:
            return tree.masked(start, end, rng)
        phrase = sentence.text[start:end]
        # A capital would tell the generator where the term goes.
        return phrase[0].lower() + phrase[1:] if not start and phrase[1:2].islower() else phrase

    def for_term(self, term: Term, rng: random.Random) -> str:
        if not self._own:
            return term.written
        own, others = self._own.get(term.name), self._by_kind[term.is_noun]
        if own and (not others or rng.random() < OWN_SENTENCE_SHARE):
            tree, span = rng.choice(own)
            return tree.masked(span.start, span.end, rng)
        tree, span = rng.choice(others or rng.choice(list(self._own.values())))
        written = term.written if span.start else term.written[0].upper() + term.written[1:]
        return tree.masked(span.start, span.end, rng, written)
