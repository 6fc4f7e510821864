"""The files that an output path stands for."""

import glob
import re

from corpusmill_workers.errors import OutputError

from ..filesystems import failures_as, locate
from ..names import FORMATS, STANDARD_STREAM, FileName


class Destination:
    def __init__(self, path: str, languages: tuple[str, str], shard_rows: int | None) -> None:
        self._path, self._languages, self.shard_rows = path, languages, shard_rows
        self._name = FileName.parse(path)
        self.format = ".tsv" if path == STANDARD_STREAM else self._name.format
        with failures_as(OutputError, path or "-o"):
            self._check()
        extensions = [f".{language}" for language in languages]
        self._endings = [
            extension + self._name.compression_extension
            for extension in (extensions if self.format == ".txt" else [self._name.extension])
        ]

    def _check(self) -> None:
        if self.format not in FORMATS:
            raise OutputError(f"{self.format} is not written; use one of {', '.join(FORMATS)}")
        if self.format == ".parquet" and self._name.compression:
            raise OutputError("Parquet compresses itself; end the name in .parquet")
        if self.shard_rows is not None and (self.shard_rows < 1 or self._path == STANDARD_STREAM):
            raise OutputError("--shard-rows needs a positive number, and a file name for -o")
        if self._path == STANDARD_STREAM:
            return
        filesystem, path = locate(self._path)
        if self._path.endswith("/") or filesystem.isdir(path):
            raise OutputError("this is a folder; give -o a file name")
        if self.format == ".txt":
            if self._languages[0].casefold() == self._languages[1].casefold():
                raise OutputError("aligned text needs two languages to name its files; use .tsv")
            if not all(re.fullmatch(r"[\w-]+", language) for language in self._languages):
                raise OutputError(f"{self._languages} cannot end file names; use .tsv")

    def paths(self, shard: int) -> list[str]:
        number = f"-{shard:05d}" if self.shard_rows else ""
        return [self._name.stem + number + ending for ending in self._endings]

    def earlier_shards(self) -> list[str]:
        """The shards that an earlier export left under this name."""
        if not self.shard_rows:
            return []
        with failures_as(OutputError, self._path):
            filesystem, first = locate(self.paths(0)[0])
            stem = first.removesuffix(f"00000{self._endings[0]}")
            found = []
            for side, ending in enumerate(self._endings):
                pattern = re.compile(rf"{re.escape(stem)}(\d{{5}}|[1-9]\d{{5}}){re.escape(ending)}")
                matches = map(pattern.fullmatch, filesystem.glob(f"{glob.escape(stem)}*"))
                numbers = sorted(int(match[1]) for match in matches if match)
                # After a gap it may be someone's `out-90210.jsonl`, which is not ours to remove.
                if numbers != list(range(len(numbers))):
                    raise OutputError(
                        f"{self.paths(numbers[-1])[side]} would pass for one of its shards; "
                        "remove it, or give -o another name"
                    )
                found += [self.paths(number)[side] for number in numbers]
        return found
