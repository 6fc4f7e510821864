import json

import pytest

import corpusmill
from corpusmill import errors
from support.cluster import kill

COUNT = 300
LENIENT = {"domain_threshold": 0.01, "pair_threshold": 0.01, "beam": 1}


@pytest.fixture(scope="module")
def generated(kit, toy):
    output, where = toy.folder / "pairs.jsonl", {"store": toy.folder / "store", "broker": ""}
    return corpusmill.generate(kit.folder, output, count=COUNT, **LENIENT, **where)


def test_exactly_so_many_new_pairs_are_kept_and_each_honours_its_terms(generated, kit, toy):
    rows, term_base = list(generated.rows()), toy.training["terms"]
    learnt = {json.loads(line)[0] for line in (kit.folder / "sentences.jsonl").open()}
    assert len({row["source"] for row in rows} - learnt) == len(rows) == COUNT
    for row in rows:
        assert row["terms"]
        for term in row["terms"]:
            assert term.lower() in row["source"].lower()
            assert term_base[term][0] in row["target"]
    uses = [sum(row["terms"][0] == term for row in rows) for term in term_base if term != "All"]
    assert min(uses) > max(uses) / 2
    assert generated.summary.measures["kept"] == COUNT


def test_reports_show_scores_terms_and_training_curves(generated, kit, toy, tmp_path):
    for job, headings in [
        (generated, ["Pair score of each", "Term coverage", "The default filters"]),
        (kit.job, ["Training: generator-0", "Training: pair-classifier", "Results"]),
        (toy.translator_job, ["Training: "]),
    ]:
        job.report(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        assert [heading for heading in headings if f"<h2>{heading}" not in page] == []


def test_export_moves_the_thresholds_and_the_sides(generated, tmp_path):
    rows = list(generated.rows())
    high = sorted(row["pair_score"] for row in rows)[-30]
    summary = generated.export(tmp_path / "x.jsonl", pair_threshold=high, generated="target")
    strict = [json.loads(line) for line in (tmp_path / "x.jsonl").open()]
    assert 30 <= len(strict) < COUNT
    assert all(row["pair_score"] >= high and row["source"].startswith("Les") for row in strict)
    rejected = [json.loads(line) for line in (tmp_path / "x.rejects.jsonl").open()]
    assert all(row["pair_score"] < high for row in rejected if row["reason"] == "pair_score")
    assert summary.rejected["pair_score"] > 0
    with pytest.raises(errors.UsageError, match="never translated"):
        generated.export(tmp_path / "y.jsonl", domain_threshold=0)


def test_an_export_never_overwrites_the_kit(generated, kit):
    with pytest.raises(errors.OutputError, match="one of the inputs"):
        generated.export(kit.folder / "sentences.jsonl")


def test_workers_that_die_give_the_same_bytes(generated, kit, toy, cluster, cli, tmp_path):
    aggregator, doomed = cluster.aggregator(), cluster.worker(queue="generate")
    where = {"broker": cluster.broker, "store": cluster.store}
    job = corpusmill.generate(kit.folder, count=COUNT, detach=True, **LENIENT, **where)
    cluster.chunk_of(doomed)
    kill(doomed)
    cluster.worker(queue="generate")

    def restart(progress):
        if progress.done >= 2 and aggregator.poll() is None:
            kill(aggregator)  # The next one must recall which pairs there are.
            cluster.aggregator()

    job.wait(restart)
    assert cli("export", job.id, "-o", "pairs.jsonl", **cluster.environment).returncode == 0
    assert (tmp_path / "pairs.jsonl").read_bytes() == (toy.folder / "pairs.jsonl").read_bytes()


def test_a_collapse_stops_the_job_with_its_reason(kit, cli):
    done = cli("generate", kit.folder, "--count", 50, "--domain-threshold", 1, "-o", "x.tsv")
    assert done.returncode == 1
    assert "stopped at 0 of 50 pairs" in done.stderr
    assert "Lower --domain-threshold" in done.stderr
