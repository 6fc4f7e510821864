"""The ways to write a corrected line."""

import re
from collections.abc import Callable
from typing import Literal

from corpusmill.corpus import json_lines
from corpusmill.corpus.names import FileName
from corpusmill_workers.errors import OutputError
from corpusmill_workers.gec.alignment import differences
from corpusmill_workers.gec.edit_types import edit_type
from corpusmill_workers.gec.edits import Edit, apply_edits
from corpusmill_workers.gec.words import tokens_of
from corpusmill_workers.jobs.records import Json

Format = Literal["text", "jsonl", "m2", "diff"]
Render = Callable[[Json], bytes]

EXTENSIONS: dict[str, Format] = {".jsonl": "jsonl", ".m2": "m2", ".diff": "diff"}
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
PLAIN_MARKS = ("[-{}-]", "{{+{}+}}")
COLOURED_MARKS = ("\x1b[31;9m{}\x1b[0m", "\x1b[32m{}\x1b[0m")


def format_of(output: str) -> Format:
    name = FileName.parse(output)
    for extension, found in EXTENSIONS.items():
        if (name.stem + name.extension).lower().endswith(extension):
            return found
    if name.format != ".txt":
        raise OutputError(
            f"{output}: corrections are not written as {name.format}; "
            f"use .txt, {', '.join(EXTENSIONS)} or --format"
        )
    return "text"


def renderer(chosen: Format, language: str, tokenised: bool, coloured: bool) -> Render:
    renderers: dict[Format, Render] = {
        # Other line breaks than ours would put some readers' lines out of step.
        "text": lambda row: (" ".join(row["corrected"].splitlines()) + "\n").encode(),
        "jsonl": lambda row: json_lines([row]),
        "m2": lambda row: _m2(row, language, tokenised).encode(),
        "diff": lambda row: _diff(row, COLOURED_MARKS if coloured else PLAIN_MARKS).encode(),
    }
    return renderers[chosen]


def _m2(row: Json, language: str, tokenised: bool) -> str:
    old, new = (tokens_of(row[side], tokenised) for side in ("text", "corrected"))
    edits = [
        f"{was.start} {was.stop}|||{edit_type(old[was], new[now], language)}|||{' '.join(new[now])}"
        for was, now in differences(old, new)
    ]
    lines = (f"A {edit}|||REQUIRED|||-NONE-|||0\n" for edit in edits or ["-1 -1|||noop|||-NONE-"])
    return f"S {' '.join(old)}\n{''.join(lines)}\n"


def _diff(row: Json, marks: tuple[str, str]) -> str:
    """Only lines that changed. The text's own control characters must not reach a terminal."""

    def marked(edit: Json) -> Edit:
        sides = (CONTROL.sub("\ufffd", edit[side]) for side in ("original", "replacement"))
        shown = (mark.format(side) for mark, side in zip(marks, sides, strict=True) if side)
        return Edit(edit["start"], edit["end"], "".join(shown))

    line = apply_edits(CONTROL.sub("\ufffd", row["text"]), map(marked, row["edits"]))
    return f"{row['line']}: {line}\n" if row["edits"] else ""
