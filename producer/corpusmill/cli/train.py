"""`corpusmill train`."""

from typing import Annotated, Any, Literal

from typer import Option, Typer

import corpusmill
from corpusmill.cli import options
from corpusmill.cli.correct import Lang, LangSettings, Mlm, Scheme
from corpusmill.cli.running import arguments, makes_a_job
from corpusmill.cli.several import SeveralValues
from corpusmill.cli.terms import TermColumn

app = Typer(name="train", help="Train a model.", no_args_is_help=True)

FILES = "FILE..."
Folder = Annotated[str | None, Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Preset = Annotated[Literal["quick", "full"], Option(help="quick is for a CPU, and full for a GPU.")]
BatchTokens = Annotated[int | None, Option(help="Lower it if memory runs out.")]
LearningRate = Annotated[float | None, Option(help="[default: as suits the model]")]
Parallel = Annotated[
    tuple[str, str], Option(metavar="SRC TGT", help="Real pairs; SRC is in the --from language.")
]
From = Annotated[str, Option("--from", help="The language to translate from.")]
To = Annotated[str, Option("--to", help="The language to translate into.")]
Translator = Annotated[
    str | None, Option(help="The translator to start from. [default: Helsinki-NLP/opus-mt-FROM-TO]")
]


@app.command(cls=SeveralValues)
@makes_a_job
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
    output: Folder = None,
    lang: Lang = "en",
    lang_settings: LangSettings = None,
    preset: Preset = "quick",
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
    batch_tokens: BatchTokens = None,
    learning_rate: LearningRate = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    **running: Any,
) -> "corpusmill.Job":
    """Train a grammatical error corrector with no labelled data."""
    clean, unlabelled = corpusmill.Files(clean), corpusmill.Files(unlabelled or ()) or None
    return corpusmill.train_gec(**arguments(locals()))


@app.command()
@makes_a_job
def translator(
    parallel: Parallel,
    from_language: From,
    to_language: To,
    output: Folder = None,
    model: Translator = None,
    prefix: options.Prefix = None,
    epochs: Annotated[int, Option(help="Passes over the pairs.")] = 1,
    batch_tokens: BatchTokens = 1024,
    learning_rate: LearningRate = None,
    dropout: Annotated[
        float | None, Option(help="[default: none for one epoch, else the model's]")
    ] = None,
    train_embeddings: Annotated[
        bool, Option("--train-embeddings", help="For a model that is not pretrained.")
    ] = False,
    encoding: options.Encoding = "utf-8",
    **running: Any,
) -> "corpusmill.Job":
    """Fine-tune a translator on parallel text."""
    return corpusmill.train_translator(**arguments(locals()))


@app.command(cls=SeveralValues)
@makes_a_job
def domain(
    terms: Annotated[str, Option(metavar="FILE", help="A list, CSV, TSV, xlsx, TMX or TBX.")],
    corpus: Annotated[list[str], Option(metavar=FILES, help="In-domain text in --from.")],
    parallel: Parallel,
    from_language: From,
    to_language: To,
    output: Folder = None,
    general: Annotated[
        tuple[str, str] | None, Option(metavar="SRC TGT", help="Pairs from outside the domain.")
    ] = None,
    preset: Preset = "quick",
    translator: Translator = None,
    prefix: options.Prefix = None,
    generator: Annotated[str | None, Option(help="A GPT-2 that writes --from.")] = None,
    discriminator: Annotated[str | None, Option(help="A BERT that reads --from.")] = None,
    classifier: Annotated[str | None, Option(help="A BERT that reads both languages.")] = None,
    parser: Annotated[str | None, Option(help="[default: spaCy's small model for --from]")] = None,
    trees: Annotated[bool, Option(help="Prompt with masked trees, or with terms alone.")] = False,
    rounds: Annotated[int, Option(help="Of adversarial training.")] = 1,
    sentences: Annotated[int | None, Option(help="The most in the initial corpus.")] = None,
    fakes: Annotated[int | None, Option(help="Generated for the discriminator, a round.")] = None,
    classifier_pairs: Annotated[int | None, Option(help="True and spoiled, together.")] = None,
    translator_pairs: Annotated[int | None, Option(help="The most in-domain pairs.")] = None,
    batch_tokens: BatchTokens = None,
    learning_rate: LearningRate = None,
    term_column: TermColumn = None,
    translation_column: TermColumn = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    **running: Any,
) -> "corpusmill.Job":
    """Train a kit that generates in-domain pairs from a term base."""
    corpus = corpusmill.Files(corpus)
    return corpusmill.train_domain(**arguments(locals()))
