"""Reads a corpus twice: to check and identify it, then to write its chunks to the store."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

import orjson
import xxhash

from corpusmill.corpus import Corpus
from corpusmill.progress import OnProgress, Progress
from corpusmill.repeats import FIRST, REPEAT, RepeatFinder
from corpusmill.sources import Lines, Source, open_source
from corpusmill_workers.errors import DamagedRecordError, InputError
from corpusmill_workers.jobs import records
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.jobs.spec import Chunking, Input

SAMPLE_LINES = 1000


class ScannedCorpus:
    def __init__(
        self,
        corpus: Corpus | Lines,
        chunking: Chunking,
        repeats: RepeatFinder | None,
        progress: OnProgress,
    ) -> None:
        self.paths, self._corpus, self._chunking = corpus.paths, corpus, chunking
        self._repeats, self._progress = repeats, progress
        self._digests = bytearray()  # Sixteen bytes for each chunk.
        self.sample: list[str] = []  # The first lines that are not blank, for early checks.
        lines, columns = 0, dict[str, None]()
        for body in self._chunks():
            self._digests += _digest(body)
            columns |= dict.fromkeys(body["extras"])
            lines += len(body["texts"])
            self.sample += islice(filter(str.strip, body["texts"]), SAMPLE_LINES - len(self.sample))
            if repeats:
                repeats.add(body["texts"])
            progress(Progress("read", lines, None))
        if repeats:
            repeats.finish()
        self.input = Input(
            digest=xxhash.xxh3_128_hexdigest(self._digests),
            lines=lines,
            columns=tuple(columns),
            chunk_size=chunking.chunk_size,
        )

    @property
    def name(self) -> str:
        more = f" and {len(self.paths) - 1} more" if len(self.paths) > 1 else ""
        return self.paths[0].partition("?")[0].rpartition("/")[2] + more if self.paths else "a list"

    def texts(self) -> Iterator[str]:
        return self._corpus.texts()

    def write(self, job: StoredJob, name: str) -> None:
        """Adds the chunks that the store lacks, and replaces damaged ones."""
        number = -1
        for number, body in enumerate(self._chunks()):
            if _digest(body) != self._digests[16 * number : 16 * (number + 1)]:
                break
            key, first = job.input_key(name, number), self.input.start(number)
            if not _is_sound(job, key):
                body |= {"repeats": [], "repeated_later": []}
                if self._repeats:
                    marks = self._repeats.marks(first, len(body["texts"]))
                    body["repeats"] = (marks == REPEAT).nonzero()[0].tolist()
                    body["repeated_later"] = (marks == FIRST).nonzero()[0].tolist()
                records.write(job.store, key, Record({"first_line": first + 1}, body))
            self._progress(Progress("split", first + len(body["texts"]), self.input.lines))
        else:
            if number + 1 == self.input.chunks:
                return
        raise InputError(f"{self.name} changed while it was being read. Run the command again.")

    def _chunks(self) -> Iterator[Json]:
        number, texts, extras = 0, list[str](), dict[str, list[object]]()
        for batch in self._corpus.batches():
            taken = 0
            while taken < len(batch.texts):
                size = self._chunking.start(number + 1) - self._chunking.start(number)
                part = slice(taken, min(len(batch.texts), taken + size - len(texts)))
                for column in extras | batch.extras:
                    values = extras.setdefault(column, [None] * len(texts))
                    given = batch.extras.get(column)
                    values += given[part] if given else [None] * (part.stop - taken)
                texts += batch.texts[part]
                taken = part.stop
                if len(texts) == size:
                    yield {"texts": texts, "extras": extras}
                    number, texts, extras = number + 1, [], {}
        if texts:
            yield {"texts": texts, "extras": extras}


@contextmanager
def scan(
    source: Source,
    *,
    chunk_size: int,
    progress: OnProgress,
    column: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    find_repeats: bool = False,
) -> Iterator[ScannedCorpus]:
    chunking = Chunking.checked(chunk_size=chunk_size)
    with ExitStack() as stack:
        corpus, repeats = stack.enter_context(open_source(source, column, encoding, language)), None
        if find_repeats:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="corpusmill-"))
            repeats = RepeatFinder(Path(scratch))
        yield ScannedCorpus(corpus, chunking, repeats, progress)


def _digest(body: Json) -> bytes:
    return xxhash.xxh3_128_digest(orjson.dumps(body))


def _is_sound(job: StoredJob, key: str) -> bool:
    with suppress(DamagedRecordError):
        return records.read(job.store, key) is not None
    job.store.remove(key)
    return False
