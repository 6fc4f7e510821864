"""The delay kind, with host work that may overlap another chunk's turn on the device."""

import time
from dataclasses import replace

from corpusmill_workers.jobs.execution import takes_turns
from support.delay import DelaySpec, reverse

KIND = "delay=support.turns:TurnsSpec"
in_flight, on_device = set(), set()


class TurnsSpec(DelaySpec):
    def stages(self):
        first, last = super().stages()
        return [replace(first, handler="support.turns:reverse_in_turn"), last]


@takes_turns
def reverse_in_turn(task):
    in_flight.add(task.chunk)
    time.sleep(task.job.spec.seconds / 2)
    with task.runtime.turn():
        on_device.add(task.chunk)
        result = reverse(task)
        result.summary.update(in_flight=len(in_flight), on_device=len(on_device))
        on_device.remove(task.chunk)
    in_flight.remove(task.chunk)
    return result
