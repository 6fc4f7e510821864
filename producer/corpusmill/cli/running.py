"""What every command that makes a job does, and the options that they all take."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from corpusmill.cli import options
from corpusmill.cli.watching import conclude, require_output, watching

if TYPE_CHECKING:
    from corpusmill import Job


def _shared(
    *,
    seed: options.Seed = 0,
    chunk_size: options.ChunkSize = 8192,
    device: options.Device = "auto",
    broker: options.Broker = None,
    store: options.Store = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Only its signature is used."""


def makes_a_job(start: Callable[..., "Job"]) -> Callable[..., None]:
    """`start` declares its own options, then `**running`, which gets the shared ones."""

    @wraps(start)
    def command(as_json: bool, **given: Any) -> None:
        output, detach = given["output"], given["detach"]
        require_output(None if detach else output, detach, as_json)
        with watching() as progress:
            job = start(progress=progress, **given)
        conclude(job, as_json, output)

    *own, _ = inspect.signature(start).parameters.values()
    shared = inspect.signature(_shared).parameters.values()
    vars(command)["__signature__"] = inspect.Signature([*own, *shared])
    command.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
    return command


def arguments(given: dict[str, Any], *spent: str) -> dict[str, Any]:
    """A command's `locals()` as its call's keywords, less those that are passed otherwise."""
    own = {name: value for name, value in given.items() if name not in ("running", *spent)}
    return own | given["running"]
