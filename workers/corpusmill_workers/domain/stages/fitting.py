"""The stages that fit a kit's four models."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from corpusmill_workers.domain.glossary import Glossary
from corpusmill_workers.domain.matching import outermost
from corpusmill_workers.domain.spoiling import KINDS, spoil
from corpusmill_workers.domain.stages.training_task import TrainingTask
from corpusmill_workers.domain.writer import Framing
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import fetch
from corpusmill_workers.jobs.results import rows
from corpusmill_workers.training.causal import Continuation, fit_continuations
from corpusmill_workers.training.classifying import fit_verdicts
from corpusmill_workers.training.pairing import Contrast, fit_contrasts
from corpusmill_workers.training.stage import run_fit
from corpusmill_workers.training.trainer import Trainer
from corpusmill_workers.translate.training import fit_translator

GENERATOR_RATE, CLASSIFIER_RATE = 3e-4, 1e-4
LATER_RATE = 0.2  # Of those, in the adversarial rounds.
TAUGHT_KINDS = (*KINDS, "swapped", "swapped", "replaced")  # The hard ones more often.
FAKE_LABEL = 0.1  # In the domain though not natural, so that what looks fake still beats news.
CAUGHT = 0.5  # The discriminator's verdict is right on a fake that scores below this.


def generator(task: Task) -> Result:
    """In a round, fakes are pushed down by how surely they were caught, against the average fake.

    As many real sentences anchor that.
    """
    step = TrainingTask(task)
    base, real = step.latest("generator", step.spec.generator), step.sentences[0]
    weighted = []
    if step.round:
        fakes, real = rows(step.job, f"fakes-{step.round}"), step.sample(real, step.plan.fakes)
        baseline = fmean([score for *_, score in fakes] or [0])
        weighted = [(prompt, text, score - baseline) for prompt, text, score in fakes]
    weighted += [(step.prompter.for_sentence(each, step.rng), each.text, 1.0) for each in real]
    framing, (prompts, texts, weights) = Framing(Checkpoint(base)), zip(*weighted, strict=True)
    examples = list(map(Continuation, framing.prompts(prompts), framing.sentences(texts), weights))

    return _fit(step, fit_continuations, base, examples, GENERATOR_RATE)


def discriminator(task: Task) -> Result:
    """Real in-domain sentences against general and generated ones.

    In a round it learns from the fakes that passed it.
    """
    step = TrainingTask(task)
    fakes = rows(step.job, f"fakes-{step.round}")
    passed = [text for _, text, score in fakes if not step.round or score >= CAUGHT]
    share = step.plan.fakes // (2 if step.round else 1) + 1
    general = [source for source, _ in step.sample(step.general.learnt, 2 * share)]
    real = [source for source, _ in step.sample(step.in_domain.learnt, share)]
    real += [each.text for each in step.sample(step.sentences[0], len(passed) + share // 2 + 1)]
    groups = ((real, 1.0), (passed, FAKE_LABEL), (general, 0.0))
    examples = [(text, label) for texts, label in groups for text in texts]
    base = step.latest("discriminator", step.spec.discriminator)
    return _fit(step, fit_verdicts, base, examples, CLASSIFIER_RATE)


def pair_classifier(task: Task) -> Result:
    """Each true pair comes with a spoiled one, and in-domain pairs are twice as many as general."""
    step, examples = TrainingTask(task), []
    corpora = [step.in_domain.learnt, step.in_domain.learnt, step.general.learnt]
    corpora = [pairs for pairs in corpora if pairs]
    count = step.plan.classifier_pairs // (2 * len(corpora))
    for pairs in corpora:
        places = step.sample(range(len(pairs)), count)
        for place in (places[n % len(places)] for n in range(count)):
            kind = step.rng.choice(TAUGHT_KINDS)
            if spoiled := spoil(pairs, place, kind, step.rng):
                examples.append(Contrast(pairs[place], spoiled, kind == "misaligned"))
    base = fetch(step.spec.pair_classifier, step.job.store)
    return _fit(step, fit_contrasts, base, examples, CLASSIFIER_RATE)


def translator(task: Task) -> Result:
    """It also sees pairs steered as `generate` will steer them, where the human used the term."""
    step = TrainingTask(task)
    glossary = Glossary(step.terms, step.languages)
    pairs = step.sample(step.in_domain.learnt, step.plan.translator_pairs)
    steered = []
    for source, target in pairs:
        spans = outermost(glossary.matcher.spans(source))
        used = [span for span in spans if glossary.honours(target, glossary.term(span))]
        if (text := glossary.steered(source, used)) != source:
            steered.append((text, target))
    general = step.sample(step.general.learnt, len(pairs) // 2)
    return fit_translator(task, [*pairs, *steered, *general])


def _fit(
    step: TrainingTask,
    fit: Callable[..., list[float]],
    base: Path,
    examples: Sequence[object],
    usual_rate: float,
) -> Result:
    tuning = step.spec.tuning
    rate = (tuning.learning_rate or usual_rate) * (LATER_RATE if step.round else 1)

    def run(trainer: Trainer, output: Path) -> list[float]:
        sizes = {"learning_rate": rate, "batch_tokens": tuning.batch_tokens}
        return fit(trainer, base, examples, output, **sizes)

    return run_fit(step.task, len(examples), run)
