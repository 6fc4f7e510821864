"""The initial corpus: sentences that hold a term, chosen to cover the rare ones, and parsed."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import orjson

from corpusmill_workers.domain.copies import Seen, signature
from corpusmill_workers.domain.glossary import Casing, Glossary, Term
from corpusmill_workers.domain.matching import TermMatcher, outermost
from corpusmill_workers.domain.specs import TERMS
from corpusmill_workers.domain.stages.training_task import TrainingTask
from corpusmill_workers.domain.trees import load_parser, node
from corpusmill_workers.domain.wording import whole_sentences
from corpusmill_workers.domain.words import split_words
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.errors import InputError
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.results import bodies, input_lines, result

FEWEST_USES = 3  # In the real pairs, before they can overrule the term base.
FEWEST_DISTINCT, FEWEST_HELD_OUT = 50, 5
SPARES = 3  # Sentences ranked for each one chosen, since those that are alike drop out.
OPENING_WORDS, MOST_ALIKE = 4, 3  # Only so many sentences may open with the same words.
CLOSING_NOTE = re.compile(r"(?<=\w) \([^()]*\)$")

Found = tuple[str, list[Any]]  # A sentence, and the spans of its terms.


def select(task: Task) -> Result:
    step = TrainingTask(task)
    matcher, language = _matcher(step), step.spec.from_language
    found = [
        (text, [tuple(span) for span in spans])
        for text in whole_sentences(filter(None, task.texts), language)
        if (spans := outermost(matcher.spans(text)))
    ]
    return Result(found, len(found), {})


def choose(task: Task) -> Result:
    """A sentence's chance is inverse to the uses of its rarest term."""
    step = TrainingTask(task)

    def found() -> Iterator[Found]:
        return (row for body in bodies(step.job, "select") for row in body)

    def rank(row: Found) -> int:
        return derive_key(step.seed, row[0]) * min(uses[term] for term, *_ in row[1])

    uses = Counter(term for _, spans in found() for term, *_ in spans)
    ranked = heapq.nsmallest(SPARES * step.plan.sentences, found(), rank)
    chosen = list(islice(_varied(ranked), step.plan.sentences))
    if len(chosen) < FEWEST_DISTINCT or len(step.in_domain.held_out) < FEWEST_HELD_OUT:
        pairs = len(set(step.in_domain.learnt))
        raise InputError(
            f"Less repeats and near-copies, {len(chosen)} sentences of --corpus hold a term, and "
            f"--parallel has {pairs} pairs to learn from. Give more varied text."
        )
    terms = _terms(step, [text for text, _ in chosen])
    body = {"sentences": chosen, "terms": list(map(tuple, terms))}
    return Result(body, len(chosen), {"terms": len(terms), "terms_found": len(uses)})


def parse(task: Task) -> Result:
    step = TrainingTask(task)
    parser = task.runtime.resident(step.spec.parser, lambda: load_parser(step.spec.parser))
    chosen = result(step.job, "choose").body["sentences"]
    sentences = chosen[task.chunk.number :: step.spec.parse_chunks]
    trees = parser.pipe(text for text, _ in sentences)
    body = [
        (*each, [tuple(node(token)) for token in tree])
        for each, tree in zip(sentences, trees, strict=True)
    ]
    return Result(body, len(body), {})


def _varied(rows: Iterable[Found]) -> Iterator[Found]:
    """Boilerplate comes last, since it names one rare term after another."""
    seen, openings, last_resort = Seen(), Counter[tuple[str, ...]](), []
    for row in rows:
        opening = tuple(split_words(row[0].lower())[:OPENING_WORDS])
        if openings[opening] == MOST_ALIKE:
            last_resort.append(row)
        elif seen.admit(signature(row[0])):
            openings[opening] += 1
            yield row
    yield from (row for row in last_resort if seen.admit(signature(row[0])))


def _entries(step: TrainingTask) -> dict[str, list[str]]:
    return dict(map(orjson.loads, input_lines(step.job, TERMS)))


def _matcher(step: TrainingTask) -> TermMatcher:
    key = TermMatcher, step.spec.inputs[TERMS].digest, step.languages[0]
    return step.task.runtime.resident(key, lambda: TermMatcher(_entries(step), step.languages[0]))


def _less_note(translation: str, name: str) -> str:
    """As in "taux de folliculine (FSH)", where the term itself has no brackets."""
    return translation if "(" in name else CLOSING_NOTE.sub("", translation)


def _terms(step: TrainingTask, sentences: list[str]) -> list[Term]:
    """A term is not binding where the real pairs mostly translate it otherwise."""
    entries, names = _entries(step), _matcher(step).terms
    pairs = step.sample(step.in_domain.learnt, step.plan.translator_pairs)
    translations = [each for name in names for each in entries[name]]
    # A name, as in "Wilson sign", shows its capital inside the translation.
    sources = [*sentences, *translations, *(source for source, _ in pairs)]
    cased = Casing(names, sources, step.languages[0])
    translated = Casing(translations, (target for _, target in pairs), step.languages[1])
    terms = [
        Term(name, cased(name), [translated(_less_note(each, name)) for each in entries[name]])
        for name in names
    ]
    glossary, uses, honoured = Glossary(terms, step.languages), Counter[str](), Counter[str]()
    for source, target in pairs:
        for span in outermost(glossary.matcher.spans(source)):
            uses[span.term] += 1
            honoured[span.term] += glossary.honours(target, glossary.term(span))
    loose = {name for name, n in uses.items() if n >= FEWEST_USES and 2 * honoured[name] < n}
    return [term._replace(binding=term.name not in loose) for term in terms]
