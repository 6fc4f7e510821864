"""The choices that change a back-translation job's output and decode nothing again."""

import os
import re
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from corpusmill_workers.jobs.spec import Input, Settings


class TranslationOptions(Settings):
    keep_all: bool = False
    tag: str | None = Field(None, pattern=r"^\S+$")
    exclude: tuple[str, ...] = ()
    mix: tuple[str, str] | None = None
    mix_ratio: float | None = Field(None, gt=0, le=1000)
    shard_rows: int | None = Field(None, ge=1)
    part: str | None = None

    def chunks_of(self, source: Input) -> range:
        number, count = map(int, (self.part or "1/1").split("/"))
        return range(*(source.count(source.lines * each // count) for each in (number - 1, number)))

    @field_validator("exclude", "mix", mode="before")
    @classmethod
    def _as_names(cls, files: Any) -> Any:
        files = [files] if isinstance(files, str | os.PathLike) else files
        return files and tuple(map(os.fspath, files))

    @model_validator(mode="after")
    def _part_stands_alone(self) -> Self:
        if self.part is None:
            return self
        given = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", self.part)
        if not given or not 1 <= int(given[1]) <= int(given[2]):
            raise ValueError("--part is K/N, with K from 1 to N, such as 3/16.")
        if self.mix or self.keep_all:
            raise ValueError("--mix and --keep-all need the whole job. Leave out --part.")
        return self

    @model_validator(mode="after")
    def _ratio_needs_real_text(self) -> Self:
        if self.mix_ratio and not self.mix:
            raise ValueError("--mix-ratio needs --mix SRC TGT.")
        return self
