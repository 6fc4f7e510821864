import bz2
import datetime
import decimal
import gzip
import http.server
import io
import lzma
import os
import subprocess
import sys
import threading
import tracemalloc

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.corpus import Batch, Corpus
from corpusmill.corpus.readers import text
from corpusmill_workers.errors import InputError

MIB = 1 << 20


def batches(*sources, **options):
    with Corpus(sources, **options) as corpus:
        return list(corpus.batches())


def texts(*sources, **options):
    return [line for batch in batches(*sources, **options) for line in batch.texts]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return save


def tmx(*units):
    body = "".join(
        "<tu>"
        + "".join(f'<tuv xml:lang="{tag}"><seg>{seg}</seg></tuv>' for tag, seg in unit.items())
        + "</tu>\n"
        for unit in units
    )
    return f'<tmx version="1.4"><header/><body>\n{body}</body></tmx>'


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.txt", "", {}, []),
        ("a.txt", "\ufeff", {}, []),
        ("a.txt", "\n", {}, [""]),
        ("a.txt", "padded\0\0\nb\n", {}, ["padded\0\0", "b"]),
        ("a.de", "a\n\n \nb", {}, ["a", "", " ", "b"]),
        ("a", "a\u2028b\nc\x85d\re\x0cf\n", {}, ["a\u2028b", "c\x85d\re\x0cf"]),
        ("a.txt", "\ufeffa\r\nb\r\r\n\ufeffc\r\n", {}, ["a", "b", "c"]),
        ("a.txt", "é\r\n上\r\n".encode("utf-16"), {"encoding": "utf-16"}, ["é", "上"]),
        ("a.txt", b"caf\xe9\n", {"encoding": "cp1252"}, ["café"]),
        ("a.tsv", '1\t"So\n2\t3" nail\n3\t"Go"\n', {"column": "2"}, ['"So', '3" nail', '"Go"']),
        ("a.tsv", "id\tTEXT\n1\ta\n\n2\tb\n", {}, ["a", "", "b"]),
        ("a.tsv", "id\ttext\n1\ta\n", {"column": "2"}, ["text", "a"]),
        ("a.CSV", '\ufeffid,text\r\n1,"a,\r\n""b"""\r\n', {}, ['a,\n"b"']),
        ("a.csv", "id; Body \n1;a, b\n;\n", {"column": "body"}, ["a, b", ""]),
        ("a.csv", "sep=;\nid;text\n1;a\n", {}, ["a"]),
        ("a.csv", "Survey,\n\nid,text,\n1,a,\nid,text,\n2,b\n", {}, ["a", "b"]),
        ("a.csv", 'id, text\n1, "a, b"\n', {}, ["a, b"]),
        ("a.csv", "text\na; b\ntext\n", {}, ["a; b", "text"]),
        ("a.csv", "Text,text\na,b\n", {}, ["b"]),
        ("a.csv", "1;a, b\n2;c\n", {"column": "2"}, ["a, b", "c"]),
        ("a.csv", 'id\ttext\n1\t"a ""b"""\n', {}, ['a "b"']),
        ("a.csv", "", {}, []),
        ("a.jsonl", '{"Text":"a","n":1}\r\n\n{"n":2,"text":null}', {}, ["a", "", ""]),
        ("a.jsonl", '{"text":"a\u2028b"}\n', {}, ["a\u2028b"]),
        ("a.jsonl", '{"n":1,"s":"a"}\n{"s":"b","n":2}\n', {"column": "2"}, ["a", "b"]),
        ("a.json", '{"pair":{"en":"a","de":"b"}}\n', {"column": "pair.de"}, ["b"]),
        ("a.tmx", tmx({"EN-us": "a", "de": "b"}, {"de": "c"}), {"language": "en"}, ["a", ""]),
        ("a.tmx", tmx({"en": "a", "de": "b"}), {"language": "deu_Latn"}, ["b"]),
        ("a.tmx", tmx({"pt-PT": "a", "pt-BR": "b"}), {"language": "pt", "column": "pt-br"}, ["b"]),
        ("a.tmx", tmx({"en": "a<ph>{b}</ph> &amp; <hi>c</hi>"}), {"language": "en"}, ["a & c"]),
        ("a.tmx", tmx({"en": "é"}).encode("utf-16"), {"language": "en"}, ["é"]),
    ],
)
def test_every_record_is_one_text(saved, name, content, options, expected):
    assert texts(saved(name, content), **options) == expected


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", b"secret\nsecr\xe9t\n", {}, "line 2: .*--encoding"),
        ("a.txt", b"secret\n\xc3", {}, "line 2: .*--encoding"),
        ("a.txt", b"secret\n\x81", {"encoding": "cp1252"}, "line 2: .*--encoding"),
        ("a.txt", "secret\n".encode("utf-16-le"), {}, "line 1: .*UTF-16.*--encoding"),
        ("a.txt", "secret\rsecret\r", {}, "line 1: .*carriage returns"),
        ("a.txt", "secret\tsecret\n", {"column": "2"}, "no columns"),
        ("a.xlsx", "secret", {}, "not read"),
        ("a.txt.gz", "secret", {}, "Not a gzipped file"),
        ("a.parquet", "secret secret", {}, "Parquet"),
        ("a.tsv", "1\tIt is secret.\n", {}, "line 1: .*--column"),
        ("a.csv", "id;body\n1;secret\n", {}, r"line 1: .*\['id', 'body'\].*--column"),
        ("a.csv", "1,secret\n2,text\n", {}, "line 2: .*may be data"),
        ("a.csv", "text,text\nsecret,b\n", {}, "line 1: several columns"),
        ("a.csv", "id,text\n1,secret, too\n", {}, "line 2: .*2 cells wide, not 3"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,"secret\n3,c\n', {}, "line 4: a quote"),
        ("a.csv", "1;secret, a\n2;b, c\n", {"column": "2"}, "delimiter could be"),
        ("a.csv", "1,secret\n", {"column": "3"}, "line 1: no column 3"),
        ("a.csv", "1,secret\n", {"column": "0"}, "line 1: no column 0"),
        ("a.tsv", "id\ttext\n1\ta\nsecret\n", {}, "line 3: .*2 cells wide, not 1"),
        ("a.tsv", "id\ttext\tn\n1\tsecret\nrest\t2\n", {}, "line 2: .*broken line"),
        ("a.tsv", "id,text\n1,secret\n", {}, "line 1: .*name it .csv"),
        ("a.txt", "да\nнет\n".encode("utf-16-le"), {}, "line 1: .*UTF-16"),
        ("a.tsv", 'id\ttext\n1\t"a ""secret"""\n', {}, "line 2: .*rename the file to .csv"),
        ("a.jsonl", '{"text":"a"}\n{"text":"secret\n', {}, "line 2: invalid JSON"),
        ("a.jsonl", '{"text":"a"}\n{"body":"secret"}\n', {}, "line 2: no column 'text'"),
        ("a.jsonl", '{"text":["secret"]}\n', {}, "line 1: 'text' is not a string"),
        ("a.json", '[{"text":"secret"}]', {}, "line 1: not a JSON object"),
        ("a.tmx", tmx({"de": "secret"}), {"language": "en"}, r"\['de'\]"),
        ("a.tmx", tmx({"pt-PT": "a", "pt-BR": "b"}), {"language": "pt"}, "line 2: .*--column"),
        ("a.tmx", tmx({"en": "secret"})[:-9], {"language": "en"}, "line 3: .*repair"),
        ("a.tmx", '<!DOCTYPE tmx [<!ENTITY e "secret">]><tmx/>', {"language": "en"}, "entities"),
        ("a.tmx", "<html>secret</html>", {"language": "en"}, "not <tmx>"),
    ],
)
def test_a_refusal_names_the_file_and_cause_but_no_text(saved, name, content, options, message):
    path = saved(name, content)
    with pytest.raises(InputError, match=message) as refusal:
        texts(path, **options)
    assert str(refusal.value).startswith(path)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content", "extras"),
    [
        ("a.txt", "a\n", {}),
        ("a.csv", ",text,n,n\n0,a,1\n", {"column_1": ["0"], "n": ["1"], "column_4": [""]}),
        ("a.jsonl", '{"text":"a"}\n{"text":"b","n":[1]}\n', {"n": [None, [1]]}),
        ("a.tmx", tmx({"en": "a", "de": "b"}, {"en": "c"}), {"de": ["b", None]}),
    ],
)
def test_other_columns_are_carried(saved, name, content, extras):
    assert [batch.extras for batch in batches(saved(name, content), language="en")] == [extras]


@pytest.mark.parametrize(
    "columns",
    [
        {"text": ["é".encode(), None]},
        {"sentence": ["é", None], "__index_level_0__": [7, 3]},
        {"\ufefftext": ["é", None], "__index_level_0__": [7, 3]},
    ],
)
def test_parquet_as_other_programs_write_it(tmp_path, columns):
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert batches(tmp_path / "a.parquet") == [Batch(["é", ""])]


def test_parquet_columns_become_json_values(tmp_path):
    columns = {
        "Text": ["a", None],
        "day": [datetime.date(2024, 5, 1), None],
        "at": pa.array([1, None], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.50"), None],
        "score": [0.5, float("nan")],
        "pair": [{"de": "b"}, {"de": "c"}],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    extras = {
        "day": ["2024-05-01", None],
        "at": ["1970-01-01 00:00:00.000000001", None],
        "price": ["1.50", None],
        "score": [0.5, None],
        "pair": [{"de": "b"}, {"de": "c"}],
    }
    assert batches(tmp_path / "a.parquet") == [Batch(["a", ""], extras)]
    assert texts(tmp_path / "a.parquet", column="pair.de") == ["b", "c"]
    with pytest.raises(InputError, match="does not hold strings"):
        texts(tmp_path / "a.parquet", column="score")


def zstd_compress(data):
    return pa.compress(data, "zstd", asbytes=True)


@pytest.mark.parametrize(
    ("extension", "compress"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zst", zstd_compress)],
)
def test_joined_archives_are_read_whole_and_cut_ones_refused(saved, extension, compress):
    data = compress(b"text\na\n") + compress(b"b\n")
    assert texts(saved(f"a.csv.{extension}", data)) == ["a", "b"]
    with pytest.raises(InputError, match="ended before"):
        texts(saved(f"cut.csv.{extension}", data[:-3]))


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.txt", "a\n", "x"),
        ("a.jsonl", '{"text":"a"}\n', "x"),
        ("a.csv", 'text\n"', "x" * 99 + "\n"),
        ("a.tmx", '<tmx>\n<tu><tuv xml:lang="en"><seg>', "x"),
    ],
)
def test_an_endless_record_is_refused_in_bounded_memory(saved, name, start, filler):
    path = saved(name, start + filler * (24 * MIB // len(filler)))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"line 2: .*1 MiB"):
            texts(path, language="en")
        assert tracemalloc.get_traced_memory()[1] < 12 * MIB
    finally:
        tracemalloc.stop()


def test_the_limit_is_exactly_one_mebibyte_of_utf8(saved, tmp_path):
    longest = "é" * (MIB // 2)
    assert texts(saved("a.txt", f"a\n{longest}\r\n")) == ["a", longest]
    assert texts(saved("a.csv", f"text\n{longest}\n")) == [longest]
    with pytest.raises(InputError, match=r"line 2: .*1 MiB"):
        texts(saved("a.txt", f"a\n{longest}x\n"))
    pq.write_table(pa.table({"text": [longest, longest + "x"]}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"row 2: .*1 MiB"):
        texts(tmp_path / "a.parquet")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text("aé上🦉 \t\x85\u2028")),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-16", "gb18030"]),
    st.integers(1, 9),
)
def test_lines_do_not_depend_on_where_blocks_end(lines, ending, encoding, block_bytes):
    file = io.BytesIO("".join(line + ending for line in lines).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_bytes)
        assert [line for block in text.line_blocks(file, encoding) for line in block] == lines


def test_globs_are_sorted_and_an_existing_name_is_no_pattern(saved, tmp_path):
    second, first, bracketed = saved("2.txt", "b"), saved("1.txt", "a"), saved("[1].de", "c")
    with Corpus([f"{tmp_path}/*.txt", bracketed]) as corpus:
        assert corpus.paths == [first, second, bracketed]
        assert [batch.texts for batch in corpus.batches()] == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize(
    ("name", "message"), [("absent.txt", "No such file"), ("*.txt", "no file"), ("", "folder")]
)
def test_a_missing_source_is_refused_on_entry(tmp_path, name, message):
    with pytest.raises(InputError, match=message), Corpus([tmp_path / name]):
        pass


def test_an_unknown_encoding_is_refused_at_once():
    with pytest.raises(InputError, match="--encoding"):
        Corpus([], encoding="base64")


def test_urls_are_read_and_their_passwords_never_shown():
    fsspec.filesystem("memory").pipe("/reading/a.txt.gz", gzip.compress(b"a\n"))
    assert texts("memory://reading/*.gz") == ["a"]
    with pytest.raises(InputError, match="nowhere://host/a") as refusal:
        texts("nowhere://me:secret@host/a?token=secret")
    assert "secret" not in str(refusal.value)


def test_a_signed_web_address_keeps_its_format(saved, tmp_path, monkeypatch):
    saved("a.csv", "id,text\n1,a\n")
    monkeypatch.chdir(tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert texts(f"http://127.0.0.1:{server.server_port}/a.csv?signature=1") == ["a"]


def test_standard_input_and_pipes_can_be_read_twice(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a\n")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    outlet, inlet = os.pipe()
    os.write(inlet, b"b\n")
    os.close(inlet)
    with Corpus(["-", f"/dev/fd/{outlet}"]) as corpus:
        assert list(corpus.batches()) == list(corpus.batches()) == [Batch(["a"]), Batch(["b"])]
    os.close(outlet)
    assert list(tmp_path.iterdir()) == []


def test_importing_the_package_loads_no_format_library():
    code = "import sys, corpusmill.corpus; print({'pyarrow', 'fsspec', 'xml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
