"""The steps that need no model: splitting, aggregating and exporting, with their peak memory.

Decoding ten million lines would take days on a CPU, so each result is the line's reference
translation with a few words changed. Every step runs in a process of its own.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import parser, read_lines, timed
from corpusmill.machine.processes import CORPUSMILL
from corpusmill_workers.aggregator.bleu import tokeniser
from corpusmill_workers.jobs import records
from corpusmill_workers.jobs.coordinator import Coordinator
from corpusmill_workers.jobs.job import Chunk, StoredJob, job_ids
from corpusmill_workers.jobs.store import Store
from support.cluster import Cluster
from support.models import T5_SMALL

SAMPLE_LINES = 128
# A child's peak counts its parent's memory at the fork, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:], stdout=sys.stderr);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measured(label, lines, *arguments):
    command = [sys.executable, "-c", PEAK, *CORPUSMILL, *map(str, arguments)]
    seconds, kilobytes = timed(subprocess.check_output, command, stderr=subprocess.DEVNULL)
    rate, megabytes = lines / seconds, int(kilobytes) / 1024
    print(f"{lines:,} lines, {label}: {seconds:.1f} s, {rate:,.0f} lines/s, {megabytes:.0f} MB")


def stand_in_results(job, variants_of):
    for number in range(job.stages["translate"].chunks):
        texts = job.input("corpus", number).body["texts"]
        body = []
        for text in texts:
            sentence, _, serial = text.rpartition(" ")
            body.append([[f"{each} {serial}", None] for each in variants_of[sentence]])
        sample = [[tokeniser("de")(row[v][0]) for row in body[:SAMPLE_LINES]] for v in range(4)]
        header = {"lines": len(texts), "rows": 4 * len(texts), "errors": [], "sample": sample}
        header |= {"drop_rate": 0.04, "worker": "none", "seconds": 0, "finished": 0}
        key = job.result_key(Chunk("translate", number))
        records.write(job.store, key, records.Record(header, body))


def main(options, folder):
    rng = random.Random(0)
    english, german = (read_lines(options.data / f"wmt/newstest2014.{x}") for x in ("en", "de"))
    variants_of = {
        line: [
            " ".join(w if rng.random() > 0.1 else w.lower() for w in text.split()) for _ in range(4)
        ]
        for line, text in zip(english, german, strict=True)
    }
    for lines in options.lines:
        corpus, store = folder / "corpus.txt", folder / f"store-{lines}"
        with corpus.open("w") as file:
            file.writelines(f"{english[n % len(english)]} {n}\n" for n in range(lines))
        with Cluster(folder) as cluster:
            job = ["--from", "en", "--to", "de", "--model", T5_SMALL, "--detach", "--store", store]
            measured("split", lines, "translate", corpus, *job, "--broker", cluster.broker)
        job = StoredJob(Store(store), job_ids(Store(store))[0])
        stand_in_results(job, variants_of)
        seconds, _ = timed(Coordinator(job).advance)
        chunks = job.stages["translate"].chunks
        print(
            f"{lines:,} lines, aggregate: {chunks / seconds:.0f} chunks/s, "
            f"{4 * lines / seconds:,.0f} translations/s"
        )
        measured("export", lines, "export", job.id, "-o", folder / "out.tsv", "--store", store)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--lines", type=int, nargs="+", default=[1_000_000, 10_000_000])
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.parse_args(), Path(scratch))
