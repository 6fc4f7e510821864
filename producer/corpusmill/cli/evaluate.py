"""`corpusmill evaluate`."""

from dataclasses import astuple
from typing import Annotated, Any

from typer import Argument, Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.terminal import print_json, print_table, show_logs
from corpusmill.cli.translate import DEFAULT_MODEL, TargetBleu
from corpusmill.cli.watching import watching

app = Typer(name="evaluate", help="Score output against references.", no_args_is_help=True)


@app.command()
def bleu(
    outputs: Annotated[
        list[str],
        Argument(metavar="OUT...", help="Aligned translations, or `translate --keep-all` JSONL."),
    ],
    reference: Annotated[
        list[str] | None, Option(metavar="FILE", help="Repeat it for more references.")
    ] = None,
    lang: Annotated[
        str | None, Option(help="Picks the tokeniser. [default: en or zh, as the text looks]")
    ] = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.Json = False,
) -> None:
    """BLEU and chrF against references, and pairwise BLEU between several outputs."""
    show_logs()
    score = corpusmill.evaluate_bleu(
        *outputs, references=reference or (), lang=lang, column=column, encoding=encoding
    )
    if as_json:
        print_json(score)
        return
    if rows := [(each.name, f"{each.bleu:.2f}", f"{each.chrf:.2f}") for each in score.outputs]:
        mean = [("mean", f"{score.bleu:.2f}", f"{score.chrf:.2f}")] if len(rows) > 1 else []
        print_table(["output", "BLEU", "chrF"], [*rows, *mean])
    if score.pairwise_bleu is not None:
        print(f"pairwise BLEU {score.pairwise_bleu:.2f}")
    print(f"{score.sentences:,} sentences ({score.signature})")


@app.command()
def diversity(
    source: Annotated[str, Argument(metavar="SRC", help="A dev set, in the --from language.")],
    reference: Annotated[str, Argument(metavar="REF", help="Its translation, line by line.")],
    from_language: Annotated[str, Option("--from", help="The language of SRC.")],
    to_language: Annotated[str, Option("--to", help="The language of REF.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="PLOT", help="An .svg, .png or .pdf file.")
    ] = None,
    model: Annotated[str | None, Option(help=f"A Hub name or a folder. {DEFAULT_MODEL}")] = None,
    prefix: options.Prefix = None,
    methods: Annotated[
        list[str] | None,
        Option("--method", help="dropout, contrast, sample or prune; repeatable. [default: all]"),
    ] = None,
    variants: Annotated[int, Option(help="Translations of each line.")] = 4,
    target_bleu: TargetBleu = 60,
    lines: Annotated[int, Option(help="The most lines to use, from all through the set.")] = 500,
    precision: options.Arithmetic = "auto",
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    broker: options.Broker = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Sweep a dev set with each method, and recommend the best setting at a pairwise BLEU."""
    given: dict[str, Any] = {name: value for name, value in locals().items() if value is not None}
    del given["as_json"]
    with watching() as progress:
        sweep = corpusmill.evaluate_diversity(progress=progress, **given)
    print_json(sweep) if as_json else _print_sweep(sweep)


def _print_sweep(sweep: "corpusmill.Sweep") -> None:
    rows = [
        (curve.method, f"{point.level:.3g}", *(f"{each:.1f}" for each in astuple(point)[1:]))
        for curve in sweep.curves
        for point in curve.points
    ]
    print_table(["method", "level", "pairwise BLEU", "BLEU", "chrF", "seconds"], rows)
    print(f"\nGreedy decoding of these {sweep.sentences:,} lines has BLEU {sweep.plain_bleu:.1f}.")
    print(f"At pairwise BLEU {sweep.target_bleu:g}:")
    estimates = [
        (curve.method, f"{point.bleu:.1f}", f"{point.seconds:.1f}", _as_options(curve.settings))
        if (point := curve.at_target)
        else (curve.method, "", "", "out of reach")
        for curve in sweep.curves
    ]
    print_table(["method", "BLEU", "seconds", "options"], estimates)
    if sweep.recommended:
        print(f"\nRecommended: {_as_options(sweep.recommended.settings)}")
    else:
        print("\nNo method reached the target. Try another --target-bleu.")


def _as_options(settings: dict[str, Any]) -> str:
    return " ".join(
        f"--{name.replace('_', '-')}" + ("" if value is True else f" {value}".removesuffix(".0"))
        for name, value in settings.items()
    )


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
