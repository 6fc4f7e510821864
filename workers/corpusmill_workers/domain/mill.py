"""Terms in, scored pairs out. Each step sees only what the cheaper ones before it passed."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corpusmill_workers.domain.copies import Seen, signature
from corpusmill_workers.domain.glossary import Glossary, Term
from corpusmill_workers.domain.kit import WORDS, KitSettings
from corpusmill_workers.domain.matching import Span, outermost
from corpusmill_workers.domain.material import read_material
from corpusmill_workers.domain.prompts import Prompter
from corpusmill_workers.domain.proofreading import Proofreader
from corpusmill_workers.domain.specs import Generation
from corpusmill_workers.domain.writer import Writer
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.classifier import PairJudge, SentenceJudge
from corpusmill_workers.engine.loading import load_judge
from corpusmill_workers.engine.settings import Precision, Search
from corpusmill_workers.jobs.runtime import Runtime
from corpusmill_workers.translate.filters import Original
from corpusmill_workers.translate.language_check import LanguageCheck
from corpusmill_workers.translate.spec import Direction
from corpusmill_workers.translate.translator import Translator


@dataclass
class Candidate:
    prompted: Term
    text: str
    reason: str | None  # Why it is rejected, other than for its pair score.
    translation: str | None = None
    spans: list[Span] = field(default_factory=list)
    domain_score: float | None = None
    pair_score: float | None = None

    @property
    def terms(self) -> list[str]:
        """The prompted one comes first."""
        found = dict.fromkeys(span.term for span in self.spans)
        return sorted(found, key=lambda name: name != self.prompted.name)


class Mill:
    def __init__(
        self,
        kit: KitSettings,
        direction: Direction,
        folder: Callable[[str], Path],
        runtime: Runtime,
        precision: Precision,
    ) -> None:
        """`folder` finds each of the kit's models by name, and its other files by "material"."""
        self._direction, self._languages = direction, (kit.from_language, kit.to_language)
        terms, sentences = read_material(material := folder("material"))
        self.glossary = Glossary(terms, self._languages)
        self.prompter = Prompter(sentences, terms, kit.trees)
        self._learnt, self._language = Seen(), LanguageCheck(kit.to_language)
        for sentence in sentences:
            self._learnt.add(signature(sentence.text))
        known = [*(each.text for each in sentences), *(term.name for term in terms)]
        self._proofreader = Proofreader(known, kit.from_language)
        known = [each for term in terms for each in term.translations]
        known.append((material / WORDS).read_text("utf-8-sig"))
        self._translation_reader = Proofreader(known, kit.to_language)
        place = runtime.device, precision, runtime.threads
        self.writer = Writer(Checkpoint(folder("generator")), kit.from_language, runtime, precision)
        self.translator = Translator(Checkpoint(folder("translator")), *place)
        self.discriminator = load_judge(SentenceJudge, Checkpoint(folder("discriminator")), *place)
        self.pair_classifier = load_judge(PairJudge, Checkpoint(folder("pair_classifier")), *place)

    def make(self, terms: Sequence[Term], seed: int, settings: Generation) -> list[Candidate]:
        candidates = self.write(terms, seed, settings.temperature)
        alive = _alive(candidates)
        for each, score in zip(
            alive, self.discriminator.score([c.text for c in alive]), strict=True
        ):
            each.domain_score = score
            each.reason = "domain_score" if score < settings.domain_threshold else None
        alive = _alive(alive)
        self._translate(alive, [each.text for each in alive], settings.beam)
        self._steer([each for each in alive if each.reason == "glossary"], settings.beam)
        translated = [each for each in alive if each.translation]
        pairs = [(each.text, each.translation or "") for each in translated]
        for each, score in zip(translated, self.pair_classifier.score(pairs), strict=True):
            each.pair_score = score
        return candidates

    def write(self, terms: Sequence[Term], seed: int, temperature: float) -> list[Candidate]:
        """A sentence for each term, through the filters that need no model."""
        rng = random.Random(seed)
        prompts = [self.prompter.for_term(term, rng) for term in terms]
        written = self.writer.write(prompts, seed, temperature)
        candidates = [Candidate(term, *each) for term, each in zip(terms, written, strict=True)]
        for each in _alive(candidates):
            each.spans = outermost(self.glossary.matcher.spans(each.text), each.prompted.name)
            if each.prompted.name not in each.terms:
                each.reason = "no_term"
            elif signature(each.text) in self._learnt:
                each.reason = "copy"
            else:
                each.reason = self._proofreader.fault_in(each.text, each.spans)
        return candidates

    def _steer(self, candidates: Sequence[Candidate], beam: int) -> None:
        """Only where the plain translation misses a term, so that the others keep their wording."""
        texts = [self.glossary.steered(each.text, self._required(each)) for each in candidates]
        changed = [place for place, each in enumerate(candidates) if texts[place] != each.text]
        self._translate([candidates[n] for n in changed], [texts[n] for n in changed], beam)

    def _translate(self, candidates: Sequence[Candidate], texts: list[str], beam: int) -> None:
        search = Search(beam=beam)
        rows = self.translator.translate(texts, self._languages, self._direction, search)
        for each, (first, *_) in zip(candidates, rows, strict=True):
            each.translation = first.text
            each.reason = first.flaw or self._fault(each, first.text)

    def _fault(self, candidate: Candidate, translation: str) -> str | None:
        if fault := Original(candidate.text, self._languages).fault_in(translation):
            return "untranslated" if fault == "copy" else fault
        if self._language.is_wrong(translation):
            return "wrong_language"
        terms = [self.glossary.term(span) for span in self._required(candidate)]
        if not all(self.glossary.honours(translation, term) for term in terms):
            return "glossary"
        nouns = [each for term in terms if term.is_noun for each in term.translations]
        fault = self._translation_reader.fault_in_translation(translation, candidate.text, nouns)
        return fault and f"translation_{fault}"

    def _required(self, candidate: Candidate) -> list[Span]:
        name, term = candidate.prompted.name, self.glossary.term
        return [span for span in candidate.spans if span.term == name or term(span).binding]


def _alive(candidates: Sequence[Candidate]) -> list[Candidate]:
    return [each for each in candidates if not each.reason]
