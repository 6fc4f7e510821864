"""Carrying on with smaller batches when a device runs out of memory."""

import gc
from collections.abc import Callable, Sequence

import torch


def shrink_on_exhaustion(
    run: Callable[[Sequence[int]], None], rows: Sequence[int], release: Callable[[], None]
) -> None:
    """Run on all the rows, halving any batch that does not fit."""
    try:
        run(rows)
        return
    except (MemoryError, RuntimeError) as error:
        # torch's CPU allocator raises a plain RuntimeError.
        exhausted = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not (exhausted or "can't allocate memory" in str(error)):
            raise
    # Outside the handler, where the traceback no longer holds the failed batch's tensors.
    gc.collect()
    release()
    if len(rows) == 1:
        raise MemoryError("One sentence does not fit on the device. Use a smaller model or beam.")
    middle = len(rows) // 2
    shrink_on_exhaustion(run, rows[:middle], release)
    shrink_on_exhaustion(run, rows[middle:], release)
