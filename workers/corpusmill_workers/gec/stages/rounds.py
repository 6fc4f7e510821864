"""The bulk inference of break-it-fix-it, over one chunk of the unlabelled text."""

import math

from corpusmill_workers.engine.randomness import RANGE, derive_key
from corpusmill_workers.gec.calibration import Examined, Thresholds
from corpusmill_workers.gec.edits import EditFinder, apply_edits
from corpusmill_workers.gec.specs import CLEAN, UNLABELLED
from corpusmill_workers.gec.stages.training_task import TrainingTask, role, sentences_in
from corpusmill_workers.gec.words import split_words
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.results import result

SURE = Thresholds(min_confidence=0.5)  # Of an edit that a later fixer is taught.
UNGRAMMATICAL = 0.5  # The critic's suspicion.
MOST_BREAKS = 4


def label(task: Task) -> Result:
    """The body has a [sentence, its correction, the fixer's probability] for each one drawn."""
    step = TrainingTask(task)
    inputs, wanted = step.spec.inputs, step.plan.round_lines
    if step.round >= step.plan.rounds:  # Only the critic will read these.
        wanted = min(wanted, step.plan.critic_sentences)
    own = UNLABELLED in inputs
    share = wanted / inputs[UNLABELLED if own else CLEAN].lines * (1 + step.spec.withholds_half)
    usable = "unlabelled" if step.spec.withholds_half else "noised"
    sentences = [
        sentence
        for place, line in enumerate(task.texts)
        if line and derive_key(step.seed, place) < share * RANGE
        if own or role(line, step.spec) == usable
        for sentence in sentences_in(line, step.spec)
    ]
    examined, body = _examined(step, sentences, step.round), []
    for sentence, fixed, verdicts in zip(
        sentences, examined.corrected(SURE), examined.verdicts, strict=True
    ):
        # One edit that the fixer is sure of condemns a sentence, whatever it thinks of the rest.
        whole = math.prod(each.probability for each in verdicts)
        confidences = (edit.confidence for each in verdicts for edit in each.edits)
        body.append((sentence, fixed, max([whole, *confidences])))
    return Result(body, len(body), {})


def fix(task: Task) -> Result:
    """The body has the sentences that the critic accepts, and the fixes of others that it does."""
    step = TrainingTask(task)
    labelled = result(step.job, f"label-{step.round - 1}", step.chunk.number).body
    bad = _rejected(step, [sentence for sentence, _, _ in labelled])
    good = [row[0] for row, is_bad in zip(labelled, bad, strict=True) if not is_bad]
    changed = [
        row for row, is_bad in zip(labelled, bad, strict=True) if is_bad and row[0] != row[1]
    ]
    # One repair often shows up another, so the next fixer is taught what this one needs two for.
    again = _examined(step, [row[1] for row in changed], step.round - 1).corrected(SURE)
    tried = [(row[0], fixed) for row, fixed in zip(changed, again, strict=True) if fixed != row[0]]
    still_bad = _rejected(step, [fixed for _, fixed in tried])
    fixed = [pair for pair, is_bad in zip(tried, still_bad, strict=True) if not is_bad]
    return Result({"good": good, "fixed": fixed}, len(fixed), {})


def break_(task: Task) -> Result:
    """The body has the [broken, good] pairs whose first sentence the critic rejects."""
    step = TrainingTask(task)
    if not result(step.job, f"breaker-{step.round}").header.get("model"):
        return Result([], 0, {})
    good = result(step.job, f"fix-{step.round}", step.chunk.number).body["good"]
    breaker, code = step.corrector(f"breaker-{step.round}").fixer, step.language.code
    finder, tried = EditFinder(code, False, breaker.is_foreign), []
    for sentence, rewriting in zip(good, breaker.sample(good, step.seed), strict=True):
        edits = (
            [*finder.find(sentence, split_words(sentence, code), rewriting)] if rewriting else []
        )
        if 0 < len(edits) <= MOST_BREAKS:
            tried.append((apply_edits(sentence, edits), sentence))
    bad = _rejected(step, [broken for broken, _ in tried])
    body = [pair for pair, is_bad in zip(tried, bad, strict=True) if is_bad]
    return Result(body, len(body), {})


def _examined(step: TrainingTask, sentences: list[str], fixer: int) -> Examined:
    corrector = step.corrector(f"fixer-{fixer}")
    return Examined(sentences, corrector.examine(sentences, step.language.code))


def _rejected(step: TrainingTask, sentences: list[str]) -> list[bool]:
    critic = step.corrector(f"critic-{step.round - 1}").critic
    assert critic
    return [suspicion > UNGRAMMATICAL for suspicion in critic.suspicions(sentences)]
