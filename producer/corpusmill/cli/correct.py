"""`corpusmill correct` and `corpusmill noise`."""

from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.running import arguments, makes_a_job

app = Typer()

Lang = Annotated[str, Option(help="en, zh, or another with --lang-settings.")]
LangSettings = Annotated[str | None, Option(metavar="FILE", help="A language's table, in TOML.")]
Scheme = Annotated[
    Literal["mixed", "paper", "chained"],
    Option(help="Of the noise. mixed adds the language's own kinds of error to the paper's."),
]
Mlm = Annotated[
    str | None, Option(help="The masked language model for noise. [default: the language's]")
]


@app.command()
@makes_a_job
def correct(
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[IN...]", help="Files, quoted globs or URLs. [default: standard input]"),
    ] = None,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="OUT", help="A .txt, .jsonl, .m2 or .diff file, or -."),
    ] = "-",
    model: Annotated[
        str | None,
        Option(help="A Hub name, a folder or a training job's id. [default: Unbabel/gec-t5_small]"),
    ] = None,
    lang: Annotated[str | None, Option(help="[default: the model's, or en]")] = None,
    format: Annotated[
        Literal["text", "jsonl", "m2", "diff"] | None, Option(help="[default: as OUT is named]")
    ] = None,
    min_confidence: Annotated[
        float | None, Option(help="Of an edit, from 0 to 1. [default: the model's]")
    ] = None,
    critic: Annotated[
        bool, Option(help="Leave alone what the model's critic passes, or is unsure of.")
    ] = True,
    tokenised: Annotated[
        bool | None, Option("--tokenised/--raw", help="The input's spacing. [default: detected]")
    ] = None,
    prefix: Annotated[str | None, Option(help="Text that the model expects first.")] = None,
    precision: options.Arithmetic = "auto",
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    **running: Any,
) -> "corpusmill.Job":
    """Correct grammar and spelling with the fewest edits."""
    return corpusmill.correct(corpusmill.Files(inputs or ["-"]), **arguments(locals(), "inputs"))


@app.command()
@makes_a_job
def noise(
    inputs: options.Inputs,
    output: options.Output = None,
    lang: Lang = "en",
    lang_settings: LangSettings = None,
    scheme: Scheme = "mixed",
    mlm: Mlm = None,
    variants: Annotated[int, Option(help="Spoiled copies of each line.")] = 1,
    shard_rows: options.ShardRows = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    **running: Any,
) -> "corpusmill.Job":
    """Write pairs of clean lines and copies with synthetic errors."""
    return corpusmill.noise(corpusmill.Files(inputs), **arguments(locals(), "inputs"))
