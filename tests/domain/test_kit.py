import json
import shutil
from pathlib import Path

import pytest
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

import corpusmill
from corpusmill import errors
from corpusmill_workers.domain.kit import KitSettings
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.classifier import PairJudge, SentenceJudge
from corpusmill_workers.engine.loading import load_judge


def test_a_translator_learns_from_nothing_and_translate_can_use_it(toy):
    pairs = [toy.new_pair() for _ in range(20)]
    options = {"from_language": "en", "to_language": "fr", "variants": 1, "drop_rate": 0}
    job = corpusmill.translate([en for en, _ in pairs], model=toy.folder / "translator", **options)
    assert sum((row["target"], row["source"]) in pairs for row in job.rows()) >= 18
    assert toy.translator_job.summary.lines == {"learnt": 1200, "blank": 0, "too_long": 0}


def test_a_kit_is_ordinary_models_with_a_card_and_thresholds(kit):
    AutoModelForCausalLM.from_pretrained(kit.folder / "generator")
    figures, settings = kit.job.summary.measures, KitSettings.read(kit.folder)
    assert figures["terms"] == figures["terms_found"] == 6  # "All" is a stop word.
    assert figures["domain_auc"] > 0.95
    assert figures["truncated_auc"] > 0.9
    assert settings.pair_threshold == figures["pair_threshold"]
    assert kit.job.id in (kit.folder / "README.md").read_text()


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-4), ("auto", 0.02)])
def test_transformers_gives_a_sentence_the_score_that_we_do(kit, precision, tolerance):
    folder, texts = kit.folder / "discriminator", ["Men fear pain in trains.", "Men fear taxes."]
    tokens = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    wanted = AutoModelForSequenceClassification.from_pretrained(folder)(**tokens).logits.sigmoid()
    scores = load_judge(SentenceJudge, Checkpoint(folder), "cpu", precision).score(texts)
    assert scores == pytest.approx(wanted[:, 0].tolist(), abs=tolerance)


def test_a_pair_scores_the_same_alone_as_among_longer_ones(toy, kit):
    judge = load_judge(PairJudge, Checkpoint(kit.folder / "pair_classifier"), "cpu")
    pairs = [("Men fear pain.", "Les hommes craignent douleur."), toy.new_pair(), toy.new_pair()]
    assert judge.score(pairs) == pytest.approx([judge.score([pair])[0] for pair in pairs], abs=2e-4)


def test_workers_train_a_kit_with_trees_from_a_plain_list(toy, cluster, cli, tmp_path):
    cluster.aggregator()
    cluster.worker(queue="generate,train")
    english, french = toy.training["parallel"]
    files = {"terms.txt": ["fever", "cough"], "corpus.txt": toy.corpus, "en": english, "fr": french}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    models = ("translator", "generator", "discriminator", "classifier")
    command = "train domain --terms terms.txt --corpus corpus.txt --parallel en fr -o kit "
    command += (
        "--from en --to fr --trees --rounds 0 --sentences 100 --fakes 10 --classifier-pairs 10"
    )
    done = cli(
        *command.split(),
        *(f"--{name}={toy.training[name]}" for name in models),
        **cluster.environment,
    )
    assert done.returncode == 0, done.stderr
    assert "no translations to steer by" in done.stderr
    assert KitSettings.read(tmp_path / "kit").trees


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda _: {"terms": ["nephritis"]}, errors.InputError, "0 whole sentences.*nephritis"),
        (
            lambda given: {"parallel": (given["parallel"][0], given["parallel"][1][1:])},
            errors.InputError,
            "--parallel: .* 600 lines.* 599",
        ),
        (lambda given: {"general": given["general"][::-1]}, errors.LanguageError, "not in en"),
        (lambda _: {"parser": "en_absent_sm"}, errors.ModelError, "spacy download en_absent_sm"),
        (
            lambda _: {"parser": "en_core_web_sm", "from_language": "de"},
            errors.UsageError,
            "another language",
        ),
        (lambda given: {"generator": given["classifier"]}, errors.ModelError, "--generator"),
        (lambda _: {"rounds": -1}, errors.UsageError, "--rounds"),
    ],
)
def test_a_hopeless_run_is_refused_before_it_starts(toy, tmp_path, change, error, message):
    options = toy.training | {"store": tmp_path / "store"} | change(toy.training)
    with pytest.raises(error, match=message):
        corpusmill.train_domain(toy.corpus, **options)
    assert corpusmill.jobs(store=options["store"]) == []


def test_a_kit_with_edited_terms_generates_from_them(kit, tmp_path):
    edited = shutil.copytree(kit.folder, tmp_path / "edited")
    term = {"name": "Cough", "written": "cough", "translations": ["toux"]}
    (edited / "terms.jsonl").write_text(f"\ufeff{json.dumps(term)}\r\n\r\n")
    job = corpusmill.generate(edited, count=5, domain_threshold=0, pair_threshold=0)
    assert [row["terms"] for row in job.rows()] == [["Cough"]] * 5
    (edited / "terms.jsonl").write_text("cough")
    with pytest.raises(errors.ModelError, match=r"terms\.jsonl, line 1"):
        corpusmill.generate(edited, count=5)


def test_the_files_of_a_format_1_kit_still_serve(kit, tmp_path):
    stored = shutil.copytree(kit.folder, tmp_path / "stored")
    shutil.copytree(Path(__file__).parents[1] / "stores/kit-1", stored, dirs_exist_ok=True)
    job = corpusmill.generate(stored, count=3, domain_threshold=0, pair_threshold=0)
    assert len(list(job.rows())) == 3


def test_writing_over_a_model_removes_its_parts_and_no_other_file(toy, tmp_path):
    (tmp_path / "model/.corpusmill-left").mkdir(parents=True)
    toy.translator_job.export(tmp_path / "model")
    for name in ("source.spm", "notes.txt"):
        (tmp_path / "model" / name).touch()
    toy.translator_job.export(tmp_path / "model")
    left = {path.name for path in (tmp_path / "model").iterdir()}
    assert left & {"source.spm", "notes.txt", ".corpusmill-left"} == {"notes.txt"}


def test_a_folder_that_is_no_kit_or_a_later_one_is_refused(kit, tmp_path):
    with pytest.raises(errors.ModelError, match="is not a kit"):
        corpusmill.generate(kit.folder / "generator", count=1)
    later = shutil.copytree(kit.folder, tmp_path / "later")
    (later / "kit.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(errors.StoreError, match=r"(?i)upgrade"):
        corpusmill.generate(later, count=1)
