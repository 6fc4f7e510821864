"""Compression by extension. Closing one of these streams leaves the file under it open."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Each takes a binary file and a mode. All refuse a stream that was cut short.
CODECS: dict[str, Callable[[Any, Any], Any]] = {
    "": lambda file, mode: nullcontext(file),
    # With no name and no time in the header, the same text gives the same bytes.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": zstd.ZstdFile,
}
