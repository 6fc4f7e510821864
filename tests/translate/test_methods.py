"""Each way of making variants, as a whole job."""

import json
from pathlib import Path

import pytest

import corpusmill
from corpusmill_workers.errors import UsageError
from corpusmill_workers.jobs.spec import parse_spec
from support.models import SAMPLE, T5_SMALL, downloaded

LINES = SAMPLE.read_text().splitlines()[:6]


def translate(output=None, lines=LINES, model=T5_SMALL, **options):
    return corpusmill.translate(
        lines, output, from_language="en", to_language="de", model=model, **options
    )


def test_a_released_job_keeps_its_spec_and_so_its_id():
    [stored] = (Path(__file__).parents[1] / "stores/format-1").rglob("spec.json")
    assert parse_spec(stored.read_bytes()).serialised() == stored.read_bytes()
    job = translate(drop_rate=0.09, lines=[])
    assert (
        json.loads(job._stored.spec.serialised())["decoding"]
        == (json.loads(stored.read_bytes())["decoding"])
    )


def test_sampling_steers_the_temperature_and_says_so(tmp_path):
    job = translate(tmp_path / "out.jsonl", method="sample", top_k=8, target_bleu=10, chunk_size=1)
    rows = list(job.rows(keep_all=True))
    assert rows[0]["temperature"] == 0.4 < rows[-1]["temperature"]
    assert {row["drop_rate"] for row in rows} == {0}
    assert set(job.summary.measures) == {"temperature", "pairwise_bleu"}
    assert "4 samples" in job.status().description
    decoding = json.loads(Path(job.summary.manifest).read_text())["spec"]["decoding"]
    assert (decoding["method"], "drop_rate" in decoding) == ("sample", False)


def test_pruned_variants_differ_and_still_translate():
    rows = list(translate(method="prune").rows(keep_all=True))
    assert {row["drop_rate"] for row in rows} == {0.25}
    assert len({row["source"] for row in rows}) > len(LINES)
    assert all("Klavier" in row["source"] for row in rows if row["line"] == 2)


def test_contrast_leaves_fewer_duplicates_at_the_same_rate():
    plain, parted = (len(list(translate(contrast=each).rows())) for each in (0, 10))
    assert parted > 1.3 * plain


def test_several_models_take_the_variants_in_turn(tmp_path):
    french = tmp_path / "french"
    french.mkdir()
    for path in downloaded(T5_SMALL).iterdir():
        if path.name in ("model.safetensors", "tokenizer.json"):
            (french / path.name).symlink_to(path)
    config = (downloaded(T5_SMALL) / "config.json").read_text()
    (french / "config.json").write_text(config.replace("English to German", "English to French"))
    job = translate(lines=["Thank you."], model=[T5_SMALL, french], variants=3, drop_rate=0.01)
    rows = list(job.rows(keep_all=True))
    assert ["erci" in row["source"] for row in rows] == [False, True, False]
    assert [row["model"].startswith(T5_SMALL) for row in rows] == [True, False, True]
    assert "4 variants" not in translate(lines=[], model=[T5_SMALL] * 2).status().description
    job.delete()
    assert not list((tmp_path / "store").glob("models/*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "noise"}, "--method: "),
        ({"temperature": 0.5}, "--temperature is for --method sample, not dropout"),
        ({"method": "sample", "drop_rate": 0.04}, "--drop-rate is for --method dropout or prune"),
        ({"method": "sample", "beam": 4}, "sampling has no beam"),
        ({"method": "sample", "temperature": 2}, "--max-temperature 1.2"),
        ({"method": "prune", "max_drop_rate": 0.7}, "up to 0.5"),
        ({"contrast": 2, "drop_rate": 0, "fixed_rate": True}, "cannot be 0"),
        ({"contrast": 2, "variants": 1}, "--variants above 1"),
        ({"model": [T5_SMALL] * 3, "variants": 2}, "some of the 3 models"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        translate(**options)
    assert corpusmill.jobs() == []
