from contextlib import suppress

from corpusmill_workers.jobs.narrowing import CRASH, Probes, run_around_bad_lines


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
