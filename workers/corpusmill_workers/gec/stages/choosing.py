"""Calibrates and scores each round's corrector, and keeps the best."""

import logging
import shutil
from functools import cache

import orjson

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.gec.calibration import Examined, Thresholds, calibrate
from corpusmill_workers.gec.card import model_card
from corpusmill_workers.gec.folder import CARD, has_locator
from corpusmill_workers.gec.scoring import Counts, Reference, Scorer
from corpusmill_workers.gec.specs import DEV
from corpusmill_workers.gec.stages.training_task import SERVING_DOUBT, TrainingTask
from corpusmill_workers.gec.tagging.tags import is_tagger
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import new_model
from corpusmill_workers.jobs.results import input_lines, made_folder, result

logger = logging.getLogger(__name__)


def score(task: Task) -> Result:
    """The body has the round's thresholds and figures."""
    step = TrainingTask(task, SERVING_DOUBT)
    corrector, code = step.corrector(f"critic-{step.round}"), step.language.code
    held_out = result(step.job, "survey").body["held_out"]
    clean, figures = Examined(held_out, corrector.examine(held_out, code)), {}
    if DEV in step.spec.inputs:
        references = [Reference(*orjson.loads(line)) for line in input_lines(step.job, DEV)]
        scorer, sources = Scorer(references, code), [each.source for each in references]
        dev = Examined(sources, corrector.examine(sources, code, scorer.tokenised))

        @cache
        def on_dev(thresholds: Thresholds) -> Counts:
            return scorer.score(dev.corrected(thresholds), scorer.tokenised)

        thresholds = calibrate(clean, on_dev)
        figures = on_dev(thresholds).measures()
        figures["greedy_f0.5"] = round(on_dev(Thresholds()).f_half, 2)
    else:
        thresholds = calibrate(clean, None)
    figures |= {"clean_unchanged": round(clean.unchanged(thresholds), 1), **thresholds._asdict()}
    logger.info("round %d: %s", step.round, ", ".join(f"{k} {v:g}" for k, v in figures.items()))
    return Result(figures, 1, {})


def best_round(step: TrainingTask, last: int) -> int:
    """By the dev set; the latest if there is none, or if they tie."""
    scores = (result(step.job, f"score-{number}").body for number in range(last + 1))
    return max((each.get("f0.5", 0), number) for number, each in enumerate(scores))[1]


def choose(task: Task) -> Result:
    """The body has each round's figures, and the number of the one that is kept."""
    step = TrainingTask(task, SERVING_DOUBT)
    kept = best_round(step, step.spec.last_round)
    rounds = [
        {"pairs": result(step.job, f"fixer-{number}").header["rows"]}
        | result(step.job, f"score-{number}").body
        for number in range(step.spec.last_round + 1)
    ]
    # A round that release 0.2.0 scored has no min_certainty.
    thresholds = {name: each for name, each in rounds[kept].items() if name in Thresholds._fields}
    with new_model(step.job.store) as model:
        folder = model.folder
        shutil.copytree(made_folder(step.job, f"critic-{kept}"), folder, dirs_exist_ok=True)
        if not has_locator(folder):
            thresholds["min_doubt"] = 0
        step.settings.model_copy(update=thresholds).write(folder)
        card = model_card(step.spec, rounds, kept, is_tagger(Checkpoint(folder)))
        (folder / CARD).write_text(card, "utf-8")
    return Result({"rounds": rounds, "kept": kept}, 1, {"model": model.revision})
