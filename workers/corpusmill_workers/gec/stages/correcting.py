"""Corrects one chunk."""

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.gec.corrector import Corrector
from corpusmill_workers.gec.specs import CorrectSpec
from corpusmill_workers.jobs.execution import Result, Task, takes_turns
from corpusmill_workers.jobs.models import fetch


@takes_turns
def correct(task: Task) -> Result:
    """The body has each line's edits, of any confidence, since the threshold is the export's."""
    spec, runtime = task.job.spec, task.runtime
    assert isinstance(spec, CorrectSpec)

    def load() -> Corrector:
        checkpoint = Checkpoint(fetch(spec.model, task.job.store))
        where = (runtime.device, spec.precision, runtime.threads)
        return Corrector(checkpoint, spec.settings, *where, spec.use_critic)

    key = (Corrector, spec.model, spec.settings, spec.precision, spec.use_critic)
    lines = [text or "" for text in task.texts]
    corrector = runtime.resident(key, load)
    verdicts = corrector.examine(lines, spec.language, spec.tokenised, runtime.turn)
    body = [[tuple(edit) for each in line for edit in each.edits] for line in verdicts]
    # The fixer had nothing to say of these, although the critic did not pass them.
    failed = [
        place
        for place, line in enumerate(verdicts)
        if any(
            not each.probability and each.suspicion >= spec.settings.min_suspicion for each in line
        )
    ]
    return Result(body, len(body), {"unchecked": failed})
