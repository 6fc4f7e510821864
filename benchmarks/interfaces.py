"""Every command at a usual size and at ten times that: as a command, a call, and on a cluster.

None of the text was tuned on. A command is timed as a whole, with its start-up. A call is timed in
a process that has made it once, on other text. The cluster has one worker, also warm.
"""

import gzip
import tempfile
from itertools import count, cycle, islice
from pathlib import Path

import corpusmill
from benchmarks.common import parser, timed, usage
from corpusmill.machine.processes import CORPUSMILL
from corpusmill_workers.hardware import usable_cores
from support.cluster import Cluster
from support.models import T5_SMALL

GERMAN = {"from_language": "en", "to_language": "de", "model": T5_SMALL}
OPTION_NAMES = {"from_language": "from", "to_language": "to", "references": "reference"}
JOBS = ("translate", "correct", "noise", "generate", "train translator")


class Texts:
    """Each file starts further into its source, so that no run resumes an earlier one."""

    def __init__(self, data, folder):
        self._data, self._folder, self._numbers = data, folder, count()

    def __call__(self, size, *names):
        number, paths = next(self._numbers), []
        for name in names:
            lines = gzip.decompress((self._data / name).read_bytes()).splitlines(keepends=True)
            paths.append(self._folder / f"{number}-{len(paths)}.txt")
            paths[-1].write_bytes(b"".join(islice(cycle(lines), 37 * number, 37 * number + size)))
        return paths


def cases(options, texts, folder):
    """Each command's usual size, its call, and its arguments and options for a size."""
    english, german = "multi30k/train.en.gz", "multi30k/train.de.gz"
    out, seeds = {"output": folder / "out.jsonl"}, count()
    glossary = {"terms": options.data / "terms/tico19_google.en-fr.csv", "lang": "en"}
    medical, news = "medical/abstracts.train.en-fr.en.gz", "mono_en/onestop_news.txt.gz"

    def built(size):
        general = {"general": texts(size, news)[0], "lang": "en", "output": folder / "terms.txt"}
        return texts(size, medical), general

    def scored(size):
        output, reference = texts(size, english, german)
        return [output], {"references": [reference]}

    def tuned(size):
        return [], {"parallel": texts(size, english, german), "output": folder / "tuned"} | GERMAN

    return {
        "translate": (200, corpusmill.translate, lambda n: (texts(n, english), out | GERMAN)),
        "correct": (
            400,
            corpusmill.correct,
            lambda n: (texts(n, "mono_en/commonvoice.txt.gz"), out | {"model": options.corrector}),
        ),
        "noise": (400, corpusmill.noise, lambda n: (texts(n, english), out)),
        "generate": (
            15,
            corpusmill.generate,
            lambda n: ([options.kit], out | {"count": n, "seed": next(seeds)}),
        ),
        "train translator": (100, corpusmill.train_translator, tuned),
        "terms select": (
            20_000,
            corpusmill.select_sentences,
            lambda n: (texts(n, medical), out | glossary),
        ),
        "terms build": (2000, corpusmill.build_terms, built),
        "evaluate bleu": (1000, corpusmill.evaluate_bleu, scored),
    }


def as_command(name, arguments, options):
    words = [*CORPUSMILL, *name.split(), *arguments]
    for key, value in options.items():
        option = OPTION_NAMES.get(key, key).replace("_", "-")
        words += [f"--{option}", *(value if isinstance(value, list) else [value])]
    return words


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--kit", type=Path, required=True)
    arguments.add_argument("--corrector", type=Path, required=True)
    arguments.add_argument("--only", nargs="+", help="commands, such as 'terms build'")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch), lease=60) as cluster:
        folder, store = Path(scratch), {"store": cluster.store}
        cluster.aggregator()
        cluster.worker("--threads", usable_cores(), queue="translate,correct,generate,train")
        for name, (usual, call, given) in cases(
            options, Texts(options.data, folder), folder
        ).items():
            if name not in (options.only or [name]):
                continue
            local = store | {"broker": ""} if name in JOBS else {}
            remote = store | {"broker": cluster.broker}

            def called(size, where, call=call, given=given):
                positional, named = given(size)
                return timed(call, *positional, **named, **where)

            for where in (local, remote)[: 1 + (name in JOBS)]:
                called(usual, where)
            for size in (usual, 10 * usual):
                positional, named = given(size)
                seconds, _, megabytes = usage(*as_command(name, positional, named | local))
                times = [f"command {seconds:.1f} s, {megabytes:.0f} MB"]
                seconds, job = called(size, local)
                times.append(f"call {seconds:.1f} s")
                if name in JOBS:
                    times.append(f"cluster {called(size, remote)[0]:.1f} s")
                print(f"{name}, {size:,}: {'; '.join(times)}", flush=True)
                if name == "translate":
                    about_a_job(job, size, folder, store)


def about_a_job(job, size, folder, store):
    outputs = {"export": folder / "again.tsv", "report": folder / "page.html", "status": None}
    for name, path in outputs.items():
        named = {"output": path} if path else {}
        seconds, _, megabytes = usage(*as_command(name, [job.id], named | store))
        getattr(job, name)(**named)
        call = timed(getattr(job, name), **named)[0]
        print(f"{name}, {size:,}: command {seconds:.1f} s, {megabytes:.0f} MB; call {call:.2f} s")


if __name__ == "__main__":
    main()
