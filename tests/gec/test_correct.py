import json
import shutil
from types import SimpleNamespace

import pytest
from safetensors.torch import load_file, save_file

import corpusmill
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.errors import LanguageError, ModelError, OutputError
from corpusmill_workers.gec.corrector import Corrector
from corpusmill_workers.gec.edits import certainty
from corpusmill_workers.gec.folder import CorrectorSettings
from support.models import T5_SMALL, downloaded


def corrected(lines, model, **options):
    return [row["corrected"] for row in corpusmill.correct(lines, model=model, **options).rows()]


def test_lines_come_back_with_only_their_errors_changed(trained):
    cases = {
        "She bought three lemon.": "She bought three lemons.",
        "He walk to work. " * 40 + "They was late.": "He walks to work. " * 40 + "They were late.",
        "  Dear {name},\tyour order  have shipped.": "  Dear {name},\tyour order  has shipped.",
        "We were late.": "We were late.",
        "": "",
        " *** ": " *** ",
    }
    assert corrected(list(cases), trained.model) == list(cases.values())


def test_tokenised_text_stays_tokenised(trained):
    lines = ["Dear cook , your order have shipped .", "He walk to work ."]
    right = ["Dear cook , your order has shipped .", "He walks to work ."]
    assert corrected(lines, trained.model) == right


def test_every_format_comes_from_one_decoding(trained, tmp_path):
    job = corpusmill.correct(["We were\u2028late.", "They was late."], model=trained.model)
    for name in ("a.txt", "b.jsonl", "c.m2", "d.diff"):
        assert job.export(tmp_path / name).lines == {"corrected": 1, "unchanged": 1}
    assert (tmp_path / "a.txt").read_text() == "We were late.\nThey were late.\n"
    assert (tmp_path / "d.diff").read_text() == "2: They [-was-]{+were+} late.\n"
    assert (tmp_path / "c.m2").read_text() == (
        "S We were late .\nA -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0\n\n"
        "S They was late .\nA 1 2|||R:OTHER|||were|||REQUIRED|||-NONE-|||0\n\n"
    )
    row = json.loads((tmp_path / "b.jsonl").read_text().splitlines()[1])
    assert 0.5 < row["edits"][0].pop("confidence") <= 1
    edit = {"start": 5, "end": 8, "original": "was", "replacement": "were", "type": "R:OTHER"}
    assert row == {
        "line": 2,
        "text": "They was late.",
        "corrected": "They were late.",
        "edits": [edit],
    }
    with pytest.raises(OutputError, match=r"not written as \.parquet"):
        job.export(tmp_path / "e.parquet")


def test_it_is_a_filter_that_leaves_no_files(trained, cli, tmp_path):
    done = cli("correct", "--model", trained.model, text="They was late.\r\n\r\nWe were here.")
    assert (done.returncode, done.stdout) == (0, "They were late.\n\nWe were here.\n")
    assert [path.name for path in tmp_path.iterdir()] == ["store"]


def test_the_critic_keeps_sound_sentences_from_the_decoder(toy, trained):
    corrector = Corrector(Checkpoint(trained.model), CorrectorSettings(min_suspicion=0.5))
    wrong = [first for first, second in toy.dev if first != second]
    for lines, least, most in ((toy.clean[:100], 0, 0.15), (wrong, 0.85, 1)):
        verdicts = [each for (each,) in corrector.examine(lines, "sco")]
        assert least <= sum(each.probability > 0 for each in verdicts) / len(lines) <= most
        apart = corrector.critic.suspicions(lines)
        assert [each.suspicion for each in verdicts] == pytest.approx(apart, abs=0.05)


def test_a_sentence_short_of_the_least_certainty_stays_unless_the_critic_is_off():
    """t5-small is told to translate, which gives edits of many confidences."""
    plain = CorrectorSettings(prefix="translate English to German: ")
    corrector = Corrector(Checkpoint(downloaded(T5_SMALL)), plain)

    def edits(settings):
        corrector.settings = settings
        lines = ["Petra sleeps in Berlin.", "Petra was rather late."]
        return sorted((each.edits for (each,) in corrector.examine(lines, "en")), key=certainty)

    doubtful, surer = edits(plain)
    strict = plain.model_copy(update={"min_certainty": certainty(surer)})
    assert doubtful and edits(strict) == [doubtful, surer]
    corrector.critic = SimpleNamespace(suspicions=lambda texts: [0.5] * len(texts))
    assert edits(strict) == [[], surer]


def test_a_folder_from_before_the_critic_marked_tokens_still_corrects(trained, tmp_path):
    old = shutil.copytree(trained.model, tmp_path / "old")
    settings = json.loads((old / "corrector.json").read_text())
    assert settings.pop("min_doubt") > 0
    settings.pop("min_certainty", None)
    (old / "corrector.json").write_text(json.dumps(settings))
    weights = load_file(trained.model / "critic.safetensors")
    head = {name: each for name, each in weights.items() if name.startswith("head.")}
    assert head.keys() < weights.keys()
    save_file(head, old / "critic.safetensors")
    assert corrected(["They was late."], old) == ["They were late."]


def test_any_model_leaves_addresses_numbers_and_foreign_characters_alone():
    """t5-small as it comes is no corrector, and here it is told to translate."""
    kept = [
        "388417",
        "20,095",
        "https://example.org/teh-list",
        "Şimşek",
        "🦉",
        "鸽",
        "<pad>",
        "{x}",
    ]
    lines = [f"The dog saw {each} and the cat." for each in kept]
    options = {"prefix": "translate English to German: "}
    outputs = corrected([*lines, "red kite, " * 200], T5_SMALL, **options)
    assert all(each in output for each, output in zip(kept, outputs, strict=False))
    assert outputs[: len(lines)] != lines


def test_an_unfit_model_is_refused(toy, trained, tmp_path):
    with pytest.raises(LanguageError, match="corrects sco, not zh"):
        corrected(["你好"], trained.model, lang="zh")
    with pytest.raises(LanguageError, match="corrects en, not zh"):
        corrected(["你好"], None, lang="zh")
    with pytest.raises(LanguageError, match="lacks most of the words"):
        corrected(["我们明天在学校的门口见面。"], T5_SMALL)
    with pytest.raises(ModelError, match="cannot correct"):
        corrected(["We were late."], toy.folder / "bert")
    damaged = shutil.copytree(trained.model, tmp_path / "damaged")
    (damaged / "critic.safetensors").write_bytes(b"torn")
    with pytest.raises(ModelError, match="--no-critic"):
        corrected(["They was late."], damaged)
    assert corrected(["They was late."], damaged, critic=False) == ["They were late."]
