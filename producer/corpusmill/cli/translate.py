"""`corpusmill translate`."""

from typing import Annotated, Any

from typer import Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.running import arguments, makes_a_job
from corpusmill_workers.engine.settings import Method, Scope

app = Typer()

DEFAULT_MODEL = "[default: Helsinki-NLP/opus-mt-FROM-TO]"
TargetBleu = Annotated[float, Option(help="Pairwise BLEU; lower is more diverse.")]


@app.command()
@makes_a_job
def translate(
    inputs: options.Inputs,
    from_language: Annotated[str, Option("--from", help="The language of the input.")],
    to_language: Annotated[str, Option("--to", help="The language of the synthetic side.")],
    output: options.Output = None,
    model: Annotated[
        list[str] | None,
        Option(help=f"A Hub name or a folder. Several share out the variants. {DEFAULT_MODEL}"),
    ] = None,
    prefix: options.Prefix = None,
    method: Annotated[Method, Option(help="How the variants are made.")] = "dropout",
    variants: Annotated[
        int | None,
        Option(help="Translations of each line. [default: 4, or one for each of several models]"),
    ] = None,
    target_bleu: TargetBleu = 60,
    fixed_rate: Annotated[bool, Option("--fixed-rate", help="Do not steer.")] = False,
    contrast: Annotated[
        float, Option(help="Penalise what earlier variants said, by this times the steered level.")
    ] = 0,
    precision: options.Arithmetic = "auto",
    beam: Annotated[int, Option(help="1 is greedy.")] = 1,
    drop_rate: Annotated[
        float | None,
        Option(help="The share of weights masked at first. [default: 0.04; prune: 0.25]"),
    ] = None,
    min_drop_rate: Annotated[
        float | None, Option(help="Steering stays above this. [default: 0.01; prune: 0.05]")
    ] = None,
    max_drop_rate: Annotated[
        float | None, Option(help="Steering stays below this. [default: 0.1; prune: 0.4]")
    ] = None,
    scope: Annotated[
        Scope | None, Option(help="Which weights are masked. [default: decoder]")
    ] = None,
    spare: Annotated[
        float | None,
        Option(help="The share of weights, largest first, that dropout leaves alone."),
    ] = None,
    rescale: Annotated[
        bool | None, Option("--rescale", help="Grow the weights that are left, to keep the mean.")
    ] = None,
    temperature: Annotated[
        float | None, Option(help="For --method sample, at first. [default: 0.4]")
    ] = None,
    min_temperature: Annotated[
        float | None, Option(help="Steering stays above this. [default: 0.05]")
    ] = None,
    max_temperature: Annotated[
        float | None, Option(help="Steering stays below this. [default: 1.2]")
    ] = None,
    top_k: Annotated[int | None, Option(help="Sample from this many likeliest tokens.")] = None,
    top_p: Annotated[
        float | None, Option(help="Sample from the likeliest tokens that hold this probability.")
    ] = None,
    keep_all: options.KeepAll = False,
    tag: options.Tag = None,
    exclude: options.Exclude = None,
    mix: options.Mix = None,
    mix_ratio: options.MixRatio = None,
    shard_rows: options.ShardRows = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    **running: Any,
) -> "corpusmill.Job":
    """Make several different back-translations of each line."""
    exclude = exclude or []
    return corpusmill.translate(corpusmill.Files(inputs), **arguments(locals(), "inputs"))
