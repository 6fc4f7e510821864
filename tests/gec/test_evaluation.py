import gzip
import importlib.util
import json
import subprocess
import sys

import pytest

import corpusmill
from corpusmill.correction.references import read_references
from corpusmill_workers.errors import InputError

M2 = """S He walk to the work .
A 1 2|||SVA|||walks|||REQUIRED|||-NONE-|||0
A 3 4|||ArtOrDet||||||REQUIRED|||-NONE-|||0
A 1 2|||Vt|||walked|||REQUIRED|||-NONE-|||1

S It is fine .
A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0

S They has dog .
A 1 2|||SVA|||have|||REQUIRED|||-NONE-|||0
A 2 2|||ArtOrDet|||a||the|||REQUIRED|||-NONE-|||0
"""
OUTPUT = ["He walked to the work .", "It was fine .", "They have dog ."]


@pytest.fixture
def m2(tmp_path):
    (tmp_path / "gold.m2").write_text(M2)
    return tmp_path / "gold.m2"


def test_each_sentence_is_held_to_its_best_annotator(m2):
    score = corpusmill.evaluate_gec(OUTPUT, m2, lang="nl")
    assert (score.right, score.wrong, score.missed, score.f_half) == (2, 1, 1, 66.67)
    raw = [line.replace(" .", ".") for line in OUTPUT]
    assert corpusmill.evaluate_gec(raw, m2, lang="nl") == score


@pytest.mark.skipif(not importlib.util.find_spec("en_core_web_sm"), reason="needs spaCy's English")
def test_english_scores_are_errants_own(m2, tmp_path, cli):
    (tmp_path / "source").write_text("\n".join(each.source for each in read_references(str(m2))))
    (tmp_path / "output").write_text("\n".join(OUTPUT))

    def errant(command, *arguments):
        code = f"from errant.commands.{command} import main; main()"
        return subprocess.check_output([sys.executable, "-c", code, *arguments], cwd=tmp_path)

    errant("parallel_to_m2", "-orig", "source", "-cor", "output", "-out", "output.m2")
    theirs = errant("compare_m2", "-hyp", "output.m2", "-ref", m2).split(b"F0.5")[-1].split()
    ours = corpusmill.evaluate_gec(tmp_path / "output", m2)
    assert [ours.right, ours.wrong, ours.missed] == list(map(int, theirs[:3]))
    assert ours.signature == "lang:en|align:errant|edits:given"


def test_chinese_is_scored_by_characters_from_any_kind_of_reference(tmp_path, cli):
    (tmp_path / "words.m2").write_text(
        "S 他 跑的 很 快\nT0-A0 他 跑得 很 快\nA 1 2|||S|||跑得|||REQUIRED|||-NONE-|||0\n\nS 你好\n"
    )
    (tmp_path / "pairs.tsv").write_text("1\t他跑的很快\t他跑得很快\n2\t你好\t没有错误\n")
    for name in ("words.m2", "pairs.tsv"):
        done = cli("evaluate", "gec", "-", "--reference", name, "--json", text="他跑得很快\n您好\n")
        score = json.loads(done.stdout)
        assert (score["precision"], score["recall"], score["f_half"]) == (50, 100, 55.56)


def test_windows_and_compressed_files_read_the_same(m2, tmp_path):
    (tmp_path / "w.m2.gz").write_bytes(
        gzip.compress(f"\ufeff{M2}\n\n".replace("\n", "\r\n").encode())
    )
    references = read_references(str(m2))
    assert read_references(str(tmp_path / "w.m2.gz")) == references
    assert references[0].corrections == ["He walks to work .", "He walked to the work ."]
    assert references[2].corrections == ["They have a dog ."]


def test_a_spreadsheets_quotes_are_undone_and_the_texts_own_stay(tmp_path):
    (tmp_path / "a.tsv").write_text('source\ttarget\n"Say ""hi"""\t"Hi."\n"Wait\tA 9" tile\n')
    assert [each[:2] for each in read_references(str(tmp_path / "a.tsv"))] == [
        ('Say "hi"', ['"Hi."']),
        ('"Wait', ['A 9" tile']),
    ]


@pytest.mark.parametrize("names", [("1.0", "2.0", "3.0"), ("a-1", "a-2", "b-1"), ("1", "", "3")])
def test_a_column_of_ids_is_not_taken_for_the_sentences(tmp_path, names):
    (tmp_path / "a.tsv").write_text("".join(f"{name}\t2 cat\t2 cats\n" for name in names))
    found = read_references(str(tmp_path / "a.tsv"))
    assert [each[:2] for each in found] == [("2 cat", ["2 cats"])] * 3


def test_an_edit_outside_its_sentence_is_ignored_with_a_warning(tmp_path, caplog):
    (tmp_path / "a.m2").write_text("S a b\nA 1 9|||X|||c|||REQUIRED|||-NONE-|||0\n")
    assert read_references(str(tmp_path / "a.m2"))[0].corrections == ["a b"]
    assert "line 2" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S a b\nA one two|||x\n", "line 2: this is not M2"),
        ("just a sentence\n", "line 1: there is no correction"),
        ("\n", "holds no sentences"),
        (M2, "1 lines, but .* has 3 sentences"),
    ],
)
def test_a_faulty_reference_is_explained(tmp_path, text, message):
    (tmp_path / "gold.m2").write_text(text)
    with pytest.raises(InputError, match=message):
        corpusmill.evaluate_gec(["a b"], tmp_path / "gold.m2", lang="nl")
