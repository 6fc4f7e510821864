"""Export options and the report, on a job that the first release stored."""

import json
import os
import shutil
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest

import corpusmill
from corpusmill.translation.export import TranslationExporter
from corpusmill_workers.errors import IncompleteJobError, InputError, OutputError, UsageError
from corpusmill_workers.translate.language_check import LanguageCheck
from support.models import T5_SMALL

STORE = Path(__file__).parents[1] / "stores/format-1"


@pytest.fixture
def job(tmp_path):
    shutil.copytree(STORE / "store", tmp_path / "store")
    [status] = corpusmill.jobs()
    return corpusmill.open_job(status.job)


@pytest.fixture
def real(tmp_path):
    (tmp_path / "real.de").write_text("Eins.\nZwei.\n\nDrei.\n")
    (tmp_path / "real.en").write_text("One.\nTwo.\n\nThree.\n")
    return tmp_path / "real.de", tmp_path / "real.en"


def test_a_store_of_format_1_exports_what_it_did(job, tmp_path):
    job.export(tmp_path / "out.jsonl", keep_all=True)
    assert (tmp_path / "out.jsonl").read_bytes() == (STORE / "pairs.jsonl").read_bytes()


def test_the_manifests_signature_names_the_model_the_input_and_the_settings(job, tmp_path):
    manifest = json.loads(Path(job.export(tmp_path / "out.tsv", tag="<BT>").manifest).read_text())
    assert {
        f"model.revision:{manifest['spec']['model']['revision']}",
        f"inputs.corpus.digest:{manifest['spec']['inputs']['corpus']['digest']}",
        "decoding.variants:4",
        "seed:0",
        "tag:<BT>",
    } <= set(manifest["signature"].split("|"))


@pytest.mark.parametrize("count", [2, 3, 8])
def test_parts_add_up_to_the_whole_export(job, tmp_path, count):
    whole = job.export(tmp_path / "whole.tsv")
    parts = [job.export(tmp_path / f"{k}.tsv", part=f"{k + 1}/{count}") for k in range(count)]
    for files in (lambda each: each.outputs[0], lambda each: each.rejects):
        joined = b"".join(Path(files(each)).read_bytes() for each in parts)
        assert joined == Path(files(whole)).read_bytes()
    assert sum((Counter(each.lines) for each in parts), Counter()) == +Counter(whole.lines)
    assert max(each.rows for each in parts) < whole.rows


@pytest.mark.parametrize("options", [["0/2"], ["3/2"], ["half"], ["1/2", "--keep-all"]])
def test_a_part_that_cannot_be_is_refused(job, cli, options):
    done = cli("export", job.id, "-o", "out.tsv", "--part", *options)
    assert done.returncode == 2
    assert "--part" in done.stderr


def test_real_pairs_are_mixed_in_untagged_and_shuffled(job, real):
    synthetic = list(job.rows(tag="<BT>"))
    mixed = list(job.rows(tag="<BT>", mix=real))
    assert all(row["source"].startswith("<BT> ") for row in synthetic)
    assert sorted(map(str, synthetic)) == sorted(str(row) for row in mixed if row["line"])
    copies = Counter((row["source"], row["target"]) for row in mixed if row["line"] is None)
    assert set(copies) == {("Eins.", "One."), ("Zwei.", "Two."), ("Drei.", "Three.")}
    assert copies.total() == len(synthetic)
    assert max(copies.values()) - min(copies.values()) <= 1
    assert mixed[: len(synthetic)] != synthetic
    assert mixed == list(job.rows(tag="<BT>", mix=real))
    assert len(list(job.rows(mix=real, mix_ratio=3))) == 4 * len(synthetic)


def test_excluded_sentences_stay_out_of_both_kinds_of_pair(job, real, cli, tmp_path):
    (tmp_path / "test.txt").write_text("the library  will stay open late\nZWEI\n")
    options = ["--keep-all", "--exclude", "test.txt", "--mix", *real, "--json"]
    summary = json.loads(cli("export", job.id, "-o", "out.parquet", *options).stdout)
    assert summary["rejected"] == {"excluded": 4}
    rows = job.rows(keep_all=True, exclude=tmp_path / "test.txt", mix=real)
    assert not [row for row in rows if "library" in row["target"] or row["target"] == "Two."]


def test_real_text_must_be_aligned_and_is_never_overwritten(job, real, tmp_path):
    with pytest.raises(OutputError):
        job.export(tmp_path / "real.txt", mix=real)
    real[1].write_text("One.\n")
    with pytest.raises(InputError, match=r"real\.en ends after 1 lines"):
        job.export(tmp_path / "out.tsv", mix=real)


def test_pipes_give_what_their_files_give(job, real, cli, tmp_path):
    def piped(path):
        reader, writer = os.pipe()
        os.write(writer, path.read_bytes())
        os.close(writer)
        return f"/dev/fd/{reader}"

    (test := tmp_path / "test.txt").write_text("Two.\n")
    expected = list(job.rows(exclude=test, mix=real))
    assert list(job.rows(exclude=piped(test), mix=tuple(map(piped, real)))) == expected
    twice = cli("export", job.id, "-o", "out.tsv", "--exclude", "-", "--mix", "-", real[1], text="")
    assert (twice.returncode, "standard input has been read already" in twice.stderr) == (2, True)


def test_chunks_are_exported_as_they_finish_and_a_failure_leaves_no_file(tmp_path, monkeypatch):
    def sort_chunk(*arguments):
        done.append(corpusmill.jobs()[0].chunks_done)
        if len(done) == 2:
            corpusmill.open_job(corpusmill.jobs()[0].job).cancel()
        return unwatched(*arguments)

    done, unwatched = [], TranslationExporter._sort_chunk
    monkeypatch.setattr(TranslationExporter, "_sort_chunk", sort_chunk)
    lines, output = [f"Room {number} is free." for number in range(12)], tmp_path / "out/a.tsv"
    settings = {"from_language": "en", "to_language": "de", "variants": 1, "chunk_size": 1}
    with pytest.raises(IncompleteJobError, match="cancelled"):
        corpusmill.translate(lines, output, model=T5_SMALL, **settings)
    assert (done[0], list(output.parent.iterdir())) == (1, [])
    job = corpusmill.translate(lines, output, model=T5_SMALL, **settings)
    job.export(tmp_path / "after.tsv")
    assert output.read_bytes() == (tmp_path / "after.tsv").read_bytes() != b""


def test_an_export_option_is_not_silently_dropped_when_nothing_is_written():
    with pytest.raises(UsageError, match=r"--exclude .* Give it to export"):
        corpusmill.translate(["Hi."], from_language="en", to_language="de", exclude=["test.en"])


@pytest.mark.parametrize(
    ("language", "text", "wrong"),
    [
        ("de", "Die Bibliothek bleibt während der Prüfungen länger geöffnet.", False),
        ("de", "The library will stay open late during the examinations.", True),
        ("deu_Latn", "La bibliothèque restera ouverte tard pendant les examens.", True),
        ("de", "New York Times", False),
        ("fr", "Selon l'Associated Press, la cible était des missiles SA-125 russes.", False),
        ("fr", "Le maire Chases Off Journalists Seeking to Interview Him on Drug Affair", True),
        ("fr", "Il y a eu un tir à l'aéroport international de Los Angeles.", False),
        ("zh", "圖書館在考試期間會延長開放時間，歡迎各位同學使用。", False),
        ("bs", "Knjižnica će tijekom ispitnih rokova raditi dulje nego inače.", False),
        ("ast", "The library will stay open late during the examinations.", False),
        ("de", "Ein Steuerzeichen \x01 steht mitten in diesem langen Satz.", False),
    ],
)
def test_only_a_plainly_wrong_language_is_rejected(language, text, wrong):
    assert LanguageCheck(language).is_wrong(text) == wrong


def test_a_variant_vouches_only_for_those_that_share_its_words():
    check, vouched = LanguageCheck("fr"), set()
    assert not check.is_wrong("Cette question sera résolue ce soir par les ministres.", vouched)
    assert not check.is_wrong("La question sera résolue ce soir.", vouched)
    assert check.is_wrong("The question will be settled this evening by the ministers.", vouched)


def test_corpus_text_stays_text_in_the_report(job, cli, tmp_path):
    assert cli("report", job.id).returncode == 0
    tags, text = Counter(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.update([tag])
    parser.handle_data = text.append
    parser.feed((tmp_path / f"{job.id}.html").read_text())
    assert "Run <script>alert(1)</script> now." in text
    assert (tags["script"], tags["img"]) == (0, 4)
    assert tags["mark"] > 0
