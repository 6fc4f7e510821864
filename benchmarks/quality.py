"""What masking, steering and reduced precision do to BLEU: t5-small on newstest2014."""

import tempfile
from itertools import combinations

from sacrebleu import corpus_bleu

import corpusmill
from benchmarks.common import parser, read_lines
from support.models import T5_SMALL

arguments = parser(__doc__)
arguments.add_argument("--device", default="auto")
arguments.add_argument("--beam", type=int, default=1)
arguments.add_argument("--every", type=int, default=1, help="take every Nth line")
arguments.add_argument("--parts", nargs="+", default=["default", "targets", "precision"])
options = arguments.parse_args()
english, german = (
    read_lines(options.data / f"wmt/newstest2014.{language}")[:: options.every]
    for language in ("en", "de")
)


def run(store, **settings):
    job = corpusmill.translate(
        english,
        from_language="en",
        to_language="de",
        model=T5_SMALL,
        beam=options.beam,
        device=options.device,
        store=store,
        broker="",
        **settings,
    )
    variants = [[""] * len(english) for _ in range(settings.get("variants", 4))]
    for row in job.rows(keep_all=True):
        variants[row["variant"]][row["line"] - 1] = row["source"]
    return job, variants


def report(label, job, variants):
    scores = [corpus_bleu(each, [german]).score for each in variants]
    listed = " ".join(f"{score:.2f}" for score in scores)
    line = f"{label}: BLEU {listed}, mean {sum(scores) / len(scores):.2f}"
    half = len(english) // 2
    pairs = [corpus_bleu(a[half:], [b[half:]]).score for a, b in combinations(variants, 2)]
    if pairs:
        line += f"; pairwise over the second half {sum(pairs) / len(pairs):.1f}"
        line += f"; last drop rate {job.status().measures['drop_rate']}"
    print(line, flush=True)


with tempfile.TemporaryDirectory() as store:
    if "default" in options.parts:
        report("unmasked", *run(store, variants=1, drop_rate=0))
        job, variants = run(store)
        report("default", job, variants)
        print("  rejected:", job.export(f"{store}/pairs.jsonl").rejected)
    if "targets" in options.parts:
        for target in (58, 75):
            report(f"target {target}", *run(store, target_bleu=target, chunk_size=100))
    if "precision" in options.parts:
        for precision in ("auto", "fp32"):
            masked = run(store, precision=precision, drop_rate=0.07, fixed_rate=True)
            report(f"{precision}, drop rate 0.07", *masked)
