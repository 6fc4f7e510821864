"""What runs on corpusmill's workers. Not a public API: import `corpusmill`."""

import os

__version__ = "0.3.0"

# torch's threads spin for milliseconds between operations. Where cores are shared, that starves
# the thread that they are waiting for. OpenMP reads this once, when torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
