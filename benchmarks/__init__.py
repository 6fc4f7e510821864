"""Run one from the checkout with `python -m benchmarks.NAME`. See docs/benchmarks.md."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # For the `support` package.
