"""What every call that makes a job does: reach the cluster, read the inputs, submit and wait."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, TypedDict, TypeVar

from corpusmill.exporting import refuse_unused
from corpusmill.job import Job, Location, choose_driver, submit
from corpusmill.progress import OnProgress, ignore
from corpusmill.sources import Source
from corpusmill.splitting import ScannedCorpus, scan
from corpusmill_workers.jobs.spec import DEFAULT_CHUNK_SIZE, JobSpec, Settings
from corpusmill_workers.jobs.store import Store

S = TypeVar("S", bound=JobSpec)


class Running(TypedDict, total=False):
    """The keyword arguments that every job takes."""

    seed: int
    chunk_size: int
    device: str
    broker: str | None
    store: Location | None
    detach: bool
    progress: OnProgress


class Launch(ExitStack):
    """Inside it, inputs stay open. `shaping` is the options of the export."""

    def __init__(
        self,
        output: Location | None,
        shaping: Settings | None = None,
        /,
        *,
        seed: int = 0,
        chunk_size: int = DEFAULT_CHUNK_SIZE,
        device: str = "auto",
        broker: str | None = None,
        store: Location | None = None,
        detach: bool = False,
        progress: OnProgress = ignore,
    ) -> None:
        super().__init__()
        self._output, self._shaping = output, shaping or Settings()
        self._seed, self._detach, self._progress = seed, detach, progress
        refuse_unused(self._shaping, detach or output is None)
        self.store, self._driver = Store(store), choose_driver(broker, device, detach)
        self._driver.check(self.store)
        self.chunk_size, self._inputs = chunk_size, dict[str, ScannedCorpus]()

    def scan(self, name: str, source: Source, **reading: Any) -> ScannedCorpus:
        """Make `source` one of the job's inputs. The first gives the job its name."""
        scanning = scan(source, chunk_size=self.chunk_size, progress=self._progress, **reading)
        self._inputs[name] = self.enter_context(scanning)
        return self._inputs[name]

    def spec(self, kind: type[S], /, **settings: Any) -> S:
        inputs = {name: corpus.input for name, corpus in self._inputs.items()}
        return kind.checked(inputs=inputs, seed=self._seed, **settings)

    def run(self, spec: JobSpec, also_read: Sequence[str] = (), **for_export: Any) -> Job:
        """No export will overwrite the inputs' files, or those of `also_read`."""
        job = submit(spec, self._inputs, self.store, self._driver, also_read)
        self.close()
        if not self._detach:
            job.finish(self._output, self._progress, **dict(self._shaping), **for_export)
        return job
