"""Selecting from a million lines with 100,000 terms, through the command line."""

import random
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path

import corpusmill
from benchmarks.common import parser, read_lines, timed
from corpusmill.machine.processes import CORPUSMILL

data, rng = parser(__doc__).parse_args().data, random.Random(0)
lines = [line for path in sorted(data.glob("medical/mono.*")) for line in read_lines(path)]
terms = set(corpusmill.read_terms(data / "terms/hpo.en-fr.tsv", lang="en"))
while len(terms) < 100_000:  # Phrases of the corpus make up the number, so that many match.
    words = rng.choice(lines).split()
    first = rng.randrange(len(words))
    terms.add(" ".join(words[first : first + 3]))
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "terms.txt").write_text("\n".join(sorted(terms)))
    Path(folder, "in.txt").write_text("\n".join(islice(cycle(lines), 1_000_000)))
    command = [*CORPUSMILL, "terms", "select", "in.txt", "--terms", "terms.txt", "-o", "out.txt"]
    print(f"{timed(subprocess.check_call, command, cwd=folder)[0]:.1f} s")
