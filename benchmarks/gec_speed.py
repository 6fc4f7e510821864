"""Lines corrected a second, text to text, beside CTranslate2 on the same fixer.

CTranslate2 gets its fastest setting on the dev set, and its input already split into sentences.
The systems take turns over slices of the test sets. Conversion and loading are not timed.
"""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import corpusmill
from benchmarks.common import parser, read_lines, timed
from benchmarks.speed import ctranslate2_settings
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.settings import Search
from corpusmill_workers.gec.calibration import Examined, Thresholds
from corpusmill_workers.gec.corrector import Corrector
from corpusmill_workers.gec.edits import EditFinder, Rewriting, apply_edits
from corpusmill_workers.gec.folder import CorrectorSettings
from corpusmill_workers.gec.scoring import Counts
from corpusmill_workers.gec.words import split_sentences, written
from corpusmill_workers.jobs.interpreter import tuned_for_overlap

TEST_SETS = ("conll14", "cweb-G")
SLICE = 2000


def ours(corrector):
    def run(lines):
        seconds, verdicts = timed(corrector.examine, lines, "en", True)
        thresholds = Thresholds(corrector.settings.min_confidence)
        more, output = timed(Examined(lines, verdicts).corrected, thresholds)
        return seconds + more, output

    return run


def peer(translate, corrector):
    """Its output goes through our edits, untimed, so that it can be scored in the same way."""
    fixer, longest = corrector.fixer, corrector.settings.longest_sentence
    finder = EditFinder("en", True, fixer.is_foreign)

    def run(lines):
        sentences = [split_sentences(line, "en", longest) for line in lines]
        texts = [written(words) for line in sentences for words in line]
        seconds, decoded = timed(lambda: fixer.tokenizer.decode(translate(fixer.tokens(texts))))
        rewritings = (Rewriting(text, None, 0) for text in decoded)
        return seconds, [
            apply_edits(
                line, [e for words in own for e in finder.find(line, words, next(rewritings))]
            )
            for line, own in zip(lines, sentences, strict=True)
        ]

    return run


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--model", type=Path, required=True)
    options = arguments.parse_args()
    checkpoint, data = Checkpoint(options.model), options.data / "gec_en"
    settings = CorrectorSettings.read(checkpoint)
    uncritical = settings.model_copy(update={"min_suspicion": 0})
    plain = Corrector(checkpoint, uncritical, "cpu", use_critic=False)
    systems = {"corpusmill": ours(Corrector(checkpoint, settings, "cpu")), "no critic": ours(plain)}
    dev = read_lines(data / "conll13.test.src")[::4]
    with tempfile.TemporaryDirectory() as scratch:
        tried = ctranslate2_settings(options.model, Path(scratch), "cpu", Search())
        peers = {f"CTranslate2, {name}": peer(translate, plain) for name, translate in tried}
    fastest = min(peers, key=lambda name: peers[name](dev)[0])
    systems[fastest] = peers[fastest]
    for run in systems.values():
        run(dev[:50])

    seconds, outputs, total = Counter(), defaultdict(list), 0
    for test in TEST_SETS:
        lines = read_lines(data / f"{test}.test.src")
        total += len(lines)
        for first in range(0, len(lines), SLICE):
            for name, run in systems.items():
                taken, output = run(lines[first : first + SLICE])
                seconds[name] += taken
                outputs[name, test] += output
    for name, taken in seconds.items():
        print(f"{name}: {total / taken:.0f} lines/s, {seconds[fastest] / taken:.2f}x", flush=True)
    for name in systems:
        scores = {
            test: corpusmill.evaluate_gec(outputs[name, test], data / f"{test}.test.m2")
            for test in TEST_SETS
        }
        counts = ((each.right, each.wrong, each.missed) for each in scores.values())
        together = Counts(*map(sum, zip(*counts, strict=True))).f_half
        apart = ", ".join(f"{test} {score.f_half}" for test, score in scores.items())
        print(f"{name}: F0.5 {together:.2f} together; {apart}")


if __name__ == "__main__":
    with tuned_for_overlap:  # As in a job, and for the peer too.
        main()
