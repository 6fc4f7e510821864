"""Sets the thresholds on held-out text, and writes the files that lie beside the kit's models."""

from collections.abc import Sequence

import numpy as np

from corpusmill_workers.domain.card import card
from corpusmill_workers.domain.kit import SETTINGS, WORDS, KitSettings
from corpusmill_workers.domain.material import write_material
from corpusmill_workers.domain.spoiling import KINDS, spoil
from corpusmill_workers.domain.stages.training_task import TrainingTask
from corpusmill_workers.domain.words import split_words
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.classifier import PairJudge, SentenceJudge
from corpusmill_workers.engine.loading import load_judge
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import new_model
from corpusmill_workers.jobs.results import made_folder, result

DOUBTED_SHARE = 0.15  # Of real text, which scores below each threshold.


def area_under_curve(positives: Sequence[float], negatives: Sequence[float]) -> float:
    """The chance that a positive outscores a negative."""
    ordered = np.sort(negatives)
    below = (np.searchsorted(ordered, positives, side) for side in ("left", "right"))
    return round(float(sum(each.mean() for each in below)) / (2 * len(ordered)), 3)


def calibrate(task: Task) -> Result:
    step, runtime = TrainingTask(task), task.runtime
    spec, (learnt, held_out), pairs = step.spec, step.sentences, step.in_domain.held_out
    folders = {name: made_folder(step.job, stage) for name, stage in spec.model_stages.items()}
    discriminator = load_judge(
        SentenceJudge, Checkpoint(folders["discriminator"]), runtime.device, threads=runtime.threads
    )
    pair_classifier = load_judge(
        PairJudge, Checkpoint(folders["pair_classifier"]), runtime.device, threads=runtime.threads
    )
    real, true = discriminator.score([each.text for each in held_out]), pair_classifier.score(pairs)
    found = result(step.job, "choose").header
    figures: dict[str, float] = {"sentences": len(learnt)}
    figures |= {name: found[name] for name in ("terms", "terms_found")}
    if general := discriminator.score([source for source, _ in step.general.held_out]):
        figures["domain_auc"] = area_under_curve(real, general)
    for kind in KINDS:
        spoiled = (spoil(pairs, place, kind, step.rng) for place in range(len(pairs)))
        if scores := pair_classifier.score(list(filter(None, spoiled))):
            figures[f"{kind}_auc"] = area_under_curve(true, scores)
    domain_threshold, pair_threshold = (
        round(float(np.quantile(scores, DOUBTED_SHARE)), 4) for scores in (real, true)
    )
    kit = KitSettings(
        from_language=spec.from_language,
        to_language=spec.to_language,
        trees=step.plan.trees,
        domain_threshold=domain_threshold,
        pair_threshold=pair_threshold,
    )
    figures |= {"domain_threshold": domain_threshold, "pair_threshold": pair_threshold}
    with new_model(step.job.store) as material:
        folder = material.folder
        (folder / SETTINGS).write_text(kit.model_dump_json(indent=1))
        (folder / "README.md").write_text(card(step.job.id, spec, figures), "utf-8")
        (folder / WORDS).write_text(_words([*step.in_domain.learnt, *step.general.learnt]), "utf-8")
        write_material(folder, step.terms, learnt)
    return Result(figures, len(learnt), {"model": material.revision})


def _words(pairs: Sequence[tuple[str, str]]) -> str:
    """Those of the real translations, since a dictionary lacks even some common words."""
    found = {word.lower() for _, text in pairs for word in split_words(text) if word.isalpha()}
    return "".join(f"{word}\n" for word in sorted(found))
