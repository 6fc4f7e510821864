"""`corpusmill translate`."""

from typing import Annotated, Any

from typer import Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.watching import conclude, require_output, watching
from corpusmill_workers.engine.settings import Precision, Scope

app = Typer()


@app.command()
def translate(
    inputs: options.Inputs,
    from_language: Annotated[str, Option("--from", help="The language of the input.")],
    to_language: Annotated[str, Option("--to", help="The language of the synthetic side.")],
    output: options.Output = None,
    model: Annotated[
        str | None, Option(help="A Hub name or a folder. [default: Helsinki-NLP/opus-mt-FROM-TO]")
    ] = None,
    prefix: Annotated[
        str | None, Option(help="Text before each sentence, for a T5 that does not list its own.")
    ] = None,
    variants: Annotated[int, Option(help="Translations of each line.")] = 4,
    beam: Annotated[int, Option(help="1 is greedy.")] = 1,
    target_bleu: Annotated[float, Option(help="Pairwise BLEU; lower is more diverse.")] = 60,
    drop_rate: Annotated[float, Option(help="The share of weights masked at first.")] = 0.04,
    min_drop_rate: Annotated[float, Option(help="Steering stays above this.")] = 0.01,
    max_drop_rate: Annotated[float, Option(help="Steering stays below this.")] = 0.1,
    fixed_rate: Annotated[bool, Option("--fixed-rate", help="Do not steer.")] = False,
    scope: Annotated[Scope, Option(help="Which weights are masked.")] = "decoder",
    precision: Annotated[Precision, Option(help="auto: int8 on a CPU, bf16 on a GPU.")] = "auto",
    keep_all: options.KeepAll = False,
    tag: options.Tag = None,
    exclude: options.Exclude = None,
    mix: options.Mix = None,
    mix_ratio: options.MixRatio = None,
    shard_rows: options.ShardRows = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    chunk_size: options.ChunkSize = 8192,
    device: options.Device = "auto",
    broker: options.Broker = None,
    store: options.Store = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Make several different back-translations of each line."""
    given: dict[str, Any] = dict(locals(), exclude=exclude or ())
    del given["inputs"], given["as_json"]
    require_output(output, detach, as_json)
    with watching() as progress:
        job = corpusmill.translate(corpusmill.Files(inputs), progress=progress, **given)
    conclude(job, as_json, output)
