"""The generator's sentences for the discriminator, and from the first round its verdicts."""

from corpusmill_workers.domain.stages.training_task import TrainingTask
from corpusmill_workers.domain.writer import Writer
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.classifier import SentenceJudge
from corpusmill_workers.engine.loading import load_judge
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.results import made_folder

# Against cooler samples, the discriminator would learn that whatever is unlikely is real.
TEMPERATURE = 1.0


def fakes(task: Task) -> Result:
    """Prompts come from real sentences, or a rare term would be the mark of a fake."""
    step, runtime = TrainingTask(task), task.runtime
    count = len(range(task.chunk.number, step.plan.fakes, step.spec.fake_chunks))
    real = step.rng.choices(step.sentences[0], k=count)
    prompts = [step.prompter.for_sentence(each, step.rng) for each in real]
    generator = Checkpoint(made_folder(step.job, f"generator-{max(0, step.round - 1)}"))
    written = Writer(generator, step.languages[0], runtime).write(prompts, step.seed, TEMPERATURE)
    texts = {each.text for each in step.sentences[0]}
    made = [
        (prompt, text)
        for prompt, (text, flaw) in zip(prompts, written, strict=True)
        if not flaw and text not in texts
    ]
    scores = [0.0] * len(made)
    if step.round:
        judge = Checkpoint(step.latest("discriminator", step.spec.discriminator))
        classifier = load_judge(SentenceJudge, judge, runtime.device, "auto", runtime.threads)
        scores = classifier.score([text for _, text in made])
    return Result([(*each, score) for each, score in zip(made, scores, strict=True)], len(made), {})
