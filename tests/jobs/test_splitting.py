import random

import pytest

from corpusmill import repeats
from corpusmill.progress import ignore
from corpusmill.splitting import scan
from corpusmill_workers.errors import InputError
from support.delay import submit_delay


@pytest.mark.parametrize("seed", range(5))
def test_repeats_are_found_across_buffers_and_windows(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(repeats, "BUFFER_LINES", 16)
    monkeypatch.setattr(repeats, "WINDOW_LINES", 23)
    rng, finder = random.Random(seed), repeats.RepeatFinder(tmp_path)
    lines = [str(rng.randrange(10 ** rng.randrange(4))) for _ in range(200)]
    for first in range(0, 200, 7):
        finder.add(lines[first : first + 7])
    finder.finish()
    expected = [
        repeats.REPEAT if line in lines[:at] else repeats.FIRST if lines.count(line) > 1 else 0
        for at, line in enumerate(lines)
    ]
    assert [*finder.marks(0, 46), *finder.marks(46, 154)] == expected


def test_a_jobs_identity_is_its_text_not_its_file(tmp_path):
    (tmp_path / "windows.txt").write_bytes("\ufeffOpen the gate.\r\nClose it.\r\n".encode())
    lines = ["Open the gate.", "Close it."]
    assert submit_delay(tmp_path / "windows.txt", None).id == submit_delay(lines, None).id
    assert submit_delay(lines[::-1], None).id != submit_delay(lines, None).id


@pytest.mark.parametrize("changed", ["a\nb\nc\nX\n", "a\nb\n", "a\nb\nc\nd\ne\n"])
def test_a_file_that_changes_between_the_two_readings_is_refused(tmp_path, changed):
    path = tmp_path / "in.txt"
    path.write_text("a\nb\nc\nd\n")
    job = submit_delay(path, None)
    with scan(path, chunk_size=2, progress=ignore) as corpus:
        path.write_text(changed)
        with pytest.raises(InputError, match="changed while"):
            corpus.write(job._stored, "corpus")


@pytest.mark.parametrize("line", [None, "\ud800", "x" * (2**20 + 1)], ids=["none", "half", "long"])
def test_a_list_that_is_not_text_is_refused(line):
    with pytest.raises(InputError, match="Line 2"):
        submit_delay(["fine", line], None)
