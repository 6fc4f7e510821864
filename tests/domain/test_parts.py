import random
from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill_workers.domain.copies import Seen, signature
from corpusmill_workers.domain.generating import least_worn
from corpusmill_workers.domain.glossary import Casing, Glossary, Term
from corpusmill_workers.domain.matching import outermost
from corpusmill_workers.domain.proofreading import Proofreader
from corpusmill_workers.domain.quota import Quota
from corpusmill_workers.domain.spoiling import KINDS, spoil
from corpusmill_workers.domain.stages.calibrating import area_under_curve
from corpusmill_workers.domain.trees import Tree, load_parser, node
from corpusmill_workers.domain.wording import flaw_in
from corpusmill_workers.jobs.spec import Chunking

SENTENCE = "The older patients with chronic pain were given a new drug after surgery."
CYST = Term("Renal cyst", "renal cyst", ["kyste du rein"])


@pytest.fixture(scope="module")
def tree():
    return Tree(SENTENCE, [node(token) for token in load_parser("en_core_web_sm")(SENTENCE)])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=False))
def test_a_masked_tree_keeps_its_term_and_the_path_to_it(tree, rng):
    start = SENTENCE.index("pain")
    kept, exchanged = (tree.masked(start, start + 4, rng, new) for new in (None, "renal cyst"))
    words = kept.replace("[", " ").replace("]", " ").split()
    assert {"patients", "with", "pain", "given", "_"} <= set(words)
    assert len(set(words) & set(SENTENCE.split())) <= 6
    assert kept.count("[") == kept.count("]") > 0
    assert "[with renal cyst]" in exchanged


def test_noun_phrases_leave_out_their_article(tree):
    assert "new drug" in [SENTENCE[start:end] for start, end in tree.noun_phrases()]


@pytest.mark.parametrize(
    ("translation", "honours"),
    [
        ("Un kyste du rein est vu.", True),
        ("Des kystes des reins sont vus.", True),
        ("Un kyste rénal est vu.", False),
        ("Le rein a un kyste.", False),
    ],
)
def test_a_translation_may_inflect_its_term(translation, honours):
    assert Glossary([CYST], ("en", "fr")).honours(translation, CYST) is honours


@pytest.mark.parametrize(
    ("wanted", "other", "language"),
    [
        ("migraine sans aura", "migraine avec aura", "fr"),
        ("vitamine D", "vitamine C", "fr"),
        ("上肢", "下肢", "zh"),
    ],
)
def test_a_small_word_can_make_another_term(wanted, other, language):
    glossary, term = Glossary([CYST], ("en", language)), Term("x", "x", [wanted])
    assert [glossary.honours(text, term) for text in (wanted, other)] == [True, False]


def test_steering_writes_in_the_longest_term_and_leaves_inflected_ones():
    glossary = Glossary([CYST, Term("Cyst", "cyst", ["kyste"])], ("en", "fr"))
    text = "Renal cyst (≥2 µm) is a cyst, unlike renal cysts."
    steered = glossary.steered(text, outermost(glossary.matcher.spans(text)))
    assert steered == "The kyste du rein (≥2 µm) is a kyste, unlike renal cysts."


def test_a_term_loses_only_the_capitals_that_the_term_base_gave_it():
    names = [
        "Renal cyst",
        "Hodgkin lymphoma",
        "X-linked",
        "EEG abnormality",
        "Heart Attack",
        "Acne",
    ]
    cased = Casing(names, ["She has Hodgkin disease of the heart."], "en")
    wanted = [
        "renal cyst",
        "Hodgkin lymphoma",
        "X-linked",
        "EEG abnormality",
        "heart attack",
        "acne",
    ]
    assert list(map(cased, names)) == wanted
    assert Casing(["Niere"], [], "de")("Niere") == "Niere"


@pytest.mark.parametrize(
    ("text", "language", "flaw"),
    [
        (SENTENCE, "en", None),
        ("患者在手术后出现了慢性疼痛和发热。", "zh", None),
        ("Pain is rare.", "en", "length"),
        ("The pain (which was chronic went away.", "en", "malformed"),
        ("The pain went away in the", "en", "malformed"),
        ("The pain went away. Then it came back.", "en", "malformed"),
        ("Signs include short stature, pain and short stature, pain.", "en", "repetition"),
    ],
)
def test_only_one_whole_sentence_will_do(text, language, flaw):
    assert flaw_in(text, language) == flaw


def test_copies_and_near_copies_are_found_among_many():
    rng, seen, words = random.Random(0), Seen(), [f"w{n}" for n in range(300)]
    texts = [rng.choices(words, k=20) for _ in range(1000)]
    assert all(seen.admit(signature(" ".join(text))) for text in texts)
    assert all(signature(" ".join(text).upper() + "!") in seen for text in texts)
    near = [" ".join([*text[:9], "other", *text[10:]]) for text in texts]
    assert sum(signature(text) in seen for text in near) > 990


@pytest.mark.parametrize("kind", KINDS)
def test_a_spoiled_pair_differs_on_one_side_and_still_looks_whole(kind):
    pairs = [
        (f"Case {n} had a mild {n}x fever.", f"Le cas {n} avait {n}y fièvres.") for n in range(9)
    ]
    rng = random.Random(0)
    spoiled = list(filter(None, (spoil(pairs, 4, kind, rng) for _ in range(30))))
    assert len(spoiled) > 20
    for pair in spoiled:
        assert sum(a != b for a, b in zip(pair, pairs[4], strict=True)) == 1
        assert all(side[0].isupper() and side.endswith(".") for side in pair)


def test_the_area_under_the_curve_counts_ties_as_half():
    assert area_under_curve([0.9, 0.5], [0.5, 0.1]) == 0.875


def test_the_least_covered_terms_are_prompted_most():
    drawn = least_worn([4] * 100 + [0] * 900, 500, seed=1)
    assert len(set(drawn)) > 450
    assert sum(term < 100 for term in drawn) < 10
    assert set(least_worn([0] * 50, 500, seed=1)) == set(range(50))


def test_the_quota_orders_by_the_rate_and_counts_a_pair_once():
    def summary(numbers):
        texts = [f"a{n} b{n} c{n} d{n}" for n in numbers]
        passed = [[at, b64encode(signature(text)).decode(), [0]] for at, text in enumerate(texts)]
        return {"prompted": [0] * 100, "passed": passed, "reasons": {"no_term": 100 - len(texts)}}

    summaries = [summary(range(10)), summary(range(5, 25)), summary(range(25, 99))]
    state, ordered = Quota(60, 2, Chunking(chunk_size=100)).start(), []
    for number, each in enumerate(summaries):
        quota = Quota(60, 2, Chunking(chunk_size=100))  # As if the aggregator had restarted.
        quota.recall(number, summaries.__getitem__)
        state = quota.observe(state, each)
        ordered.append((state["kept"], quota.ordered(state)))
    assert ordered == [(10, 6), (25, 5), (60, 3)]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Some chronic kidney diseases (CKDs) cause renal cysts and oligodontia.", None),
        ("A renal cyst is a kind of renal cyst.", "repetition"),
        ("They took a placebo or a placebo.", "repetition"),
        ("A renal cyst causes spondylarthroposus.", "invented_word"),
        ("A renal cyst causes a small head (polyuria).", "gloss"),
        ("They had a renal cyst (IRA) at birth.", "wrong_abbreviation"),
    ],
)
def test_the_proofreader_throws_out_what_a_translator_would(text, fault):
    spans = Glossary([CYST], ("en", "fr")).matcher.spans(text)
    assert (
        Proofreader(["Oligodontia, polyuria and CKDs", "IRA"], "en").fault_in(text, spans) == fault
    )


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Un kyste du rein vient du gène Xqrz, jusqu’à l'âge adulte.", None),
        ("Kyste du rein est rare.", "no_article"),
        ("L’ incurvation est rare.", "no_article"),
        ("Le kyste du rein cause la soresse.", "invented_word"),
        ("Le kyste du rein est un syndrome cérébral cérébral.", "repetition"),
    ],
)
def test_the_proofreader_reads_the_translation_too(text, fault):
    reader = Proofreader(["gène adulte"], "fr")
    assert reader.fault_in_translation(text, "The Xqrz soresse.", CYST.translations) == fault
