"""A 100-line job of four variants, from a new process to a written file, beside CTranslate2."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ctranslate2.converters import TransformersConverter

from benchmarks.common import T5_PREFIX, parser, read_lines, timed
from corpusmill_workers.hardware import usable_cores
from support.models import T5_SMALL, downloaded

# The least that a script can do: no transformers, no checks, and a model converted beforehand.
PEER = f"""
import sys, ctranslate2, tokenizers
model, vocabulary, source, output = sys.argv[1:]
tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
lines = [{T5_PREFIX!r} + line.strip() for line in open(source)]
translator = ctranslate2.Translator(model, inter_threads={usable_cores()}, intra_threads=1)
results = translator.translate_batch(
    [each.tokens for each in tokenizer.encode_batch(lines)] * 4, beam_size=1, max_batch_size=64
)
ids = [list(map(tokenizer.token_to_id, each.hypotheses[0])) for each in results]
open(output, "w").write("\\n".join(tokenizer.decode_batch(ids)))
"""

if __name__ == "__main__":
    data, folder = parser(__doc__).parse_args().data, downloaded(T5_SMALL)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source, output = scratch / "in.txt", scratch / "out.tsv"
        source.write_text("\n".join(read_lines(data / "wmt/newstest2014.en")[::30][:100]) + "\n")
        model = TransformersConverter(str(folder)).convert(f"{name}/ct2", quantization="int8")
        seconds = {"CTranslate2": [], "corpusmill": []}
        for run in range(5):
            ours = ["-m", "corpusmill", "translate", source, "-o", output, "--model", T5_SMALL]
            ours += ["--from", "en", "--to", "de", "--store", scratch / str(run), "--broker", ""]
            peer = ["-c", PEER, model, folder / "tokenizer.json", source, output]
            for times, arguments in zip(seconds.values(), (peer, ours), strict=True):
                command = [sys.executable, *arguments]
                times.append(timed(subprocess.run, command, check=True, capture_output=True)[0])
    for system, times in seconds.items():
        print(f"{statistics.median(times):.2f} s  {system}")
