"""An export that does not end well leaves the earlier one whole."""

import errno
import os
import resource
from collections import Counter

import pytest

from corpusmill.corpus import open_pairs
from corpusmill.exporting import Exporter, Sorted
from corpusmill_workers.errors import IncompleteJobError, OutputError
from corpusmill_workers.jobs.spec import Settings
from support.delay import submit_delay


class Following(Exporter):
    options_type, follows = Settings, True

    def sort(self, results):
        for _ in results:
            yield Sorted([{"source": self.job.id, "target": "b"}], [], Counter())

    def open(self, output):
        return open_pairs(output, source_language="de", target_language="en", columns={})


def new_job(lines):
    job = submit_delay(lines, None)
    job._exporter = Following
    return job


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def output(tmp_path):
    new_job(["earlier"]).finish(tmp_path / "out/pairs.tsv")
    return tmp_path / "out/pairs.tsv"


def test_a_disk_with_no_room_for_the_manifest_changes_nothing(output):
    before, job = contents(output.parent), new_job(["later"])
    job.wait()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    try:
        with pytest.raises(OutputError, match=f"manifest.json: {os.strerror(errno.EFBIG)}"):
            job.export(output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(output.parent) == before


def test_a_job_that_is_cancelled_under_its_export_changes_nothing(output):
    before, job = contents(output.parent), new_job(list("abcdef"))
    with pytest.raises(IncompleteJobError, match="cancelled"):
        job.finish(output, lambda _: job.cancel())
    assert contents(output.parent) == before
