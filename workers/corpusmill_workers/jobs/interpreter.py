"""Python's own settings, while one thread feeds a device and another works on text."""

import gc
import sys
import threading

# A chunk makes some 150,000 lists and tuples, and no cycles. Looking through them, and through
# all that torch has imported, would take as long as the work itself.
OBJECTS_BETWEEN_COLLECTIONS = 500_000
SWITCH_SECONDS = 0.0002  # The device's thread may wait this long after each of its calls.


class Tuning:
    """In force while any thread is inside it."""

    def __init__(self) -> None:
        self._lock, self._threads = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._threads:
                self._usual = gc.get_threshold(), sys.getswitchinterval()
                gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
                sys.setswitchinterval(SWITCH_SECONDS)
            self._threads += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._threads -= 1
            if not self._threads:
                gc.set_threshold(*self._usual[0])
                sys.setswitchinterval(self._usual[1])


tuned_for_overlap = Tuning()
