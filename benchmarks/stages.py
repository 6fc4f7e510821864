"""Each stage of `train gec` and `train domain`, at a small size and at ten times that.

The texts grow with the plan. A stage's time is the sum of its chunks', as the store records it.
"""

import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.common import parser, usage
from benchmarks.interfaces import Texts, as_command
from corpusmill_workers.hardware import usable_cores
from corpusmill_workers.jobs.job import Chunk, StoredJob, job_ids
from corpusmill_workers.jobs.store import Store
from support.cluster import Cluster
from support.models import T5_SMALL


def gec(texts, data, scale):
    return {
        "clean": texts(3000 * scale, "mono_en/commonvoice.txt.gz"),
        "unlabelled": texts(500 * scale, "learner_en/ellipse.txt.gz"),
        "pairs": 300 * scale,
        "rounds": 1,
        "round_pairs": 100 * scale,
        "round_lines": 150 * scale,
    }


def domain(texts, data, scale):
    sides = (f"medical/abstracts.train.en-fr.{side}.gz" for side in ("en", "fr"))
    return {
        "corpus": texts(2500 * scale, "medical/mono.medquad.en.gz"),
        "terms": data / "terms/hpo.en-fr.tsv",
        "parallel": texts(200 * scale, *sides),
        "from_language": "en",
        "to_language": "fr",
        "translator": T5_SMALL,
        "sentences": 100 * scale,
        "fakes": 20 * scale,
        "classifier_pairs": 100 * scale,
        "translator_pairs": 30 * scale,
    }


def seconds_by_stage(job):
    """The rounds of one stage are added together."""
    seconds = Counter()
    for name, stage in job.stages.items():
        chunks = (job.summary(Chunk(name, number)) for number in range(stage.chunks))
        seconds[name.rstrip("-0123456789")] += sum(each["seconds"] for each in chunks)
    return seconds


def main():
    trainers = {each.__name__: each for each in (gec, domain)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=trainers, default=list(trainers))
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch), lease=60) as cluster:
        folder, store = Path(scratch), Store(cluster.store)
        texts = Texts(options.data, folder)
        cluster.aggregator()
        cluster.worker("--threads", usable_cores(), queue="correct,generate,train")
        for name in options.only:
            for scale, broker in ((1, ""), (10, ""), (1, cluster.broker)):
                earlier = set(job_ids(store))
                place = {"output": folder / name, "store": cluster.store, "broker": broker}
                given = trainers[name](texts, options.data, scale) | place
                seconds, _, megabytes = usage(*as_command(f"train {name}", [], given))
                (job,) = set(job_ids(store)) - earlier
                stages = seconds_by_stage(StoredJob(store, job))
                where = "on a cluster" if broker else f"in {megabytes:.0f} MB"
                print(f"train {name}, {scale}x, {where}: {seconds:.0f} s", flush=True)
                print("  " + ", ".join(f"{stage} {each:.1f}" for stage, each in stages.items()))


if __name__ == "__main__":
    main()
