"""Which queue each device should serve."""

from collections import Counter
from collections.abc import Mapping, Sequence


def assign(current: Sequence[str | None], open_chunks: Mapping[str, int]) -> list[str | None]:
    """Share the devices evenly among the queues with work, moving as few as possible.

    No queue gets more devices than it has chunks. None means that a device is not needed.
    """
    holding, share = Counter(current), Counter[str]()
    for _ in current:
        if wanting := [queue for queue, count in open_chunks.items() if count > share[queue]]:
            # A tie goes to the queue that has the device now, since a move reloads a model.
            share[
                min(wanting, key=lambda queue: (share[queue], holding[queue] <= share[queue]))
            ] += 1
    assigned: list[str | None] = []
    for queue in current:
        assigned.append(queue if queue and share[queue] else None)
        share -= Counter([queue] if queue else [])
    # Empty devices first: an idle worker is worth keeping warm.
    free = sorted((at for at, q in enumerate(assigned) if not q), key=lambda at: bool(current[at]))
    for place, queue in zip(free, share.elements(), strict=False):
        assigned[place] = queue
    return assigned
