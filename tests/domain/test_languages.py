"""Trees and whole sentences in languages other than English."""

import random

import pytest
import spacy
from spacy.tokens import Doc

from corpusmill_workers.domain.trees import Tree, default_parser, node, require_parser
from corpusmill_workers.domain.wording import flaw_in
from corpusmill_workers.errors import ModelError

# Each word's text, part of speech, head and label, as in Universal Dependencies.
SUFFERING = (
    "Il/PRON/1/nsubj souffre/VERB/1/ROOT de/ADP/4/case la/DET/4/det goutte/NOUN/1/obl:arg "
    "aiguë/ADJ/4/amod ./PUNCT/1/punct"
)
BOTH = "Fièvre/NOUN/0/ROOT ,/PUNCT/0/punct et/CCONJ/3/cc toux/NOUN/0/conj sèche/ADJ/3/amod"
COPULA = "Elle/PRON/3/nsubj est/AUX/3/cop une/DET/3/det maladie/NOUN/3/ROOT"
PARTICLE = "慢性/NOUN/1/compound 疼痛/NOUN/3/nsubj が/ADP/1/case ある/VERB/3/ROOT"


def tree_of(tagged):
    words, pos, heads, deps = map(list, zip(*(x.split("/") for x in tagged.split()), strict=True))
    doc = Doc(spacy.blank("xx").vocab, words, pos=pos, heads=list(map(int, heads)), deps=deps)
    return Tree(doc.text, [node(token) for token in doc])


@pytest.mark.parametrize(
    ("tagged", "phrases"),
    [
        (SUFFERING, ["goutte aiguë"]),
        (BOTH, ["toux sèche"]),
        (COPULA, []),
        (PARTICLE, ["慢性 疼痛"]),
    ],
    ids=["preposition", "conjunction", "copula", "particle"],
)
def test_a_noun_phrase_looks_like_a_term(tagged, phrases):
    tree = tree_of(tagged)
    assert [tree.text[start:end] for start, end in tree.noun_phrases()] == phrases


def test_an_exchanged_term_keeps_its_preposition():
    tree = tree_of(SUFFERING)
    start = tree.text.index("goutte")
    assert "[de migraine _]" in tree.masked(start, start + 6, random.Random(0), "migraine")


def test_with_no_parser_a_sentence_has_no_phrases_and_no_roles():
    text = "Gut nadir bir hastalıktır."
    tree = Tree(text, [node(token) for token in spacy.blank("xx")(text)])
    assert (list(tree.noun_phrases()), tree.role(0, 3)) == ([], "")


@pytest.mark.parametrize(
    ("language", "name"),
    [("pt-BR", "pt_core_news_sm"), ("zho_Hant", "zh_core_web_sm"), ("no", "nb_core_news_sm")],
)
def test_the_default_parser_is_one_that_spacy_publishes(language, name):
    assert default_parser(language) == name


@pytest.mark.parametrize("name", ["ar_core_news_sm", "numpy", "en-core-web-sm", "models/parser"])
def test_no_download_is_advised_for_what_is_not_a_model(name):
    with pytest.raises(ModelError, match="not an installed spaCy model"):
        require_parser(name)


@pytest.mark.parametrize(
    ("text", "language", "flaw"),
    [
        ("Der Arzt sagte dazu: „Das ist nicht gut.“", "de", None),
        ("医生说：「患者在手术后出现了慢性疼痛。」", "zh", None),
        ("ექიმმა პაციენტს ახალი წამალი დღეს დაუნიშნა.", "ka", None),
        ("the pain went away after surgery.", "en", "malformed"),
        (f"The pain went away after {'a' * 1_000_000} surgery.", "en", "length"),
        (f"The pain went away {'= ' * 3000}after surgery.", "en", "length"),
    ],
    ids=range(6),
)
def test_a_whole_sentence_follows_its_script_and_fits_the_parser(text, language, flaw):
    assert flaw_in(text, language) == flaw
