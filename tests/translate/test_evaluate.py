"""`evaluate bleu` and `evaluate diversity`."""

import json

import pytest
import sacrebleu

import corpusmill
from corpusmill.translation.sweep import Point, interpolate
from corpusmill_workers.errors import CorpusmillError, InputError
from corpusmill_workers.translate.translator import Translator
from support.models import SAMPLE, T5_SMALL

GERMAN = {"from_language": "en", "to_language": "de", "model": T5_SMALL}
TRUTH = ["The ferry left the harbour at noon.", "", "We waved until it was gone."]
FIRST = ["The ferry left the port at noon.", "", "We waved until it was gone."]
SECOND = ["At noon the ferry left the harbour.", "", "We waved until it had gone."]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_files_are_scored_as_sacrebleu_scores_them(cli, tmp_path):
    for name, lines in (("ref.txt", TRUTH), ("a.txt", FIRST), ("b.txt", SECOND)):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    done = cli("evaluate", "bleu", "a.txt", "b.txt", "--reference", "ref.txt", "--json")
    score = json.loads(done.stdout)
    assert score["outputs"][1] == {
        "name": "b.txt",
        "bleu": pytest.approx(sacrebleu.corpus_bleu(SECOND, [TRUTH]).score),
        "chrf": pytest.approx(sacrebleu.corpus_chrf(SECOND, [TRUTH]).score),
    }
    assert score["pairwise_bleu"] == pytest.approx(sacrebleu.corpus_bleu(FIRST, [SECOND]).score)


@pytest.mark.parametrize(
    ("manifest", "tag"),
    [('{"export": {"tag": "<BT>"}}', "<BT> "), ("{}", ""), ("[]", ""), ("", "")],
)
def test_a_tag_is_not_scored_and_another_tools_manifest_is_ignored(tmp_path, manifest, tag):
    (tmp_path / "out.manifest.json").write_text(manifest)
    output = write_rows(tmp_path / "out.jsonl", [{"source": tag + TRUTH[0]}])
    assert corpusmill.evaluate_bleu(output, references=[TRUTH[:1]]).chrf == 100


def test_a_long_file_is_scored_as_one_corpus():
    output, truths = FIRST * 400 + SECOND * 20, [TRUTH * 420, FIRST * 10 + TRUTH * 410]
    score = corpusmill.evaluate_bleu(output, references=truths)
    assert score.bleu == pytest.approx(sacrebleu.corpus_bleu(output, truths).score)
    assert score.chrf == pytest.approx(sacrebleu.corpus_chrf(output, truths).score)
    assert "nrefs:2" in score.signature


def test_a_jobs_rows_are_scored_by_variant_unless_some_are_missing(tmp_path):
    rows = [
        {"line": line + 1, "variant": variant, "source": texts[line], "target": "x"}
        for line in (0, 2)
        for variant, texts in enumerate((FIRST, SECOND))
    ]
    whole = corpusmill.evaluate_bleu(write_rows(tmp_path / "all.jsonl", rows), references=[TRUTH])
    listed = corpusmill.evaluate_bleu(FIRST, SECOND, references=[TRUTH])
    assert (whole.bleu, whole.pairwise_bleu) == (listed.bleu, listed.pairwise_bleu)
    with pytest.raises(InputError, match="--keep-all"):
        corpusmill.evaluate_bleu(write_rows(tmp_path / "kept.jsonl", rows[:3]))


@pytest.mark.parametrize(
    ("outputs", "references", "message"),
    [([FIRST], [], "--reference"), ([FIRST[:2]], [TRUTH], "has 2"), ([[], []], [], "no text")],
)
def test_what_cannot_be_scored_is_refused(outputs, references, message):
    with pytest.raises(CorpusmillError, match=message):
        corpusmill.evaluate_bleu(*outputs, references=references)


def test_quality_at_a_target_is_interpolated_and_never_extrapolated():
    points = [Point(0.5, 40, 20, 50, 8), Point(0.25, 60, 24, 54, 4)]
    assert interpolate(points, 55) == Point(0.3125, 55, 23, 53, 5)
    assert interpolate(points, 61) is None


def test_a_sweep_recommends_settings_that_translate_accepts(tmp_path, monkeypatch):
    english = SAMPLE.read_text().splitlines()[:4]
    plain = corpusmill.translate(english, variants=1, drop_rate=0, **GERMAN)
    german = [row["source"] for row in plain.rows(keep_all=True)]
    options = GERMAN | {"methods": ["dropout", "sample"], "variants": 2, "target_bleu": 70}
    sweep = corpusmill.evaluate_diversity(english, german, tmp_path / "plot.svg", **options)
    assert sweep.plain_bleu == pytest.approx(100)
    assert sweep.recommended == max(sweep.curves, key=lambda curve: curve.at_target.bleu)
    assert "sample" in (tmp_path / "plot.svg").read_text()
    for curve in sweep.curves:
        assert corpusmill.translate([], **GERMAN, **curve.settings).status().state == "done"
    monkeypatch.delattr(Translator, "translate")
    assert corpusmill.evaluate_diversity(english, german, **options) == sweep


@pytest.mark.parametrize(
    ("reference", "options", "message"),
    [
        (TRUTH[:2], {}, "aligned line by line"),
        (TRUTH, {"methods": ["noise"]}, "not one of dropout"),
        (TRUTH, {"output": "plot.docx"}, "ends in .svg"),
        (TRUTH, {"variants": 1}, "--variants of 2"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_decoding(reference, options, message):
    with pytest.raises(CorpusmillError, match=message):
        corpusmill.evaluate_diversity(FIRST, reference, **GERMAN, **options)
    assert corpusmill.jobs() == []


def test_blank_lines_that_end_only_one_file_are_not_scored():
    score = corpusmill.evaluate_bleu(FIRST, references=[TRUTH])
    assert corpusmill.evaluate_bleu(FIRST, references=[[*TRUTH, "", " "]]) == score
    assert corpusmill.evaluate_bleu([*FIRST, ""], references=[TRUTH]) == score


def test_chinese_is_noticed_and_a_tag_is_not_scored(tmp_path):
    chinese = corpusmill.evaluate_bleu(("今天下午会下大雨。",), references=[["今天下午会下小雨。"]])
    assert chinese.bleu > 50
    rows = [{"line": n, "variant": 0, "source": f"BT {text}"} for n, text in enumerate(TRUTH, 1)]
    (tmp_path / "x.manifest.json").write_text('{"export": {"tag": "BT"}}')
    tagged = write_rows(tmp_path / "x.jsonl", rows)
    assert corpusmill.evaluate_bleu(tagged, references=[TRUTH]).bleu == pytest.approx(100)
