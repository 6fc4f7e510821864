"""Fills in the page."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from corpusmill.corpus import open_atomic
from corpusmill.exporting import Exporter
from corpusmill.report import charts
from corpusmill.report.facts import Facts, gather, mark
from corpusmill_workers.jobs.status import JobStatus

DIVERSITY = "pairwise_bleu"


def write_report(exporter: Exporter, status: JobStatus, output: str) -> None:
    facts = gather(exporter)
    scores = {name: values for name, values in facts.insights.scores.items() if values}
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    page = template.render(
        status=status,
        facts=facts,
        steering=_steering_charts(facts, getattr(exporter.stage.steering, "target", None)),
        scores={name: charts.histogram(values) for name, values in scores.items()},
        curves={
            f"Training: {stage}": charts.training_curve(*curve)
            for stage, curve in facts.curves.items()
        },
        mark=mark,
        spec=exporter.job.spec.serialised().decode(),
    )
    with open_atomic(output, exporter.inputs) as file:
        file.write(page.encode())


def _steering_charts(facts: Facts, target: float | None) -> dict[str, str]:
    """The diversity of each chunk, then whatever was steered to reach it."""
    if not facts.steering or DIVERSITY not in facts.steering[0]:
        return {}
    series = {name: [point[name] for point in facts.steering] for name in facts.steering[0]}
    lines, title = series.pop("lines"), "Pairwise BLEU"
    drawn = {title: charts.steering(lines, series.pop(DIVERSITY), title, target)}
    for name, values in series.items():
        title = name.replace("_", " ").capitalize()
        drawn[title] = charts.steering(lines, values, title, None)
    return drawn
