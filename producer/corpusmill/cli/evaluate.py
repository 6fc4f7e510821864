"""`corpusmill evaluate`."""

from typing import Annotated

from typer import Argument, Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.terminal import print_json, show_logs

app = Typer(name="evaluate", help="Score output against references.", no_args_is_help=True)


@app.command()
def gec(
    output: Annotated[
        str, Argument(metavar="OUT", help="One corrected line a sentence; - is standard input.")
    ],
    reference: Annotated[
        str, Option("--reference", "--m2", metavar="FILE", help="M2, or tab-separated corrections.")
    ],
    lang: Annotated[str | None, Option(help="[default: en or zh, as the reference looks]")] = None,
    realign: Annotated[
        bool, Option("--realign", help="Split the reference's edits as the output's are split.")
    ] = False,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.Json = False,
) -> None:
    """Precision, recall and F0.5 of corrections: by ERRANT, or by characters for Chinese."""
    show_logs()
    score = corpusmill.evaluate_gec(
        output, reference, lang=lang, realign=realign, column=column, encoding=encoding
    )
    if as_json:
        print_json(score)
        return
    print(f"precision {score.precision:.1f}, recall {score.recall:.1f}, F0.5 {score.f_half:.1f}")
    print(
        f"{score.right:,} right, {score.wrong:,} wrong, {score.missed:,} missed ({score.signature})"
    )
