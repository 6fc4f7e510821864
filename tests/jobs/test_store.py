import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpusmill
from corpusmill_workers.engine.checkpoint import weight_files
from corpusmill_workers.errors import DamagedRecordError, StoreError, UnknownJobError
from corpusmill_workers.jobs import records
from corpusmill_workers.jobs.history import count_written
from corpusmill_workers.jobs.runtime import Runtime
from corpusmill_workers.jobs.spec import Chunking
from corpusmill_workers.jobs.store import Store
from support.delay import KIND, outputs, submit_delay

quickly = settings(derandomize=True, deadline=None)


def test_the_first_writer_wins_and_the_store_is_private():
    store = Store()
    assert store.id == Store().id
    store.create("a/b", b"first")
    store.create("a/b", b"second")
    assert (store.read("a/b"), store.read("a/c"), store.names("a")) == (b"first", None, ["b"])
    assert Path(store.root).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("key", ["../x", "/etc/x", "a/../../x", "a/*", "s3://other/x", "a\n", ""])
def test_no_name_reaches_outside_the_store(key):
    with pytest.raises(StoreError, match="outside"):
        Store().create(key, b"")
    with pytest.raises(UnknownJobError):
        corpusmill.open_job(key)


def test_any_cut_or_flipped_byte_is_noticed_or_harmless():
    store, record = Store(), records.Record({"rows": 2}, ["Grüße", None])
    records.write(store, "chunk", record)
    path = Path(store.path("chunk"))
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at])
        with pytest.raises(DamagedRecordError):
            records.read(store, "chunk")
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            assert records.read(store, "chunk") == record
        except DamagedRecordError:
            continue


def test_a_later_format_is_refused():
    store = Store()
    store.create("store.json", json.dumps({"format": 2, "id": "x"}).encode())
    with pytest.raises(StoreError, match=r"format 2.*Upgrade"):
        submit_delay(["line"], None)


def test_a_job_that_cannot_be_read_hides_no_other_and_can_be_deleted(tmp_path, caplog):
    sound, damaged = submit_delay(["one"], None), submit_delay(["two"], None)
    (tmp_path / "store/jobs" / damaged.id / "spec.json").write_text("{")
    assert [each.job for each in corpusmill.jobs()] == [sound.id]
    assert f"Job {damaged.id} cannot be read" in caplog.text
    corpusmill.open_job(damaged.id).delete()
    assert Store().names("jobs") == [sound.id]


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ("", "list its kind in CORPUSMILL_KINDS"),
        ("support.delay:DelaySpec", "takes KIND=MODULE:CLASS"),
        ("delay=absent:DelaySpec", "absent:DelaySpec, which cannot be imported"),
        ("delay=support.delay:Absent", "cannot be imported"),
        (KIND, "has no exporter"),
    ],
)
def test_an_added_kind_is_told_what_it_lacks(tmp_path, monkeypatch, kinds, message):
    job = submit_delay(["a line"], None)
    monkeypatch.setenv("CORPUSMILL_KINDS", kinds)
    with pytest.raises(corpusmill.CorpusmillError, match=message):
        corpusmill.open_job(job.id).export(tmp_path / "out.jsonl")


def test_damaged_history_is_worked_out_again(tmp_path):
    lines = list("abcdefghijklmnopqrst")
    expected, job = submit_delay(lines, tmp_path / "other"), submit_delay(lines, None)
    expected.wait()

    def tear(_):
        for path in (tmp_path / "store").rglob("history/*/*"):
            path.write_bytes(b"torn")

    job.wait(tear)
    assert outputs(job) == outputs(expected)


@quickly
@given(st.integers(1, 20_000), st.integers(0, 300_000))
def test_chunks_grow_to_their_size_and_cover_the_lines(size, lines):
    chunking = Chunking(chunk_size=size)
    count = chunking.count(lines)
    assert chunking.start(count) >= lines > (chunking.start(count - 1) if count else -1)
    sizes = [chunking.start(index + 1) - chunking.start(index) for index in range(60)]
    assert (sizes[0], sizes[-1], sizes) == (min(128, size), size, sorted(sizes))


@quickly
@given(st.lists(st.integers(0, 5000), min_size=3, max_size=3).map(sorted))
def test_counting_a_series_finds_its_end(bounds):
    known, written, most = bounds
    assert count_written(lambda number: number < written, known, most) == written


def test_a_worker_keeps_only_its_latest_models():
    runtime, loads = Runtime(max_models=2), []
    for name in "abacab":
        runtime.resident(name, lambda name=name: loads.append(name))
    assert loads == list("abcb")


def test_no_stage_overlaps_once_its_model_may_have_been_unloaded():
    runtime = Runtime(max_models=1)
    runtime.resident("a", object)
    runtime.overlapping.add("job/stage")
    runtime.resident("a", object)
    assert runtime.overlapping
    runtime.resident("b", object)
    assert not runtime.overlapping


@pytest.mark.parametrize(
    "weights",
    [
        ["model.safetensors"],
        ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"],
        ["pytorch_model.bin"],
    ],
)
def test_only_the_weights_that_transformers_loads_are_the_models(weights, tmp_path):
    for name in (*weights, "model_old.safetensors", "model.fp16.safetensors", "pytorch_model2.bin"):
        (tmp_path / name).touch()
    assert [path.name for path in weight_files(tmp_path)] == weights
