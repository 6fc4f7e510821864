"""Compares the generators of `train domain` jobs, before and after their adversarial rounds.

Each writes for the same terms. "Told apart" is the AUC of a new discriminator, trained on half of
that generator's sentences against real ones and tested on the rest: lower is more like real text.
Perplexity is that of a larger GPT-2, which no kit has seen.
"""

import math
import random
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.common import parser
from corpusmill_workers.domain.kit import KitSettings
from corpusmill_workers.domain.material import read_material
from corpusmill_workers.domain.mill import Mill
from corpusmill_workers.domain.specs import TEMPERATURE
from corpusmill_workers.domain.stages.calibrating import area_under_curve
from corpusmill_workers.domain.stages.fitting import CLASSIFIER_RATE
from corpusmill_workers.domain.writer import Writer
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.classifier import SentenceJudge
from corpusmill_workers.engine.loading import load_judge
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.models import fetch, pin
from corpusmill_workers.jobs.results import made_folder
from corpusmill_workers.jobs.runtime import Runtime
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.training.classifying import fit_verdicts
from corpusmill_workers.training.device import Device
from corpusmill_workers.training.trainer import Trainer

JUDGED = 400  # Sentences of each generator, so that the measures do not depend on its yield.


def told_apart(base, real, fakes):
    examples = [*((x, True) for x in real[::2]), *((x, False) for x in fakes[::2])]
    with tempfile.TemporaryDirectory() as folder:
        trainer, rates = Trainer("judge", Device.claim()), {"learning_rate": CLASSIFIER_RATE}
        fit_verdicts(trainer, base, examples, Path(folder), batch_tokens=256, **rates)
        score = load_judge(SentenceJudge, Checkpoint(Path(folder))).score
        return area_under_curve(score(real[1::2]), score(fakes[1::2]))


def perplexity(reader, texts):
    targets = reader.framing.tokenizer.encode(texts)
    scores = reader.engine.score([[reader.framing.end]] * len(texts), targets)
    return math.exp(-sum(scores) / sum(len(each) + 1 for each in targets))


def distinct(texts):
    pairs = [pair for text in texts for pair in pairwise(text.lower().split())][: 15 * JUDGED]
    return len(set(pairs)) / len(pairs)


def main():
    arguments = parser(__doc__, data=False)
    arguments.add_argument("jobs", nargs="+")
    arguments.add_argument("--store")
    arguments.add_argument("--tries", type=int, default=800)
    options = arguments.parse_args()
    store, runtime = Store(options.store), Runtime()
    reader = Writer(Checkpoint(fetch(pin("openai-community/gpt2", store)[0], store)), "en", runtime)
    for job in (StoredJob(store, each) for each in options.jobs):
        stages = job.spec.model_stages | {"material": "calibrate"}
        folders = {name: made_folder(job, stage) for name, stage in stages.items()}
        kit = KitSettings.model_validate_json((folders["material"] / "kit.json").read_bytes())
        mill = Mill(kit, job.spec.direction, folders.get, runtime, "auto")
        terms = random.Random(0).sample(mill.glossary.terms, options.tries)
        real = [each.text for each in read_material(folders["material"])[1]]
        real = random.Random(0).sample(real, JUDGED)
        print(f"real: perplexity {perplexity(reader, real):.0f}, distinct {distinct(real):.0%}")
        for rounds in sorted({0, job.spec.plan.rounds}):
            mill.writer = Writer(Checkpoint(made_folder(job, f"generator-{rounds}")), "en", runtime)
            usable = [each.text for each in mill.write(terms, 0, TEMPERATURE) if not each.reason]
            fakes, base = usable[:JUDGED], fetch(job.spec.discriminator, store)
            print(
                f"trees {kit.trees}, rounds {rounds}: usable {len(usable) / len(terms):.0%}, "
                f"told apart {told_apart(base, real, fakes)}, "
                f"perplexity {perplexity(reader, fakes):.0f}, distinct {distinct(fakes):.0%}"
            )
            print(*(f"    {text}" for text in fakes[:5]), sep="\n")


if __name__ == "__main__":
    main()
