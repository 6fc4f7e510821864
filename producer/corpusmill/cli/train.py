"""`corpusmill train`."""

from typing import Annotated, Literal

from typer import Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.correct import Lang, LangSettings, Mlm, Scheme
from corpusmill.cli.several import SeveralValues
from corpusmill.cli.watching import conclude, require_output, watching

app = Typer(name="train", help="Train a model.", no_args_is_help=True)

FILES = "FILE..."


@app.command(cls=SeveralValues)
def gec(
    clean: Annotated[list[str], Option(metavar=FILES, help="Text with no errors.")],
    unlabelled: Annotated[
        list[str] | None, Option(metavar=FILES, help="Text with real errors, and no corrections.")
    ] = None,
    labelled: Annotated[
        list[str] | None, Option(metavar=FILES, help="M2 or tab-separated pairs to finish on.")
    ] = None,
    dev: Annotated[
        str | None, Option(metavar="FILE", help="M2 or pairs that choose the round and thresholds.")
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="MODEL", help="The folder to write.")
    ] = None,
    lang: Lang = "en",
    lang_settings: LangSettings = None,
    preset: Annotated[
        Literal["quick", "full"], Option(help="quick is for a CPU, and full for a GPU.")
    ] = "quick",
    model: Annotated[
        str | None, Option(help="A T5, BART or BERT to start from. [default: the language's]")
    ] = None,
    mlm: Mlm = None,
    critic: Annotated[
        str | None, Option(help="An encoder such as BERT. [default: the fixer's own]")
    ] = None,
    scheme: Scheme = "mixed",
    pairs: Annotated[int | None, Option(help="Synthetic pairs for the first fixer.")] = None,
    rounds: Annotated[int | None, Option(help="Of break-it-fix-it.")] = None,
    round_pairs: Annotated[int | None, Option(help="Fresh synthetic pairs in a round.")] = None,
    round_lines: Annotated[int | None, Option(help="Unlabelled lines in a round.")] = None,
    batch_tokens: Annotated[int | None, Option(help="Lower it if memory runs out.")] = None,
    learning_rate: Annotated[float | None, Option(help="[default: as suits the model]")] = None,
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
    """Train a grammatical error corrector with no labelled data."""
    given = dict(locals())
    del given["as_json"]
    given["clean"], given["unlabelled"] = (
        corpusmill.Files(files) if files else None for files in (clean, unlabelled)
    )
    require_output(output, detach, as_json)
    with watching() as progress:
        job = corpusmill.train_gec(progress=progress, **given)
    conclude(job, as_json, output)
