"""The command line. Commands import what they need when they run, so that help is quick."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from corpusmill import __version__
from corpusmill.cli import cluster, correct, evaluate, generate, jobs, terms, train, translate
from corpusmill.cli.terminal import hide_passwords, say
from corpusmill_workers.errors import ChunkError, CorpusmillError, UsageError

app = typer.Typer(
    help="Manufacture training text, on this machine or on a pool of GPU workers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (translate, generate, correct, train, terms, evaluate, jobs, cluster):
    app.add_typer(commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    arguments = sys.argv[1:]
    hide_passwords()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # As all our output is, whatever the locale.
    # Importing torch makes a million objects, and the default threshold rescans them many times.
    gc.set_threshold(50_000)
    try:
        app(arguments, prog_name="corpusmill")
    except (CorpusmillError, OSError, MemoryError) as error:
        say(f"Error: {error} {error.detail if isinstance(error, ChunkError) else ''}".strip())
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except SystemExit as exiting:
        if exiting.code == 130:  # After Ctrl-C, do not wait for the batch that is being decoded.
            sys.stdout.flush()
            os._exit(130)
        raise
    finally:
        if "triton" not in sys.modules:  # Whose bindings would report their objects as leaked.
            gc.freeze()  # Saves a last collection, which is slow once torch is loaded.
