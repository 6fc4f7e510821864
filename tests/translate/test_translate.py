"""The whole job, with t5-small."""

import json
import signal
from pathlib import Path

import pytest

import corpusmill
from corpusmill_workers.errors import IncompleteJobError, OutputError
from corpusmill_workers.translate.translator import Translator
from support.cluster import wait_until
from support.models import SAMPLE, T5_SMALL

GERMAN = ["--from", "en", "--to", "de", "--model", T5_SMALL]
LINES = SAMPLE.read_text().splitlines()


def translate(source, output=None, **options):
    return corpusmill.translate(
        source, output, from_language="en", to_language="de", model=T5_SMALL, **options
    )


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_the_cluster_gives_the_bytes_of_the_calling_process(cluster, cli, tmp_path):
    cluster.lease = 15
    cluster.aggregator(), cluster.worker(), cluster.worker()
    job = ["translate", SAMPLE, *GERMAN, "--chunk-size", 4]
    detached = cli(*job, "--detach", **cluster.environment)
    translate(SAMPLE, tmp_path / "here.jsonl", chunk_size=4, store=tmp_path / "other")
    summary = json.loads(cli(*job, "-o", "there.jsonl", "--json", **cluster.environment).stdout)
    for name in ("jsonl", "rejects.jsonl", "manifest.json"):
        assert (tmp_path / f"there.{name}").read_bytes() == (tmp_path / f"here.{name}").read_bytes()
    rows = read_rows(tmp_path / "there.jsonl")
    assert (summary["job"], summary["rows"]) == (detached.stdout.strip(), len(rows))
    assert rows[0]["drop_rate"] == 0.04 < rows[-1]["drop_rate"]
    assert all(row["target"] == LINES[row["line"] - 1] for row in rows)
    assert "Klavier" in next(row["source"] for row in rows if row["line"] == 2)
    assert "piano" not in cluster.logs()


def test_ctrl_c_loses_no_chunk_and_the_same_command_resumes(cluster, cli, tmp_path):
    job = ["translate", SAMPLE, *GERMAN, "--chunk-size", 2, "--variants", 2, "--broker", ""]
    process = cluster.spawn(*job, "-o", tmp_path / "out.tsv")
    wait_until(lambda: any(each.chunks_done >= 3 for each in corpusmill.jobs()))
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert "the same command resumes" in process.log.read_text()
    [stopped] = corpusmill.jobs()
    assert stopped.state == "unfinished"
    results = {path: path.read_bytes() for path in tmp_path.rglob("result/*/[0-9]*")}

    refused = cli("export", stopped.job, "-o", "early.jsonl")
    assert (refused.returncode, "--partial" in refused.stderr) == (1, True)
    early = json.loads(cli("export", stopped.job[:5], "-o", "e.tsv", "--partial", "--json").stdout)
    assert early["lines"]["not_done"] == len(LINES) - 2 * len(results)

    assert cli(*job, "-o", "out.tsv").returncode == 0
    assert {path: path.read_bytes() for path in results} == results
    assert (tmp_path / "out.tsv").read_text().startswith((tmp_path / "e.tsv").read_text())
    assert json.loads(cli("status", stopped.job, "--json").stdout)["state"] == "done"
    assert cli("delete", stopped.job).returncode == 0
    assert stopped.job not in cli("jobs").stdout


def test_hard_lines_are_each_translated_whole_or_rejected_with_a_reason(tmp_path):
    lines = [
        *["", "   ", "\u00a0", "-", "***"],
        "Hi Petra. The oven is broken. Dinner will be late.",
        "red kite, " * 800,
        "Ms Şimşek drew a 🦉 beside 鸽.",
        "Was <s>forty</s> thirty euros; <pad> and [SEP] are just text.",
        "The ferry left.\u2028We waved.",
        "The ferry left.\u2028We waved.",
        "Name:\tPetra is ‹here›",
    ]
    summary = translate(lines, tmp_path / "out.txt", variants=1, drop_rate=0).summary
    assert summary.lines == {"kept": 4, "blank": 5, "rejected": 3}
    assert {row["line"]: row["reason"] for row in read_rows(summary.rejects)} == {
        7: "too_long",
        8: "unknown_characters",
        11: "repeated_line",
    }
    german, english = (Path(path).read_text().splitlines() for path in summary.outputs)
    assert [Path(path).name for path in summary.outputs] == ["out.de", "out.en"]
    assert english[2] == "The ferry left. We waved."
    assert len(german) == len(english) == 4
    assert all(text in german[1] for text in ("<s>", "</s>", "<pad>", "[SEP]"))
    assert all(word in german[0] for word in ("Petra", "Ofen", "spät"))


def test_export_options_decode_nothing_again(tmp_path, monkeypatch):
    lines = [*LINES[:3], LINES[0]]
    job = translate(lines, chunk_size=2)
    monkeypatch.delattr(Translator, "translate")
    everything = list(translate(lines, chunk_size=2).rows(keep_all=True))
    assert [(row["line"], row["variant"]) for row in everything] == [
        (line, variant) for line in (1, 2, 3, 4) for variant in range(4)
    ]
    assert [row["source"] for row in everything[:4]] == [row["source"] for row in everything[12:]]
    kept = [(row["source"], row["target"]) for row in job.rows()]
    assert kept == list(dict.fromkeys((row["source"], row["target"]) for row in everything))
    shards = job.export(tmp_path / "out.jsonl", keep_all=True, shard_rows=10).outputs
    assert [row for shard in shards for row in read_rows(shard)] == everything


def test_other_columns_are_carried_and_an_input_is_never_overwritten(tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text(
        '{"text": "It is raining.", "source": "web"}\n{"text": "Good night.", "n": 2}\n'
    )
    job = translate(source, variants=1)
    assert [(row["input_source"], row["n"]) for row in job.rows()] == [("web", None), (None, 2)]
    with pytest.raises(OutputError):
        corpusmill.open_job(job.id).export(source)


def test_a_damaged_result_is_never_exported_and_the_same_call_mends_it(tmp_path):
    job = translate(LINES[:6], tmp_path / "first.jsonl", chunk_size=2)
    results = tmp_path / "store/jobs" / job.id / "result/translate"
    (results / "0").write_bytes((results / "0").read_bytes()[:-9])
    (results / "2").unlink()
    with pytest.raises(corpusmill.CorpusmillError, match="2 of the results"):
        job.export(tmp_path / "second.jsonl")
    assert not list(tmp_path.glob("second*"))
    (results / "1").write_bytes(b"")
    translate(LINES[:6], tmp_path / "second.jsonl", chunk_size=2)
    assert (tmp_path / "second.jsonl").read_bytes() == (tmp_path / "first.jsonl").read_bytes()


def test_a_cancelled_job_resumes():
    def cancel(now):
        if now.activity == "translate" and now.done:
            corpusmill.open_job(corpusmill.jobs()[0].job).cancel()

    with pytest.raises(IncompleteJobError, match="cancelled"):
        translate(LINES[:8], chunk_size=2, progress=cancel)
    assert corpusmill.open_job(corpusmill.jobs()[0].job).resume().chunks_done == 4


def test_an_empty_input_gives_an_empty_output(cli, tmp_path):
    done = cli("translate", "-", "-o", "out.tsv", *GERMAN, text="")
    assert (done.returncode, (tmp_path / "out.tsv").read_text()) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt"),
        (["latin.txt"], "line 2"),
        ([SAMPLE, "--model", "./nowhere"], "There is no model folder ./nowhere"),
        ([SAMPLE, "--model", "corpusmill/no-such-model"], "give a folder with --model"),
        ([SAMPLE, "--to", "zz"], "not a language code"),
        ([SAMPLE, "--variants", 0], "--variants: "),
        ([SAMPLE, "--drop-rate", 0.5], "--fixed-rate"),
        ([SAMPLE, "--detach"], "--detach needs a cluster"),
        ([SAMPLE, "-o", "out.xlsx"], "xlsx"),
    ],
)
def test_bad_usage_is_refused_before_any_job_exists(cli, tmp_path, arguments, message):
    (tmp_path / "latin.txt").write_bytes(b"Fine.\nCaf\xe9 closed.\n")
    done = cli("translate", "-o", "out.jsonl", *GERMAN, *arguments, HF_HUB_OFFLINE="1")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert corpusmill.jobs() == []
