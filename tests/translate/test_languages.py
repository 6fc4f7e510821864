"""Each family's tokens and tags, against its tokenizer in transformers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import transformers

import corpusmill
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import LanguageError, ModelError
from corpusmill_workers.jobs.interpreter import tuned_for_overlap
from corpusmill_workers.translate.direction import find_direction
from support.models import (
    T5_SMALL,
    downloaded,
    save_marian_tokenizer,
    save_random_model,
    train_pieces,
)

TEXT = "The ferry leaves twice a day."
NLLB_TAGS = ["eng_Latn", "deu_Latn", "zho_Hans", "zho_Hant", "arb_Arab", "ary_Arab"]


def save_tokenizer(name, folder):
    if name.startswith("marian"):
        tags = (
            [">>por<<", ">>pt_BR<<", ">>spa<<", ">>cmn<<", ">>cmn_Hans<<"]
            if name == "marian-many"
            else []
        )
        save_marian_tokenizer(folder, tags, source_lang="en", target_lang="roa" if tags else "de")
        return "marian"
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *train_pieces(folder / "pieces")]
    numbered, scored = {p: i for i, p in enumerate(pieces)}, [(piece, -1.0) for piece in pieces]
    (folder / "words.json").write_text(json.dumps(numbered))
    tokenizer = {
        "m2m": lambda: transformers.M2M100Tokenizer(
            str(folder / "words.json"), str(folder / "pieces")
        ),
        "nllb": lambda: transformers.NllbTokenizer(numbered, [], extra_special_tokens=NLLB_TAGS),
        "mbart": lambda: transformers.MBartTokenizer(vocab=scored),
        "mbart50": lambda: transformers.MBart50Tokenizer(vocab=scored),
    }[name]()
    tokenizer.save_pretrained(folder)
    return "mbart" if "mbart" in name else "m2m_100"


@pytest.fixture
def model(tmp_path):
    def make(name):
        if "/" in name:
            return downloaded(name)
        save_random_model(save_tokenizer(name, tmp_path), tmp_path, vocab_size=400)
        return tmp_path

    return make


def direction(folder, source, target, prefix=None):
    checkpoint = Checkpoint(folder)
    tokenizer = load_tokenizer(checkpoint)
    return tokenizer, find_direction(checkpoint, tokenizer, source, target, prefix)


@pytest.mark.parametrize(
    ("name", "languages", "their_source", "their_prefix", "prompt"),
    [
        (T5_SMALL, ("eng", "de-AT"), None, "translate English to German: ", None),
        ("facebook/bart-base", ("en", "de"), None, "", None),
        ("marian", ("en-GB", "deu"), None, "", None),
        ("marian-many", ("en", "pt"), None, ">>por<< ", None),
        ("marian-many", ("en", "pt-BR"), None, ">>pt_BR<< ", None),
        ("marian-many", ("en", "zh-CN"), None, ">>cmn_Hans<< ", None),
        ("m2m", ("fr", "de"), "fr", "", ["</s>", "__de__"]),
        ("nllb", ("de", "zh-TW"), "deu_Latn", "", ["</s>", "zho_Hant"]),
        ("nllb", ("en", "ar"), "eng_Latn", "", ["</s>", "arb_Arab"]),
        ("mbart", ("fr", "de"), "fr_XX", "", ["de_DE"]),
        ("mbart50", ("fr", "zh"), "fr_XX", "", ["</s>", "zh_CN"]),
    ],
)
def test_input_is_tagged_as_transformers_tags_it(
    model, name, languages, their_source, their_prefix, prompt
):
    folder = model(name)
    ours, found = direction(folder, *languages)
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    if their_source:
        theirs.src_lang = their_source
    before, after = ours.frame(found.source_tag)
    [ids] = ours.encode([found.prefix + TEXT])
    assert [*before, *ids, *after] == theirs(their_prefix + TEXT).input_ids
    assert found.prompt == (prompt and tuple(theirs.convert_tokens_to_ids(prompt)))
    assert ours.decode([[*ours.encode([TEXT])[0], *after]]) == [TEXT]


@pytest.mark.parametrize(
    ("name", "languages", "message"),
    [
        (T5_SMALL, ("en", "zz"), "'zz' is not a language code"),
        (T5_SMALL, ("de", "en"), "lists en to de, en to fr, en to ro, not de to en"),
        ("marian", ("de", "en"), "--from de is not a language of this model. Choose from: en"),
        ("marian-many", ("en", "de"), "Choose from: cmn, cmn_Hans, por, pt_BR, spa"),
        ("nllb", ("en", "zh"), "ambiguous for this model. Choose from: zho_Hans, zho_Hant"),
    ],
)
def test_a_language_that_is_not_certain_is_refused_with_the_choices(
    model, name, languages, message
):
    with pytest.raises(LanguageError, match=message):
        direction(model(name), *languages)


def test_a_language_model_is_refused():
    with pytest.raises(ModelError, match="cannot translate"):
        direction(downloaded("distilbert/distilgpt2"), "en", "de")


@pytest.mark.parametrize("name", [T5_SMALL, "facebook/bart-base", "mbart50"])
def test_text_that_spells_a_special_token_is_only_text(model, name):
    tokenizer = load_tokenizer(Checkpoint(model(name)))
    [ids] = tokenizer.encode(
        ["Was <s>forty</s> thirty; <pad> and <extra_id_0> de_DE are just text."]
    )
    assert set(ids) & tokenizer.special.keys() <= {tokenizer.unknown}
    assert tokenizer.decode([ids])[0].endswith("t.")


def test_an_unknown_character_is_one_token_beside_special_token_text(model):
    tokenizer = load_tokenizer(Checkpoint(model(T5_SMALL)))
    whole, *parts = tokenizer.encode(["an 🦉 <pad>", "an 🦉", "<pad>"])
    assert whole == parts[0] + parts[1]


def test_the_unknown_token_is_known_by_any_name(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bart"}')
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"]
    transformers.BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(tmp_path)
    tokenizer = load_tokenizer(Checkpoint(tmp_path))
    assert (tokenizer.unknown, tokenizer.encode(["a 🦉"])) == (1, [[5, 1]])


def test_two_chunks_in_flight_each_get_their_own_languages_tag(model):
    tokenizer = load_tokenizer(Checkpoint(model("nllb")))
    tags = NLLB_TAGS[:2] * 100

    def prepare(tag):
        return tokenizer.frame(tag), tokenizer.encode([f"{TEXT} </s>"] * 20)

    with tuned_for_overlap, ThreadPoolExecutor(2) as threads:
        assert list(threads.map(prepare, tags)) == list(map(prepare, tags[:2])) * 100


@pytest.mark.parametrize("name", ["marian", "nllb"])
def test_a_model_folder_is_copied_to_the_store_run_and_deleted(model, name, tmp_path):
    folder = model(name)
    (folder / "modeling.py").write_text("raise SystemExit")
    job = corpusmill.translate([TEXT], from_language="en", to_language="de", model=folder)
    assert [row["variant"] for row in job.rows(keep_all=True)] == [0, 1, 2, 3]
    assert {path.suffix for path in tmp_path.glob("store/models/*/files/*")} & {
        ".safetensors",
        ".py",
    } == {".safetensors"}
    job.delete()
    assert not list(tmp_path.glob("store/*/*"))
