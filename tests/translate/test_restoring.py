"""Characters that t5-small's vocabulary lacks, and the tables that stand in for a tokenizer."""

import random

import pytest

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.settings import Output
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.translate import translator
from corpusmill_workers.translate.codec import FEWEST_TEXTS, UNKNOWN, Codec
from corpusmill_workers.translate.spec import Direction
from support.models import SAMPLE, T5_SMALL, downloaded


class Saying:
    """An engine that answers with the tokens that it is given."""

    max_length = 512

    def generate(self, *_):
        return [[self.output]]


@pytest.fixture(scope="module")
def translate():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(translator, "load_engine", lambda *_: Saying())
        model = translator.Translator(Checkpoint(downloaded(T5_SMALL)), "cpu", "auto", 1)

    def run(line, language, said, log_probability=-1.0):
        model.engine.output = Output(model.tokenizer.encode([said])[0], log_probability, False)
        return model.translate([line], ("en", language), Direction())[0][0]

    return run


@pytest.mark.parametrize(
    ("line", "language", "said"),
    [
        ("Doctors in Austria", "de", "Ärzte in Österreich"),
        ("Older oil tankers", "de", "Ältere Öltanker"),
        ("Peña met Núñez.", "de", "Núñez traf Peña."),
        ("Piñera's office in Egypt", "de", "Piñeras Büro in Ägypten"),
        ("She drew a 🦉 today.", "de", "Sie malte eine 🦉 heute."),
        ("In Israel my sister works.", "fr", "À Israël, ma sœur est à l'œuvre."),
        ("Works of art", "fr", "Œuvres d'art"),
    ],
)
def test_a_character_comes_back_where_only_one_fits(translate, line, language, said):
    assert translate(line, language, said) == (said, None)


@pytest.mark.parametrize(
    ("line", "language", "said"),
    [
        ("Alvarez came.", "de", "Álvarez kam."),
        ("Peña came.", "de", "Pena kam."),
        ("Peña and Peňa came.", "de", "Peňa und Peña kamen."),
        ("A 🦉 and a 鸽 came.", "de", "Eine 鸽 und eine 🦉 kamen."),
        ("In Paris a 🦉 flew.", "fr", "À Paris, il a volé."),
        ("It flew away.", "fr", "Il 🦉 est parti."),
    ],
)
def test_a_character_is_never_guessed_or_lost(translate, line, language, said):
    text, flaw = translate(line, language, said)
    assert (flaw, UNKNOWN in text) == ("unknown_characters", False)


def test_nothing_is_restored_in_a_sentence_that_the_model_doubts(translate):
    assert translate("He left.", "de", "Die Öffentlichkeit.", -20).flaw == "unknown_characters"


@pytest.mark.parametrize("name", [T5_SMALL, "distilbert/distilgpt2"])
def test_the_codec_gives_the_tokenizers_own_results(name):
    tokenizer, rng = load_tokenizer(Checkpoint(downloaded(name))), random.Random(0)
    odd = ["<pad>", "</s>", "", "\u0301e", "ﬁ", "½", "🦉", "鸽", "\x01", "\u200b", "▁", "¨", "Öl"]
    words = SAMPLE.read_text().split()[:50] + odd
    texts = [" ".join(rng.choices(words, k=6)) for _ in range(FEWEST_TEXTS)]
    codec, encoded = Codec(tokenizer), tokenizer.encode(texts)
    assert codec.encode(texts) == encoded
    decoded = [text.replace(UNKNOWN, "").strip() for text in codec.decode(encoded)]
    assert decoded == [text.strip() for text in tokenizer.decode(encoded)]
