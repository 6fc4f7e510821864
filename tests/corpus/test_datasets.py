"""Hugging Face's `datasets` loads what is written."""

import datasets
import pytest

from corpusmill.corpus import open_pairs
from corpusmill.translation.export import COLUMNS

SYNTHETIC = {
    "line": 1,
    "variant": 0,
    "source": 'Tür\u2028"zu"',
    "target": "a\tdoor\n",
    "drop_rate": 0.0,
}
REAL = dict.fromkeys(COLUMNS) | {"source": "2024-01-02", "target": "🦉"}
ROWS = [SYNTHETIC | {"site": "a"}, REAL | {"site": None}] * 3


@pytest.mark.parametrize("shard_rows", [None, 4])
@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.parquet"])
def test_datasets_loads_the_rows_that_were_written(tmp_path, name, shard_rows):
    with open_pairs(
        str(tmp_path / name),
        source_language="de",
        target_language="en",
        columns=COLUMNS | {"site": object},
        shard_rows=shard_rows,
    ) as writer:
        writer.write(ROWS)
    load = datasets.Dataset.from_parquet if "parquet" in name else datasets.Dataset.from_json
    assert load(writer.paths, cache_dir=str(tmp_path / "cache")).to_list() == ROWS
