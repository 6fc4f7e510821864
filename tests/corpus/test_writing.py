import csv
import gc
import gzip
import json
import os
import resource
from pathlib import Path

import fsspec
import pyarrow.json
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileSystem
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill import __version__
from corpusmill.corpus import Corpus, check_output, json_lines, open_atomic, open_pairs, sidecar
from corpusmill_workers.errors import OutputError

LANGUAGES = {"source_language": "de", "target_language": "en"}
PAIR = {"source": "Tür", "target": "door"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(path, rows=(PAIR,), columns=None, **options):
    with open_pairs(path, **LANGUAGES, columns=columns or {}, **options) as writer:
        writer.write(list(rows))
    return writer.paths


def folder():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def read_back(path, **options):
    with Corpus([path], **options) as corpus:
        return list(corpus.texts())


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("out.txt", {"out.de": "a\tb c\n", "out.en": "d e\n"}),
        ("new/out.v2", {"new/out.v2.de": "a\tb c\n", "new/out.v2.en": "d e\n"}),
        ("out.tsv", {"out.tsv": "a b c\td e\n"}),
        ("out.jsonl", {"out.jsonl": '{"source":"a\\tb\\u2028c","target":"d\\r\\ne","n":1}\n'}),
        ("out.csv", {"out.csv": '"source","target","n"\r\n"a\tb\u2028c","d\r\ne",1\r\n'}),
    ],
)
def test_the_extension_picks_the_format(path, expected):
    row = {"n": 1, "source": "a\tb\u2028c", "target": "d\r\ne", "unlisted": 2}
    assert export(path, [row], {"n": int}) == list(expected)
    assert folder() == {name: content.encode() for name, content in expected.items()}


def test_a_dash_writes_tsv_to_standard_output(capsysbinary):
    assert export("-") == ["-"]
    assert capsysbinary.readouterr().out == "Tür\tdoor\n".encode()
    assert folder() == {}


def test_pyarrow_loads_jsonl_and_parquet():
    columns = {"line": int, "source": str, "target": str, "rate": float, "note": object}
    rows = [{"line": 1, **PAIR, "rate": 0.5, "note": note} for note in (None, "a")]
    export("out.jsonl", rows, columns)
    export("out.parquet", [*rows, rows[0] | {"note": {"b": [1]}}], columns)
    assert pyarrow.json.read_json("out.jsonl").to_pylist() == rows
    assert pq.read_table("out.parquet").to_pylist() == [*rows, rows[0] | {"note": '{"b":[1]}'}]
    assert pq.read_schema("out.parquet").names == list(columns)


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), (" @a", "' @a"), ("- Hi", "'- Hi"), ("-5", "-5"), ("a=b", "a=b")],
)
def test_a_formula_stays_text_in_csv(text, cell):
    export("out.csv", [PAIR | {"source": text}])
    assert list(csv.reader(Path("out.csv").read_text().splitlines()))[1] == [cell, "door"]


def test_tmx_keeps_markup_as_text_and_drops_what_xml_forbids():
    export("out.tmx", [{"source": "<b>&\r\n", "target": "a\x00b"}])
    assert read_back("out.tmx", language="de") == ["<b>&\r\n"]
    assert read_back("out.tmx", language="en") == ["a b"]
    assert f'creationtoolversion="{__version__}"' in Path("out.tmx").read_text()


any_text = st.text(st.characters(codec="utf-8") | st.sampled_from("\t\r\n\v\x1c\x85\u2028\u2029"))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.fixed_dictionaries({"source": any_text, "target": any_text}), max_size=4))
def test_any_text_stays_one_pair_to_a_line(rows):
    def lines(path):
        return fsspec.filesystem("memory").cat(path).decode().splitlines()

    sources, targets = map(lines, export("memory://any/out", rows))
    (table,) = map(lines, export("memory://any/out.tsv", rows))
    assert len(sources) == len(targets) == len(rows)
    assert [line.count("\t") for line in table] == [1] * len(rows)
    assert [json.loads(line) for line in json_lines(rows).decode().splitlines()] == rows


@pytest.mark.parametrize("ending", ["jsonl.gz", "csv.bz2", "jsonl.xz", "jsonl.zst", "parquet"])
@pytest.mark.parametrize("rows", [[], [PAIR]])
def test_the_same_rows_give_the_same_bytes_and_read_back(ending, rows):
    (first,), (second,) = export(f"a.{ending}", rows), export(f"b.{ending}", rows)
    assert folder()[first] == folder()[second]
    assert read_back(first, column="source") == [row["source"] for row in rows]


def test_a_gzip_header_has_no_name_or_time():
    assert export("out.txt.gz") == ["out.de.gz", "out.en.gz"]
    assert folder()["out.en.gz"][3:8] == bytes(5)
    assert gzip.decompress(folder()["out.en.gz"]) == b"door\n"


@pytest.mark.parametrize("path", ["out", "out.jsonl.gz", "out.parquet", "out.tmx"])
@pytest.mark.parametrize("shard_rows", [None, 1])
@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_leaves_the_earlier_output_and_nothing_else(path, shard_rows, failure):
    export(path, shard_rows=shard_rows)
    before = folder()
    pairs = open_pairs(path, **LANGUAGES, columns={}, shard_rows=shard_rows)
    with pytest.raises(failure), pairs as writer:
        writer.write([{"source": "a", "target": "b"}] * 3)
        raise failure
    assert folder() == before


@pytest.mark.parametrize("interrupted_move", range(6))
def test_an_interrupt_between_renames_brings_the_earlier_files_back(monkeypatch, interrupted_move):
    export("out", shard_rows=1)
    before, moves, move = folder(), iter(range(99)), LocalFileSystem.mv

    def move_then_interrupt(*arguments):
        move(*arguments)
        if next(moves) == interrupted_move:
            raise KeyboardInterrupt

    monkeypatch.setattr(LocalFileSystem, "mv", move_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        export("out", [{"source": "a", "target": "b"}] * 2, shard_rows=1)
    assert folder() == before


@pytest.mark.parametrize("path", ["out.tsv", "out.parquet"])
def test_a_full_disk_is_an_output_error(path):
    rows = [PAIR | {"source": str(number**3)} for number in range(9000)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OutputError, match=f"{path}: File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            export(path, rows)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    # pyarrow's writer fails again when collected, which breaks any `ast.parse` under way in 3.11.
    gc.collect()
    assert folder() == {}


@pytest.mark.parametrize("prefix", ["", "memory://shards/"])
def test_shards_replace_all_of_an_earlier_export(prefix):
    export(f"{prefix}out.tsv", [PAIR] * 5, shard_rows=1)
    paths = export(f"{prefix}out.tsv", [PAIR] * 3, shard_rows=2)
    assert paths == [f"{prefix}out-00000.tsv", f"{prefix}out-00001.tsv"]
    assert [len(read_back(path, column="1")) for path in paths] == [2, 1]
    assert len(fsspec.open_files(f"{prefix}*")) == 2


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("out.xlsx", {}, "not written"),
        ("out.JSON.gz", {}, "not written"),
        ("out.parquet.gz", {}, "compresses itself"),
        ("in.tsv", {}, "one of the inputs"),
        ("soft.tsv", {}, "one of the inputs"),
        ("hard.tsv", {}, "one of the inputs"),
        ("news.txt", {}, "news.en: this is one of the inputs"),
        ("part.tsv", {"shard_rows": 9}, "part-00001.tsv: this is one of the inputs"),
        ("zip.tsv", {"shard_rows": 9}, "zip-90210.tsv would pass for"),
        ("in.tsv/out.tsv", {}, "not a folder"),
        ("pipe.tsv", {}, "pipe"),
        ("new/", {}, "folder"),
        ("-", {"shard_rows": 9}, "--shard-rows"),
        ("out", {"source_language": "EN"}, "two languages"),
        ("nowhere://out.tsv", {}, "nowhere"),
    ],
)
def test_a_bad_output_is_refused_before_anything_is_written(path, options, message):
    inputs = ["in.tsv", "news.en", "part-00001.tsv"]
    for name in [*inputs, "part-00000.tsv", "zip-90210.tsv"]:
        Path(name).write_text("kept")
    Path("soft.tsv").symlink_to("in.tsv")
    Path("hard.tsv").hardlink_to("in.tsv")
    os.mkfifo("pipe.tsv")
    before, options = folder(), LANGUAGES | options | {"inputs": inputs}
    with pytest.raises(OutputError, match=message):
        check_output(path, **options)
    with pytest.raises(OutputError, match=message), open_pairs(path, columns={}, **options):
        pass
    assert folder() == before


def test_checking_creates_nothing():
    check_output("new/out.tsv", **LANGUAGES, inputs=["-"])
    assert list(Path().iterdir()) == []


def test_an_atomic_file_keeps_links_and_permissions_and_spares_inputs():
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    with open_atomic("link") as file:
        file.write(b"new")
        assert Path("real").read_bytes() == b""
    assert folder() == {"link": b"new", "real": b"new"}
    assert Path("real").stat().st_mode & 0o777 == 0o600
    with pytest.raises(OutputError), open_atomic("link", inputs=["real"]):
        pass


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("d/out.tsv.gz", "d/out.rejects.jsonl"),
        ("d.x/out", "d.x/out.rejects.jsonl"),
        ("s3://b/out.v2", "s3://b/out.v2.rejects.jsonl"),
        ("-", "corpusmill.rejects.jsonl"),
    ],
)
def test_a_sidecar_shares_the_stem(path, expected):
    assert sidecar(path, "rejects.jsonl") == expected
