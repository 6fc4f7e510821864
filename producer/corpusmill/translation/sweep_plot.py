"""Draws a sweep."""

from pathlib import PurePath

from corpusmill.corpus import open_atomic
from corpusmill.corpus.atomic import check_destinations
from corpusmill.report.charts import new_axes
from corpusmill.translation.sweep import Sweep
from corpusmill_workers.errors import OutputError

FORMATS = (".svg", ".png", ".pdf")


class SweepPlot:
    """Made before the sweep, so that a plot that cannot be written costs no decoding."""

    def __init__(self, output: str, inputs: list[str]) -> None:
        self._output, self._inputs, self._suffix = output, inputs, PurePath(output).suffix.lower()
        if self._suffix not in FORMATS:
            raise OutputError(f"{output}: a plot's name ends in {', '.join(FORMATS)}.")
        check_destinations([output], inputs)
        self._axes = new_axes("pairwise BLEU (lower is more diverse)", "BLEU, mean of the variants")

    def write(self, sweep: Sweep) -> None:
        axes = self._axes
        for curve in sweep.curves:
            across, up = zip(
                *((each.pairwise_bleu, each.bleu) for each in curve.points), strict=True
            )
            axes.plot(across, up, "o-", label=curve.method)
        axes.axhline(sweep.plain_bleu, color="grey", linestyle=":", label="one greedy translation")
        axes.axvline(sweep.target_bleu, color="grey", linestyle="--", label="target")
        axes.legend(frameon=False)
        axes.figure.set_size_inches(6.4, 4.2)
        with open_atomic(self._output, self._inputs) as file:
            axes.figure.savefig(file, format=self._suffix[1:], dpi=130)
