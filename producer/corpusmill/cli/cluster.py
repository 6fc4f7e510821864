"""Commands that run and check a cluster."""

import signal
from contextlib import suppress
from typing import Annotated

from typer import Exit, Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.terminal import print_json, print_table, say, show_logs

app = Typer()


@app.command()
def up(
    workers: Annotated[
        int | None, Option(min=0, help="The most workers. [default: one for each GPU]")
    ] = None,
    device: Annotated[str, Option(help="auto, or cpu to leave the GPUs alone.")] = "auto",
    idle_seconds: Annotated[float, Option(min=0, help="Stop a worker idle this long.")] = 60,
    bind: Annotated[str, Option(help="An address of this machine for Redis.")] = "127.0.0.1",
    flower: Annotated[bool, Option(help="Serve the dashboard on loopback.")] = True,
    join: Annotated[
        bool, Option("--join", help="Only add workers, to the cluster at CORPUSMILL_BROKER.")
    ] = False,
    folder: Annotated[str, Option(help="For logs and passwords.")] = "~/.corpusmill/up",
    broker: Annotated[str | None, Option(metavar="URL", help="Implies --join.")] = None,
    store: options.Store = None,
) -> None:
    """Run Redis, the aggregator, Flower and elastic workers here, until Ctrl-C."""
    from corpusmill_workers.cluster.broker import Broker

    show_logs()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with corpusmill.LocalCluster(
        store=store,
        broker=Broker(broker).url if join or broker else None,
        folder=folder,
        device=device,
        workers=workers,
        idle_seconds=idle_seconds,
        bind=bind,
        flower=flower,
    ) as cluster:
        if cluster.metrics_url:
            say(f"The cluster is up. In another shell, run: . {cluster.environment_file}")
            say(f"Metrics  {cluster.metrics_url}")
        if cluster.flower_url:
            say(f"Flower   {cluster.flower_url} (user corpusmill; the password is in that file)")
        say(f"Logs     {cluster.folder}")
        with suppress(KeyboardInterrupt):
            while True:
                signal.pause()
        say("Stopping.")


@app.command()
def worker(
    queue: Annotated[
        str, Option(help="translate, generate, correct or train, with commas; or aggregate.")
    ],
    gpu: Annotated[int | None, Option(help="Which GPU. [default: the first, if any]")] = None,
    device: Annotated[str, Option(help="auto, or cpu to leave the GPUs alone.")] = "auto",
    threads: Annotated[int | None, Option(help="[default: one for each core]")] = None,
    max_models: Annotated[int, Option(help="Models kept loaded.")] = 2,
    lease: Annotated[float, Option(help="Seconds of silence before its chunk moves on.")] = 15,
    patience: Annotated[float, Option(help="Seconds of outage before a job fails.")] = 300,
    time_limit: Annotated[int, Option(help="Seconds after which a chunk is killed.")] = 21600,
    metrics_port: Annotated[int | None, Option(help="For Prometheus; aggregator only.")] = None,
    metrics_address: Annotated[str, Option(help="Where metrics are served.")] = "127.0.0.1",
    broker: options.Broker = None,
    store: options.Store = None,
) -> None:
    """Serve queues on one device. SIGTERM lets it finish its chunk."""
    given = dict(locals())
    corpusmill.run_worker([name.strip() for name in given.pop("queue").split(",")], **given)


@app.command()
def flower(
    address: Annotated[str, Option(help="Where to listen.")] = "127.0.0.1",
    port: int = 5555,
    broker: options.Broker = None,
) -> None:
    """Serve the dashboard, behind the password in CORPUSMILL_FLOWER_PASSWORD."""
    corpusmill.run_flower(broker=broker, address=address, port=port)


@app.command()
def doctor(
    model: Annotated[list[str] | None, Option(help="A model to check too.")] = None,
    broker: options.Broker = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Check the store, devices, broker, workers' versions and models."""
    checks = corpusmill.diagnose(broker=broker, store=store, models=model or [])
    rows = ([check.name, "ok" if check.ok else "FAILED", check.detail] for check in checks)
    print_json(checks) if as_json else print_table(["CHECK", "RESULT", "DETAIL"], rows)
    if not all(check.ok for check in checks):
        raise Exit(1)
