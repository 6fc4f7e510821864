"""The files of --exclude and --mix. Each is read once, before the job, so it may be a pipe."""

import tempfile
import weakref
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import orjson

from corpusmill.corpus import Corpus
from corpusmill_workers.errors import InputError
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.translate.filters import letters


class SideFiles:
    def __init__(self, exclude: Sequence[str], mix: tuple[str, str] | None) -> None:
        self.real_count = 0
        with Corpus(exclude) as corpus:
            self.paths = corpus.paths
            self.excluded = set(map(letters, corpus.texts())) - {""}
        if mix:
            self._spool = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._spool.close)
            self._keep_real_pairs(*mix)

    def excludes(self, pair: Json) -> bool:
        """Whatever its case, spacing and punctuation."""
        return bool(self.excluded) and (
            letters(pair["target"]) in self.excluded or letters(pair["source"]) in self.excluded
        )

    def real_pairs(self) -> Iterator[Json]:
        self._spool.seek(0)
        return map(orjson.loads, self._spool)

    def _keep_real_pairs(self, source: str, target: str) -> None:
        with Corpus([source]) as first, Corpus([target]) as second:
            self.paths += [*first.paths, *second.paths]
            for pair in _aligned_pairs(first, second):
                if not self.excludes(pair):
                    self._spool.write(orjson.dumps(pair, option=orjson.OPT_APPEND_NEWLINE))
                    self.real_count += 1
        if not self.real_count:
            raise InputError("--mix: the files hold no pairs, or only excluded ones.")


def _aligned_pairs(*sides: Corpus) -> Iterator[Json]:
    for number, (source, target) in enumerate(zip_longest(*map(Corpus.texts, sides))):
        if source is None or target is None:
            shorter, longer = sides if source is None else sides[::-1]
            raise InputError(
                f"--mix: {shorter.paths[0]} ends after {number:,} lines, and "
                f"{longer.paths[0]} goes on. Give two files that are aligned line by line."
            )
        if source.strip() and target.strip():
            yield {"source": source, "target": target}
