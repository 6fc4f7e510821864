from contextlib import suppress

import pytest

from corpusmill_workers.errors import ChunkError
from corpusmill_workers.jobs.narrowing import CRASH, Probes, run_around_bad_lines


def failing_on(bad):
    def run(lines):
        if any(line in (lines or ["plain"]) for line in bad):
            raise ValueError("no")
        return sorted(lines or [])

    return run


def test_bad_lines_are_narrowed_down():
    done, errors = run_around_bad_lines(failing_on({0, 41, 99}), 100, Probes())
    assert errors == dict.fromkeys([0, 41, 99], "ValueError: no")
    assert done == [line for line in range(100) if line not in errors]


@pytest.mark.parametrize(
    ("bad", "message"), [(range(50), "Too many lines"), ([1, 2, "plain"], "Even a plain sentence")]
)
def test_lines_are_not_blamed_for_a_fault_of_the_worker(bad, message):
    with pytest.raises(ChunkError, match=message):
        run_around_bad_lines(failing_on(bad), 50, Probes())


def test_lines_are_not_blamed_for_workers_that_were_taken_away():
    probes = Probes()
    probes.crashes, probes.tries = 9, {"0-2": 1, "0-1": 1, "a small machine": 2}
    assert run_around_bad_lines(failing_on([]), 4, probes) == ([0, 1, 2, 3], {})


def test_a_line_that_hangs_until_the_time_limit_is_singled_out():
    def run(lines):
        if 2 in (lines or ()):
            raise SystemExit  # As Celery's SIGTERM does at the time limit.
        return sorted(lines or ())

    probes, outcome = Probes(), None
    while not outcome and probes.crashes < 10:
        with suppress(SystemExit):
            outcome = run_around_bad_lines(run, 5, probes)
        probes.crashes += 1
    assert outcome == ([0, 1, 3, 4], {2: CRASH})
