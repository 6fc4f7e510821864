"""The progress bar and the closing summary of a command that runs a job."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from corpusmill.cli.terminal import describe_measures, print_json, say, show_logs
from corpusmill.progress import OnProgress, Progress
from corpusmill_workers.errors import UsageError

if TYPE_CHECKING:
    from corpusmill.job import Job

LOG_SECONDS = 2  # Between lines, where standard error is not a terminal.
QUIET_ACTIVITIES = ("read", "split", "export")


class Pace:
    """Describes progress, with a rate measured from the start of the current activity."""

    def __init__(self) -> None:
        self._first: Progress | None = None

    def describe(self, progress: Progress) -> str:
        now = time.monotonic()
        if self._first is None or self._first.activity != progress.activity:
            self._first, self._began, self._done = progress, now, progress.done
            self._rate = 0.0
        if progress.done != self._done:
            self._done = progress.done
            self._rate = (progress.done - self._first.done) / (now - self._began)
        total = f"/{progress.total:,}" if progress.total else ""
        parts = [f"{progress.done:,}{total} {progress.unit}"]
        if self._rate > 0:
            parts.append(f"{self._rate:,.{0 if self._rate >= 10 else 2}f}/s")
            if progress.total:
                left = timedelta(seconds=round((progress.total - progress.done) / self._rate))
                parts.append(f"{left} left")
        return ", ".join(filter(None, [*parts, describe_measures(progress.measures)]))


@contextmanager
def watching() -> Iterator[OnProgress]:
    show_logs()
    try:
        with _bar() if sys.stderr.isatty() else _log() as on_progress:
            yield on_progress
    except KeyboardInterrupt:
        say(
            "Interrupted. Finished chunks are kept, and the same command resumes. "
            "A job on a cluster goes on until `corpusmill cancel`."
        )
        raise typer.Exit(130) from None


@contextmanager
def _bar() -> Iterator[OnProgress]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(None),
        bars.TextColumn("{task.fields[detail]}", markup=False),
    )
    console, pace = Console(stderr=True), Pace()
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("start", total=None, detail="")
        yield lambda now: bar.update(
            task,
            description=now.activity,
            completed=now.done,
            total=(now.total or 2 * now.done) + 1e-3,  # A bar that reaches its end stops for good.
            detail=pace.describe(now),
        )


@contextmanager
def _log() -> Iterator[OnProgress]:
    pace, printed, last = Pace(), time.monotonic(), None

    def on_progress(now: Progress) -> None:
        nonlocal printed, last
        detail = pace.describe(now)
        ended = now.done == now.total and now.activity not in QUIET_ACTIVITIES
        is_due = now != last and now.done and (ended or time.monotonic() - printed >= LOG_SECONDS)
        # A stage of one chunk, such as a fit, gives way to the next as soon as it has any done.
        began = now.unit == "chunks" and not (last and last.activity == now.activity)
        if is_due or began:
            say(f"{now.activity}: {detail}")
            printed, last = time.monotonic(), now

    yield on_progress


def require_output(output: str | None, detach: bool, as_json: bool) -> None:
    if output is None and not detach:
        raise UsageError("Say where to write with -o, or leave the job running with --detach.")
    if output == "-" and as_json:
        raise UsageError("-o - and --json would both write to standard output. Choose one.")


def conclude(job: "Job", as_json: bool, output: str | None = None) -> None:
    """Tell what was written or, if nothing was, where the job stands."""
    if (summary := job.summary) is None:
        status = job.status()
        export = f"corpusmill export {job.id} -o {output or 'OUT'}"
        say(f"Job {job.id} is {status.state}. `corpusmill status {job.id}` follows it,")
        say(f"and `{export}` writes its output.")
        for problem in job.problems():
            say(problem)
        print_json(status) if as_json else print(job.id)
        return

    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())

    shown = summary.outputs if len(summary.outputs) < 5 else [*summary.outputs[:2], "..."]
    say(f"Job {job.id} is {summary.state}: {summary.rows:,} rows in {', '.join(shown)}")
    if summary.lines:
        say(f"  lines     {listed(summary.lines)}")
    if summary.rejected:
        say(f"  rejects   {listed(summary.rejected)} (in {summary.rejects})")
    if summary.measures:
        say(f"  at end    {describe_measures(summary.measures)}")
    for note in summary.notes:
        say(note)
    if as_json:
        print_json(summary)
