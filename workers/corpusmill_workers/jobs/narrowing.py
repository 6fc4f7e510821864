"""Finds the lines that make a chunk fail, by halving, so that the rest of it can be done."""

from collections.abc import Callable, Container
from typing import TypeVar

from corpusmill_workers.errors import ChunkError, CorpusmillError

T = TypeVar("T")

MOST_BAD_LINES = 16  # More than this in one chunk, and the lines are not to blame.
CRASH = "the worker's process died or timed out on this line"
PASSED = -1
Lines = Container[int] | None  # None stands for one plain sentence, which tests the worker.
# Never the fault of a line.
OF_THE_MACHINE = (CorpusmillError, OSError, ImportError, MemoryError)


class Probes:
    """For each range of lines, the tries that began and never ended, or PASSED.

    A worker keeps these in the ledger, so that they outlive a process that a line kills.
    """

    crashes = 0  # Of the chunk as a whole.
    worker = ""

    def __init__(self) -> None:
        self.tries: dict[str, int] = {}

    def note(self, lines: str, tries: int) -> None:
        self.tries[lines] = tries


def run_around_bad_lines(
    run: Callable[[Lines], T], count: int, probes: Probes
) -> tuple[T, dict[int, str]]:
    """The result for all the lines that can be done, and the error of each that cannot."""
    everything = range(count)
    # A GPU that is taken away looks like a crash, so one or two prove nothing.
    if probes.crashes < 3 or not count:
        try:
            return run(everything), {}
        except OF_THE_MACHINE:
            raise
        except Exception:
            if not count:
                raise
    _require_sound_worker(run, probes)
    errors: dict[int, str] = {}
    suspects = _halves(everything)
    while suspects:
        lines = suspects.pop()
        if not (error := _probe(run, lines, f"{lines.start}-{lines.stop}", probes)):
            continue
        if len(lines) > 1:
            suspects += _halves(lines)
            continue
        errors[lines[0]] = error
        if len(errors) > MOST_BAD_LINES:
            raise ChunkError("Too many lines fail for the lines to be at fault.", error)
    _require_sound_worker(run, Probes())  # Afresh: it may have broken since.
    return run(set(everything) - errors.keys()), errors


def _require_sound_worker(run: Callable[[Lines], object], probes: Probes) -> None:
    if error := _probe(run, None, probes.worker, probes):
        raise ChunkError("Even a plain sentence fails, so the worker or model is at fault.", error)


def _halves(lines: range) -> list[range]:
    return [half for half in (lines[len(lines) // 2 :], lines[: len(lines) // 2]) if half]


def _probe(
    run: Callable[[Lines], object], lines: range | None, name: str, probes: Probes
) -> str | None:
    tries = probes.tries.get(name, 0)
    if tries == PASSED:
        return None
    # A line is rejected only on a second crash.
    if tries >= (1 if lines and len(lines) > 1 else 2):
        return CRASH
    probes.note(name, tries + 1)
    try:
        run(lines)
    except Exception as error:  # The time limit raises SystemExit, and that try must count.
        probes.note(name, tries)
        if isinstance(error, OF_THE_MACHINE):
            raise
        return f"{type(error).__name__}: {error}"
    probes.note(name, PASSED)
    return None
