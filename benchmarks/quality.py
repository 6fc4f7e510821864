"""What each method, steering and reduced precision do to BLEU: t5-small on newstest2014."""

import tempfile
import time

import corpusmill
from benchmarks.common import parser, read_lines
from corpusmill.translation.diversity import RECIPES
from corpusmill.translation.scoring import by_variant
from support.models import T5_SMALL

CONTRAST, SAMPLE = RECIPES["contrast"], RECIPES["sample"]
PARTS = {
    "plain": [{"variants": 1, "drop_rate": 0}],
    "default": [{}],
    "contrast": [
        CONTRAST | {"target_bleu": 60, "drop_rate": 0.05},
        CONTRAST | {"target_bleu": 50, "drop_rate": 0.075},
    ],
    "sample": [
        SAMPLE | {"target_bleu": 60, "temperature": 0.37},
        SAMPLE | {"target_bleu": 50, "temperature": 0.49},
    ],
    "sample-contrast": [
        SAMPLE | {"contrast": 2.5, "target_bleu": 60, "temperature": 0.12},
        SAMPLE | {"contrast": 2.5, "target_bleu": 50, "temperature": 0.18},
    ],
    "targets": [{"target_bleu": target, "chunk_size": 100} for target in (58, 75)],
    "precision": [
        {"precision": precision, "drop_rate": 0.07, "fixed_rate": True}
        for precision in ("auto", "fp32")
    ],
}

arguments = parser(__doc__)
arguments.add_argument("--device", default="auto")
arguments.add_argument("--beam", type=int, help="in place of each setting's own")
arguments.add_argument("--every", type=int, default=1, help="take every Nth line")
arguments.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
arguments.add_argument("--store", help="keeps the jobs, so that a run can be resumed")
options = arguments.parse_args()
english, german = (
    read_lines(options.data / f"wmt/newstest2014.{language}")[:: options.every]
    for language in ("en", "de")
)


def report(settings, scratch):
    began = time.process_time()
    job = corpusmill.translate(
        english,
        from_language="en",
        to_language="de",
        model=T5_SMALL,
        device=options.device,
        store=options.store or scratch,
        broker="",
        **settings,
    )
    seconds = time.process_time() - began
    variants = by_variant(job.rows(keep_all=True), len(english))
    score = corpusmill.evaluate_bleu(*variants, references=[german], lang="de")
    listed = " ".join(f"{each.bleu:.2f}" for each in score.outputs)
    print(f"{settings}: {seconds:.0f} s of CPU, ending at {job.status().measures}")
    print(f"  BLEU {listed}, mean {score.bleu:.2f}; chrF {score.chrf:.2f}")
    if score.pairwise_bleu is not None:
        late = corpusmill.evaluate_bleu(*(each[len(each) // 2 :] for each in variants), lang="de")
        print(f"  pairwise {score.pairwise_bleu:.1f}, {late.pairwise_bleu:.1f} in the second half")
    print("  rejected:", job.export(f"{scratch}/pairs.jsonl").rejected, flush=True)


with tempfile.TemporaryDirectory() as scratch:
    for part in options.parts:
        for settings in PARTS[part]:
            report(settings | ({"beam": options.beam} if options.beam else {}), scratch)
