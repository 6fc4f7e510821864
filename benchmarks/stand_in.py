"""An engine that sleeps instead of decoding, to show what the host alone allows. It is no GPU.

A worker that has this module's spec in CORPUSMILL_KINDS uses it. Each line is a serial number, a
bar and a sentence; its translations are the sentence's reference with a few words changed.
"""

import os
import random
import time
from pathlib import Path

from benchmarks.common import T5_PREFIX, read_lines
from corpusmill_workers.engine.settings import Output
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.sentences import sentence_spans
from corpusmill_workers.translate import translator
from corpusmill_workers.translate.spec import TranslateSpec  # noqa: F401

KIND = "translate=benchmarks.stand_in:TranslateSpec"
STEPS = 100  # It wakes as often as a decode loop does, and needs the interpreter's lock each time.


def variants_by_sentence(data):
    """Of the lines that are one sentence, in ASCII."""
    rng = random.Random(0)
    english, german = (read_lines(data / f"wmt/newstest2014.{x}") for x in ("en", "de"))
    return {
        line: [
            " ".join(w if rng.random() > 0.1 else w.lower() for w in text.split()) for _ in range(4)
        ]
        for line, text in zip(english, german, strict=True)
        if line.isascii() and len(sentence_spans(f"1 | {line}", "en")) == 1
    }


class SleepingEngine:
    max_length = 512

    def __init__(self, checkpoint, *_):
        encode = load_tokenizer(checkpoint).encode
        variants = variants_by_sentence(Path(os.environ["STAND_IN_DATA"]))
        self.rate = float(os.environ["STAND_IN_RATE"])
        self.prefix, self.bar = len(encode([T5_PREFIX])[0]), encode(["|"])[0][-1]
        keys = encode([line.translate(translator.PLAIN_SIGNS) for line in variants])
        self.answers = dict(zip(map(tuple, keys), map(encode, variants.values()), strict=True))

    def generate(self, inputs, search, variants, *_):
        """Making the lists is on top of the sleep, as it is for a real engine."""
        for _ in range(STEPS):
            time.sleep(len(inputs) * len(variants) / self.rate / STEPS)
        outputs = [[] for _ in variants]
        for ids in inputs:
            bar = ids.index(self.bar) + 1
            for each, answer in zip(outputs, self.answers[tuple(ids[bar:-1])], strict=False):
                each.append(Output(ids[self.prefix : bar] + answer, -1.0, False))
        return outputs


if "STAND_IN_RATE" in os.environ:
    translator.load_engine = SleepingEngine
