"""The choices that change a back-translation job's output and decode nothing again."""

import os
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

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
