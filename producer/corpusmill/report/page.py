"""Draws the charts and fills in the page."""

import base64
import io
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from corpusmill.corpus import open_atomic
from corpusmill.exporting import Exporter
from corpusmill.report.facts import gather
from corpusmill_workers.errors import UsageError
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.status import JobStatus

COLOUR = "#1f6f8b"


def write_report(exporter: Exporter, status: JobStatus, output: str) -> None:
    facts, target = gather(exporter), getattr(exporter.stage.steering, "target", None)
    charts = {
        title: _chart(facts.steering, name, title, goal)
        for name, title, goal in (
            ("pairwise_bleu", "Pairwise BLEU", target),
            ("drop_rate", "Drop rate", None),
        )
        if facts.steering
    }
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    spec = exporter.job.spec.serialised().decode()
    with open_atomic(output, exporter.inputs) as file:
        file.write(template.render(status=status, facts=facts, charts=charts, spec=spec).encode())


def _chart(points: list[Json], name: str, title: str, target: float | None) -> str:
    """An SVG image, in base64."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise UsageError("Charts need the report extra: pip install '.[report]'.") from error

    figure = Figure((5, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(*([point[key] for point in points] for key in ("lines", name)), ".-", color=COLOUR)
    if target is not None:
        axes.axhline(target, color="#b5452a", linestyle="--", label=f"target {target:g}")
        axes.legend(frameon=False)
    axes.set(xlabel="lines done", ylabel=title)
    axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
