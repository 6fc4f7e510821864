"""BLEU on the Medline test of t5-small, tuned on real pairs alone and with synthetic ones.

Also the share of the term base's terms in the test that come out as the term base has them.
"""

import json
import random
import tempfile
from pathlib import Path

import sacrebleu

import corpusmill
from benchmarks.common import parser, read_lines
from benchmarks.domain_quality import MEDLINE
from corpusmill_workers.domain.glossary import Glossary
from corpusmill_workers.domain.matching import outermost
from corpusmill_workers.domain.material import read_material

BASE = "google-t5/t5-small"
LANGUAGES = {"from_language": "en", "to_language": "fr"}


def translated(lines, model, store, **options):
    options |= LANGUAGES | {"variants": 1, "drop_rate": 0, "model": model, "store": store}
    return corpusmill.translate(lines, **options)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--kit", type=Path, required=True)
    arguments.add_argument("--pairs", type=Path, required=True, help="JSONL from `generate`")
    arguments.add_argument("--real", type=Path, nargs=2, required=True)
    arguments.add_argument("--store", help="keeps the trainings, so that a second run resumes")
    options = arguments.parse_args()
    sources, references = (read_lines(options.data / f"{MEDLINE}.{x}") for x in ("en", "fr"))
    real = list(zip(*map(read_lines, options.real), strict=True))
    ours = [(row["source"], row["target"]) for row in map(json.loads, read_lines(options.pairs))]
    terms, sentences = read_material(options.kit)
    glossary = Glossary(terms, ("en", "fr"))
    held = [list(map(glossary.term, outermost(glossary.matcher.spans(x)))) for x in sources]

    def report(name, outputs):
        used = [glossary.honours(x, t) for x, own in zip(outputs, held, strict=True) for t in own]
        bleu, chrf = (
            f(outputs, [references]).score for f in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf)
        )
        print(
            f"{name}: BLEU {bleu:.2f}, chrF {chrf:.2f}, terms {sum(used) / len(used):.1%}",
            flush=True,
        )

    def evaluate(name, model):
        outputs = [""] * len(sources)
        for row in translated(sources, model, store).rows(keep_all=True):
            outputs[row["line"] - 1] = row["source"]
        report(name, outputs)

    with tempfile.TemporaryDirectory() as scratch:
        store = options.store or Path(scratch, "store")
        report("the references", references)
        evaluate("untuned", BASE)
        initial = [each.text for each in random.Random(0).sample(sentences, len(ours) * 6 // 5)]
        rows = translated(initial, options.kit / "translator", store, beam=4).rows()
        plain = [(row["target"], row["source"]) for row in rows][: len(ours)]
        for name, extra in {
            "real": [],
            "real + ours": ours,
            "real + initial corpus": plain,
        }.items():
            sides, model = tuple(map(list, zip(*real, *extra, strict=True))), Path(scratch, "model")
            corpusmill.train_translator(sides, model, model=BASE, store=store, **LANGUAGES)
            evaluate(f"{name} ({len(sides[0])} pairs)", model)


if __name__ == "__main__":
    main()
