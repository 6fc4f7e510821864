import json

import pytest

import corpusmill
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.errors import InputError, LanguageError, ModelError, OutputError
from corpusmill_workers.gec.corrector import Corrector
from corpusmill_workers.gec.folder import CorrectorSettings
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.results import result, rows
from corpusmill_workers.jobs.store import Store
from support.models import T5_SMALL

CHINESE = ["我们明天在学校的门口见面。"] * 1200


def test_a_tiny_model_learns_through_every_stage(toy, trained):
    job = StoredJob(Store(trained.store), trained.job.id)
    for stage in ("fixer-0", "breaker-1"):
        header = result(job, stage).header
        tenth, losses = len(header["losses"]) // 10 + 1, header["losses"]
        assert sum(losses[-tenth:]) < sum(losses[:tenth]), stage
    assert result(job, "critic-0").header["confident"] > 50
    assert result(job, "breaker-1").header["rows"] > 20
    assert len(rows(job, "break-1")) > 5
    assert result(job, "fixer-2").header["rows"] == 100
    assert job.store.names(job.key("checkpoints")) == []

    rounds = list(trained.job.rows())
    kept = next(each for each in rounds if each["kept"])
    assert [each["round"] for each in rounds] == [0, 1, 2]
    assert kept["f0.5"] == max(each["f0.5"] for each in rounds) > 80
    corrected = corpusmill.correct([wrong for wrong, _ in toy.dev], model=trained.model).rows()
    lines = [row["corrected"] for row in corrected]
    score = corpusmill.evaluate_gec(lines, toy.folder / "dev.tsv", lang="sco")
    assert score.f_half == kept["f0.5"]


def test_the_result_is_an_ordinary_model_with_a_card(trained):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(trained.model)
    model = AutoModelForSeq2SeqLM.from_pretrained(trained.model)
    output = model.generate(tokenizer("They was late.", return_tensors="pt").input_ids)
    assert tokenizer.decode(output[0], skip_special_tokens=True).split()[:2] == ["They", "were"]
    card = (trained.model / "README.md").read_text()
    assert "| first fixer |" in card
    assert "| labelled pairs | 100 |" in card
    assert str(trained.store.parent) not in card


def test_workers_train_from_a_bert_with_a_separate_critic_and_no_unlabelled_text(
    toy, cluster, cli, tmp_path
):
    cluster.aggregator()
    cluster.worker(queue="correct,train")
    options = toy.training | {"broker": cluster.broker, "store": cluster.store}
    options |= {"critic": toy.folder / "bert", "pairs": 8000, "rounds": 0, "round_lines": 100}
    options["model"] = options["critic"]
    spelled = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    (tmp_path / "more.txt").write_text("We were late.\n")
    clean = [toy.folder / "clean.txt", "more.txt"]
    done = cli("train", "gec", "--clean", *clean, "-o", "model", "--json", *spelled)
    assert done.returncode == 0, done.stderr
    assert "1,501 lines" in (tmp_path / "model/README.md").read_text()
    assert "encoder" in json.loads((tmp_path / "model/critic.json").read_text())

    where = {"broker": cluster.broker, "store": cluster.store}
    job = corpusmill.correct(toy.clean[:20], model=json.loads(done.stdout)["job"], **where)
    assert sum(row["corrected"] == row["text"] for row in job.rows()) >= 18
    assert_it_is_a_tagger(tmp_path / "model")

    # With no rounds to feed, none of the clean text is withheld from the fixer.
    stored = StoredJob(Store(cluster.store), json.loads(done.stdout)["job"])
    assert result(stored, "survey").header["sentences"] > 1300


def assert_it_is_a_tagger(folder):
    from transformers import pipeline

    wrong = ["They was late.", "The cook were here.", "She bought three lemon."]
    right = ["They were late.", "The cook was here.", "She bought three lemons."]
    job = corpusmill.correct(wrong, model=folder, critic=False)
    assert [row["corrected"] for row in job.rows(min_confidence=0)] == right
    tags = pipeline("token-classification", str(folder))(wrong[0])
    assert [each["entity"] for each in tags] == ["keep", "replace", "keep", "keep"]

    fixer = Corrector(Checkpoint(folder), CorrectorSettings()).fixer
    assert fixer.sample(wrong, 1) == fixer.sample(wrong, 1)
    assert fixer.rewrite(["late " * 600]) == [None]
    with pytest.raises(ModelError, match="takes no prefix"):
        corpusmill.correct(wrong, model=folder, prefix="gec: ")


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"clean": ["We were late."] * 40}, InputError, "about 40 sentences"),
        ({"clean": ["7"] * 5000}, InputError, "about 0 sentences"),
        ({"unlabelled": ["We was late."]}, InputError, "--unlabelled holds"),
        ({"lang": "fi", "lang_settings": None}, LanguageError, "no settings for the language fi"),
        ({"lang": "zh", "lang_settings": None}, LanguageError, "does not look like zh"),
        (
            {"clean": CHINESE, "lang": "zh", "lang_settings": None, "model": T5_SMALL},
            LanguageError,
            "vocabulary of google-t5/t5-small",
        ),
        ({"mlm": T5_SMALL}, ModelError, "no masked language model"),
        ({"model": None}, ModelError, "Give --model"),
    ],
)
def test_a_hopeless_run_is_refused_before_it_starts(toy, changes, error, message):
    with pytest.raises(error, match=message):
        corpusmill.train_gec(**{"clean": toy.clean} | toy.training | changes)
    assert corpusmill.jobs() == []


def test_a_folder_of_other_files_is_not_written_into(toy):
    with pytest.raises(OutputError, match="holds other files"):
        corpusmill.train_gec(toy.clean, toy.folder, **toy.training)
