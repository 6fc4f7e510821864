"""The choices that change a back-translation job's output and decode nothing again."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from corpusmill.translation.mixing import Exclusions, parallel_text
from corpusmill_workers.errors import InputError
from corpusmill_workers.jobs.spec import Settings


class TranslationOptions(Settings):
    keep_all: bool = False
    tag: str | None = Field(None, pattern=r"^\S+$")
    exclude: tuple[str, ...] = ()
    mix: tuple[str, str] | None = None
    mix_ratio: float | None = Field(None, gt=0, le=1000)
    shard_rows: int | None = Field(None, ge=1)

    @field_validator("exclude", "mix", mode="before")
    @classmethod
    def _as_names(cls, files: Any) -> Any:
        files = [files] if isinstance(files, str | os.PathLike) else files
        return files and tuple(map(os.fspath, files))

    @model_validator(mode="after")
    def _ratio_needs_real_text(self) -> Self:
        if self.mix_ratio and not self.mix:
            raise ValueError("--mix-ratio needs --mix SRC TGT.")
        return self

    def read_files(self) -> tuple[Exclusions, int, list[str]]:
        """The sentences to keep out, the number of real pairs left, and every file read."""
        for name in (*self.exclude, *(self.mix or ())):
            if name in ("-", "/dev/stdin") or Path(name).is_fifo():
                raise InputError(
                    f"{name} is a pipe, and --exclude and --mix read their files more than once. "
                    "Save it to a file."
                )
        exclusions = Exclusions(self.exclude)
        if not self.mix:
            return exclusions, 0, exclusions.paths
        with parallel_text(*self.mix) as real:
            if not (count := sum(pair not in exclusions for pair in real)):
                raise InputError("--mix: the files hold no pairs, or only excluded ones.")
            return exclusions, count, [*exclusions.paths, *real.paths]
