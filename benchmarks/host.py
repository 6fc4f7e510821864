"""The steps that need no model, with their CPU time and peak memory.

Decoding ten million lines would take days on a CPU, so each result is the line's reference
translation with a few words changed. Every step runs in a process of its own.
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks import stand_in
from benchmarks.common import parser, timed, usage
from corpusmill.machine.processes import CORPUSMILL
from corpusmill_workers.aggregator.bleu import tokeniser
from corpusmill_workers.jobs import records
from corpusmill_workers.jobs.coordinator import Coordinator
from corpusmill_workers.jobs.job import Chunk, StoredJob, job_ids
from corpusmill_workers.jobs.store import Store
from support.cluster import Cluster
from support.models import T5_SMALL

SAMPLE_LINES = 128
GERMAN = ["--from", "en", "--to", "de", "--model", T5_SMALL]


def measured(label, lines, *command):
    seconds, cpu, megabytes = usage(*command)
    print(
        f"{lines:,} lines, {label}: {seconds:.1f} s, {cpu:.1f} CPU-s, "
        f"{lines / seconds:,.0f} lines/s, {megabytes:.0f} MB"
    )
    return seconds


def write_corpus(path, sentences, lines):
    with path.open("w") as file:
        file.writelines(f"{n} | {sentences[n % len(sentences)]}\n" for n in range(lines))
    return path


def stand_in_results(job, variants_of):
    for number in range(job.stages["translate"].chunks):
        texts = job.input("corpus", number).body["texts"]
        body = []
        for text in texts:
            serial, _, sentence = text.partition(" | ")
            body.append([[f"{serial} | {each}", None] for each in variants_of[sentence]])
        sample = [[tokeniser("de")(row[v][0]) for row in body[:SAMPLE_LINES]] for v in range(4)]
        header = {"lines": len(texts), "rows": 4 * len(texts), "errors": [], "sample": sample}
        header |= {"drop_rate": 0.04, "worker": "none", "seconds": 0, "finished": 0}
        key = job.result_key(Chunk("translate", number))
        records.write(job.store, key, records.Record(header, body))


def steps(options, folder):
    """Splitting, aggregating and exporting, one after another."""
    variants_of = stand_in.variants_by_sentence(options.data)
    for lines in options.lines:
        corpus = write_corpus(folder / "corpus.txt", list(variants_of), lines)
        store = folder / f"store-{lines}"
        with Cluster(folder) as cluster:
            job = [corpus, *GERMAN, "--detach", "--store", store, "--broker", cluster.broker]
            measured("split", lines, *CORPUSMILL, "translate", *job)
        job = StoredJob(Store(store), job_ids(Store(store))[0])
        stand_in_results(job, variants_of)
        seconds, _ = timed(Coordinator(job).advance)
        chunks = job.stages["translate"].chunks
        print(
            f"{lines:,} lines, aggregate: {chunks / seconds:.0f} chunks/s, "
            f"{4 * lines / seconds:,.0f} translations/s"
        )
        export = ["export", job.id, "-o", folder / "out.tsv", "--store", store]
        measured("export", lines, *CORPUSMILL, *export)


def overlap(options, folder):
    """File to file through the cluster, with one worker whose engine only sleeps."""
    lines, sentences = options.lines[0], list(stand_in.variants_by_sentence(options.data))
    corpus, output = write_corpus(folder / "corpus.txt", sentences, lines), folder / "out.tsv"
    engine = {"STAND_IN_DATA": str(options.data), "STAND_IN_RATE": str(options.rate)}
    engine["PYTHONPATH"] = str(Path(__file__).parents[1])
    with Cluster(folder, lease=60) as cluster:
        cluster.aggregator()
        worker = psutil.Process(cluster.worker(CORPUSMILL_KINDS=stand_in.KIND, **engine).pid)

        def command(path):
            place = ["--store", cluster.store, "--broker", cluster.broker]
            return [*CORPUSMILL, "translate", path, *GERMAN, "-o", output, *place]

        def worker_cpu():
            return sum(sum(each.cpu_times()[:2]) for each in [worker, *worker.children()])

        warm_up = write_corpus(folder / "warm-up.txt", sentences, 10)
        subprocess.run(command(warm_up), check=True, capture_output=True)
        before = worker_cpu()
        seconds = measured("file to file, the client", lines, *command(corpus))
        per_chunk = (worker_cpu() - before) / lines * 8192
    with output.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    print(
        f"With a stand-in that sleeps for {options.rate:,} translations/s: "
        f"{4 * lines / seconds:,.0f}/s, {per_chunk:.2f} worker CPU-s for 8,192 lines, "
        f"sha256 {digest}"
    )


def repeats(options, folder):
    code = f"from benchmarks.repeats import main; main({options.keys}, {str(folder)!r})"
    measured("find repeats", options.keys, sys.executable, "-c", code)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, overlap, repeats)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments.add_argument("--lines", type=int, nargs="+", default=[1_000_000, 10_000_000])
    arguments.add_argument("--rate", type=int, default=60_000, help="of the stand-in engine")
    arguments.add_argument("--keys", type=int, default=100_000_000, help="to find repeats among")
    options = arguments.parse_args()
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](options, Path(scratch))
