"""The delay kind, with chunks that say when they have begun and then wait to be let through."""

import os
from dataclasses import replace
from pathlib import Path

from corpusmill_workers.jobs.execution import takes_turns
from support.cluster import wait_until
from support.delay import DelaySpec, reverse

KIND = "delay=support.gate:GatedSpec"


class GatedSpec(DelaySpec):
    def stages(self):
        first, last = super().stages()
        return [replace(first, handler="support.gate:reverse_after_gate"), last]


@takes_turns
def reverse_after_gate(task):
    """Waits while GATE/closed.N exists."""
    folder, number = Path(os.environ["GATE"]), task.chunk.number
    (folder / f"begun.{number}").touch()
    wait_until(lambda: not (folder / f"closed.{number}").exists(), 30)
    return reverse(task)
