"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from corpusmill_workers.engine.settings import Precision

Inputs = Annotated[
    list[str],
    Argument(metavar="IN...", help="Files, quoted globs or URLs; - is standard input."),
]
Output = Annotated[
    str | None,
    Option("--output", "-o", metavar="OUT", help="Where to write; its extension picks the format."),
]
JobId = Annotated[str, Argument(metavar="JOB", help="A job's id, or the start of it.")]
Broker = Annotated[
    str | None,
    Option(metavar="URL", help="The cluster's Redis. [env: CORPUSMILL_BROKER]"),
]
Store = Annotated[
    str | None,
    Option(
        metavar="URL",
        help="The folder or URL that holds jobs. "
        "[env: CORPUSMILL_STORE; default: ~/.corpusmill/store]",
    ),
]
Column = Annotated[str | None, Option(help="The text's column: a name, or a number if no header.")]
Encoding = Annotated[str, Option(help="Of the input.")]
Seed = Annotated[int, Option(help="Another seed gives other output.")]
ChunkSize = Annotated[int, Option(help="The most lines in a chunk.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N. Workers keep their own.")]
Arithmetic = Annotated[Precision, Option(help="auto: int8 on a CPU, bf16 on a GPU.")]
Prefix = Annotated[
    str | None, Option(help="Text before each sentence, for a T5 that does not list its own.")
]
Detach = Annotated[bool, Option("--detach", help="Leave the job to the cluster, and return.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON on standard output.")]
KeepAll = Annotated[bool, Option("--keep-all", help="Keep duplicates and bad pairs too.")]
ShardRows = Annotated[int | None, Option(help="Split the output into files of this many rows.")]
Tag = Annotated[str | None, Option(help="A token to put before each synthetic sentence.")]
Exclude = Annotated[
    list[str] | None, Option(metavar="FILE", help="Sentences to keep out, such as a test set.")
]
Mix = Annotated[
    tuple[str, str] | None,
    Option(metavar="SRC TGT", help="Real pairs to shuffle in; SRC is in the --to language."),
]
MixRatio = Annotated[
    float | None, Option(help="Real rows for each synthetic one. [default: at least 1]")
]
