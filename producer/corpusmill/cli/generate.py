"""`corpusmill generate`."""

from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.running import arguments, makes_a_job

app = Typer()

Side = Literal["source", "target"]
DomainThreshold = Annotated[
    float | None, Option(help="The least domain score. [default: the kit's]")
]
PairThreshold = Annotated[float | None, Option(help="The least pair score. [default: the kit's]")]


@app.command()
@makes_a_job
def generate(
    kit: Annotated[str, Argument(metavar="KIT", help="A folder from `train domain`.")],
    count: Annotated[int, Option(help="Distinct pairs to keep.")],
    output: options.Output = None,
    generated: Annotated[Side, Option(help="The side that GPT's sentences go on.")] = "source",
    domain_threshold: DomainThreshold = None,
    pair_threshold: PairThreshold = None,
    temperature: Annotated[float, Option(help="Higher is more varied, and less sound.")] = 0.8,
    beam: Annotated[int, Option(help="The translator's; 1 is greedy.")] = 4,
    precision: options.Arithmetic = "auto",
    tag: options.Tag = None,
    shard_rows: options.ShardRows = None,
    **running: Any,
) -> "corpusmill.Job":
    """Make new in-domain pairs that use a term base's terms."""
    return corpusmill.generate(**arguments(locals()))
