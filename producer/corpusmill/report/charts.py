"""Each chart is an SVG image, in base64."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from corpusmill_workers.errors import UsageError, how_to_install

COLOUR, ACCENT = "#1f6f8b", "#b5452a"
MOST_POINTS = 200
BINS = 30


def steering(lines: Sequence[int], values: Sequence[float], name: str, target: float | None) -> str:
    axes = new_axes("lines done", name)
    axes.plot(lines, values, ".-", color=COLOUR)
    if target is not None:
        _mark(axes, axes.axhline, target, "target")
    return _image(axes)


def training_curve(losses: Sequence[float], steps: int) -> str:
    """A long fit is shown as the means of runs of steps."""
    axes = new_axes("step", "loss")
    axes.locator_params("x", integer=True)
    points = np.column_stack([np.linspace(1, steps, len(losses)), losses])
    means = [run.mean(0) for run in np.array_split(points, min(len(losses), MOST_POINTS))]
    axes.plot(*np.transpose(means), ".-" if len(means) < BINS else "-", color=COLOUR)
    return _image(axes)


def histogram(scores: Sequence[float]) -> str:
    axes = new_axes("", "count")
    distinct, counts = np.unique(scores, return_counts=True)
    if len(distinct) <= BINS and all(distinct % 1 == 0):
        axes.bar(distinct, counts, color=COLOUR)
        axes.locator_params("x", integer=True, min_n_ticks=1)
    else:
        axes.hist(scores, BINS, color=COLOUR)
        _mark(axes, axes.axvline, float(np.median(scores)), "median")
    return _image(axes)


def new_axes(across: str, up: str) -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise UsageError(f"Charts need the report extra. {how_to_install('report')}") from error

    axes = Figure((5, 2.6), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _mark(axes: Any, draw: Any, value: float, name: str) -> None:
    draw(value, color=ACCENT, linestyle="--", label=f"{name} {value:.3g}")
    axes.legend(frameon=False)


def _image(axes: Any) -> str:
    image = io.BytesIO()
    axes.figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
