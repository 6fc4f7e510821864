"""What a file's name says about its format and compression."""

import re
from posixpath import splitext
from typing import NamedTuple

from .compression import CODECS

STANDARD_STREAM = "-"
FORMATS = (".txt", ".tsv", ".csv", ".jsonl", ".parquet", ".tmx")
# Other extensions are part of the name, as in `news.2024` or `train.de`.
FOREIGN_FORMATS = re.compile(
    r"\.(xls[xmb]?|od[st]|docx?|rtf|pdf|epub|xml|html?|sgml?|xlf|xliff|tbx|srt|vtt|ya?ml"
    r"|json|ndjson|tab|arrow|feather|avro|orc|pkl|npy|h5|db|sqlite3?"
    r"|zip|tar|tgz|7z|rar|lz4|lzma|gzip|bzip2|zstd)"
)


class FileName(NamedTuple):
    """A path cut in three, each part in the case it was written in."""

    stem: str
    extension: str
    compression_extension: str

    @classmethod
    def parse(cls, path: str) -> "FileName":
        rest, compression = splitext(path)
        if compression.lower() not in CODECS:
            rest, compression = path, ""
        stem, extension = splitext(rest)
        if extension.lower() in FORMATS or FOREIGN_FORMATS.fullmatch(extension.lower()):
            return cls(stem, extension, compression)
        return cls(rest, "", compression)

    @property
    def format(self) -> str:
        return self.extension.lower() or ".txt"

    @property
    def compression(self) -> str:
        return self.compression_extension.lower()


def sidecar(path: str, name: str) -> str:
    """The path of a file that goes with an output: `out.tsv.gz` has `out.rejects.jsonl`."""
    stem = "corpusmill" if path == STANDARD_STREAM else FileName.parse(path).stem
    return f"{stem}.{name}"
