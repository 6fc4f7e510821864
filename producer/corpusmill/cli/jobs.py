"""Commands for jobs that are already in the store."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.generate import DomainThreshold, PairThreshold, Side
from corpusmill.cli.terminal import describe_measures, print_json, print_table, printable, say
from corpusmill.cli.watching import conclude, require_output, watching
from corpusmill_workers.errors import BrokerError, UsageError

if TYPE_CHECKING:
    from corpusmill import JobStatus

app = Typer()


@app.command()
def jobs(store: options.Store = None, as_json: options.Json = False) -> None:
    """List the jobs in the store."""
    statuses = corpusmill.jobs(store=store)
    print_json(statuses) if as_json else _print_jobs(statuses)


@app.command()
def status(
    job: Annotated[str | None, Argument(metavar="[JOB]", help="Leave out for the cluster.")] = None,
    broker: options.Broker = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Show one job, or the cluster at a glance."""
    if job is None:
        _print_cluster(broker, store, as_json)
        return
    opened = corpusmill.open_job(job, store=store, broker=broker)
    now = opened.status()
    try:
        problems = opened.problems()
    except BrokerError as error:
        problems = [str(error)]
    if as_json:
        print_json(vars(now) | {"problems": problems})
    else:
        lines = f", {now.lines_done:,} of {now.lines:,} lines" if now.lines else ""
        report = [
            f"Job {now.job} is {now.state}: {now.kind} {now.name}, {now.description}",
            f"{now.stage}: {now.chunks_done:,} of {now.chunks:,} chunks{lines}, {now.rows:,} rows",
            describe_measures(now.measures),
        ]
        print(printable("\n".join(filter(None, [*report, *now.notes, *now.errors, *problems]))))
    if now.state == "failed":
        raise Exit(1)


@app.command()
def cancel(job: options.JobId, store: options.Store = None, broker: options.Broker = None) -> None:
    """Stop a job. What is done is kept, and `resume` goes on from there."""
    opened = corpusmill.open_job(job, store=store, broker=broker)
    opened.cancel()
    say(f"Job {opened.id} is {opened.status().state}.")


@app.command()
def resume(
    job: options.JobId,
    device: options.Device = "auto",
    broker: options.Broker = None,
    store: options.Store = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Go on with a job that was interrupted, was cancelled or failed."""
    opened = corpusmill.open_job(job, store=store, broker=broker, device=device)
    with watching() as progress:
        opened.resume(detach=detach, progress=progress)
    conclude(opened, as_json)


@app.command()
def export(
    job: options.JobId,
    output: options.Output = None,
    partial: Annotated[bool, Option("--partial", help="Write what is done so far.")] = False,
    keep_all: options.KeepAll = False,
    tag: options.Tag = None,
    exclude: options.Exclude = None,
    mix: options.Mix = None,
    mix_ratio: options.MixRatio = None,
    shard_rows: options.ShardRows = None,
    part: Annotated[
        str | None,
        Option(metavar="K/N", help="Only the Kth of N parts of a translate job, to run N at once."),
    ] = None,
    min_confidence: Annotated[float | None, Option(help="For a correct job's edits.")] = None,
    generated: Annotated[Side | None, Option(help="The side for a generate job's own.")] = None,
    domain_threshold: DomainThreshold = None,
    pair_threshold: PairThreshold = None,
    store: options.Store = None,
    broker: options.Broker = None,
    as_json: options.Json = False,
) -> None:
    """Write a job's output, in any format and with any filters, without decoding again."""
    given: dict[str, Any] = dict(locals(), keep_all=keep_all or None, exclude=exclude or None)
    for name in ("job", "output", "partial", "store", "broker", "as_json"):
        del given[name]
    if output is None:
        raise UsageError("Say where to write with -o.")
    require_output(output, False, as_json)
    chosen = {name: value for name, value in given.items() if value is not None}
    opened = corpusmill.open_job(job, store=store, broker=broker)
    with watching() as progress:
        opened.export(output, partial=partial, progress=progress, **chosen)
    conclude(opened, as_json)


@app.command()
def report(
    job: options.JobId,
    output: Annotated[
        str | None, Option("--output", "-o", help="[default: JOB.html]", metavar="PAGE")
    ] = None,
    store: options.Store = None,
    broker: options.Broker = None,
) -> None:
    """Write one self-contained HTML page about a job, finished or not."""
    say(f"Wrote {corpusmill.open_job(job, store=store, broker=broker).report(output)}.")


@app.command()
def delete(job: options.JobId, store: options.Store = None, broker: options.Broker = None) -> None:
    """Remove a job from the store. Files that it exported stay."""
    opened = corpusmill.open_job(job, store=store, broker=broker)
    opened.delete()
    say(f"Deleted job {opened.id}.")


def _print_jobs(statuses: "list[JobStatus]") -> None:
    print_table(
        ["JOB", "KIND", "STATE", "STAGE", "CHUNKS", "CREATED", "INPUT"],
        (
            [
                each.job,
                each.kind,
                each.state,
                each.stage,
                f"{each.chunks_done}/{each.chunks}",
                each.created,
                each.name,
            ]
            for each in statuses
        ),
    )


def _print_cluster(broker: str | None, store: str | None, as_json: bool) -> None:
    cluster = corpusmill.cluster_status(broker=broker, store=store)
    if as_json:
        print_json(cluster)
        return
    print(printable(f"Broker {cluster.broker}, store {cluster.store}\n"))

    def running(worker: str) -> str:
        held = (each for each in cluster.running if each.worker == worker)
        return ", ".join(f"{each.chunk} for {each.seconds:.0f} s" for each in held)

    print_table(
        ["WORKER", "DEVICE", "RUNNING"],
        ([each.name, each.device, running(each.name)] for each in cluster.workers),
    )
    print()
    print_table(["QUEUE", "OPEN CHUNKS"], cluster.open_chunks.items())
    print()
    _print_jobs(cluster.jobs)
    for problem in cluster.problems:
        print(printable(problem))
