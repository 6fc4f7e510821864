"""Models that a job makes: their place in the store, and the folder that they are written to."""

from typing import Literal

import pytest

from corpusmill.job import choose_driver, submit
from corpusmill.model_folders import FolderExporter
from corpusmill_workers.errors import OutputError
from corpusmill_workers.jobs.execution import Result
from corpusmill_workers.jobs.models import new_model
from corpusmill_workers.jobs.spec import JobSpec, Stage
from corpusmill_workers.jobs.store import Store


class MakingSpec(JobSpec):
    kind: Literal["making"] = "making"

    def stages(self):
        """As in `train gec`, the last model is put together off the `train` queue."""
        handler = f"{__name__}:make"
        return [Stage("fit", "train", handler, 1), Stage("choose", "correct", handler, 1)]

    def describe(self):
        return "two models"


def make(task):
    with new_model(task.job.store) as model:
        (model.folder / "weights").write_text(task.chunk.stage)
    return Result(None, 1, {"model": model.revision})


def test_a_model_goes_with_the_last_job_that_made_it_on_any_queue(monkeypatch):
    monkeypatch.setenv("CORPUSMILL_KINDS", f"making={__name__}:MakingSpec")
    store, driver = Store(), choose_driver("", "cpu")
    jobs = [submit(MakingSpec(inputs={}, seed=seed), {}, store, driver) for seed in (0, 1)]
    for job in jobs:
        job.wait()
    jobs[0].delete()
    assert len(store.names("models")) == 2
    jobs[1].delete()
    assert store.names("models") == []


def test_only_a_base_model_that_is_a_folder_can_be_inside_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(FolderExporter, "mark", "owner", raising=False)
    FolderExporter.check(".", "owner/model")
    (tmp_path / "owner/model").mkdir(parents=True)
    with pytest.raises(OutputError, match="holds the model to start from"):
        FolderExporter.check(".", "owner/model")
