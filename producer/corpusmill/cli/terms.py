"""`corpusmill terms`."""

from itertools import islice
from typing import Annotated

from typer import Argument, Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.terminal import print_json, printable, say
from corpusmill.cli.watching import require_output, watching

app = Typer(
    name="terms",
    help="Build a term base, or select the sentences that hold its terms.",
    no_args_is_help=True,
)

Language = Annotated[str, Option(help="The language of the text and the terms.")]
Output = Annotated[str, Option("--output", "-o", metavar="OUT", help="- is standard output.")]
TermColumn = Annotated[str | None, Option(help="A name, or a number if there is no header.")]


@app.command()
def select(
    inputs: options.Inputs,
    terms: Annotated[str, Option(metavar="FILE", help="A list, CSV, TSV, xlsx, TMX or TBX.")],
    output: Output,
    lang: Language = "en",
    term_column: TermColumn = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.Json = False,
) -> None:
    """Write the lines that hold a term, as text or as JSONL with their terms."""
    given = dict(locals())
    del given["inputs"], given["as_json"]
    require_output(output, False, as_json)
    with watching() as progress:
        found = corpusmill.select_sentences(corpusmill.Files(inputs), progress=progress, **given)
    say(f"{found.selected:,} of {found.lines:,} lines hold a term.")
    commonest = ", ".join(f"{term} ({count:,})" for term, count in islice(found.counts.items(), 5))
    say(f"{len(found.counts):,} of {found.terms:,} terms occur. Commonest: {commonest}.")
    if found.skipped:
        say(f"Skipped {len(found.skipped):,} stop words, such as: {', '.join(found.skipped[:5])}.")
    if as_json:
        print_json(found)


@app.command()
def build(
    inputs: options.Inputs,
    general: Annotated[list[str], Option(metavar="FILE", help="Ordinary text to compare with.")],
    output: Output,
    lang: Language = "en",
    count: Annotated[int, Option(min=1, help="The most terms.")] = 2000,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """List the phrases that set in-domain text apart, as text or as TSV with their counts."""
    sources = corpusmill.Files(inputs), corpusmill.Files(general)
    terms = corpusmill.build_terms(
        *sources, output, lang=lang, count=count, column=column, encoding=encoding
    )
    say(f"{len(terms):,} terms, starting with: {', '.join(terms[:8])}.")


@app.command()
def show(
    path: Annotated[str, Argument(metavar="FILE")],
    lang: Language = "en",
    to_language: Annotated[str | None, Option("--to", help="Show translations into this.")] = None,
    term_column: TermColumn = None,
    translation_column: TermColumn = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print a term base as it is read: each term, then its translations after tabs."""
    for term, translations in corpusmill.read_terms(**locals()).items():
        print(*map(printable, [term, *translations]), sep="\t")
