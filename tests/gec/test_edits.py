import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill_workers.gec.calibration import Examined, Thresholds, calibrate
from corpusmill_workers.gec.corrector import Verdict
from corpusmill_workers.gec.edits import Edit, EditFinder, Rewriting, apply_edits
from corpusmill_workers.gec.scoring import Counts
from corpusmill_workers.gec.words import looks_tokenised, split_sentences, split_words, written


def edits(line, rewritten, language="en", tokenised=False, doubts=()):
    finder = EditFinder(language, tokenised, lambda word: "ş" in word)
    return list(finder.find(line, split_words(line, language), Rewriting(rewritten, doubts, 0)))


@pytest.mark.parametrize(
    ("line", "rewritten", "right", "types"),
    [
        ("I saw  dog.", "I saw a dog.", "I saw  a dog.", ["M:DET"]),
        ("We go\tto the home.", "We go to home.", "We go\tto home.", ["U:DET"]),
        ("However it rains", "However, it rains.", "However, it rains", ["M:PUNCT"]),
        ("Yes, and no.", "Yes and no.", "Yes and no.", ["U:PUNCT"]),
        ("The people say so.", "People say so.", "People say so.", ["U:DET"]),
        ("It’s good, he don’t.", "It's good, he doesn't.", "It’s good, he doesn’t.", ["R:VERB"]),
        ("I dont “know”.", 'I don\'t "know".', "I don't “know”.", ["R:OTHER"]),
        ("Three lemon , ok", "Three lemons, ok", "Three lemons , ok", ["R:MORPH"]),
        ("I recieve it.", "I receive it.", "I receive it.", ["R:SPELL"]),
        ("He always is late.", "He is always late.", "He is always late.", ["R:WO"]),
        ("Come every day.", "Come everyday.", "Come everyday.", ["R:ORTH"]),
        (
            "  Dear {name},\tyour order  have shipped.",
            "Dear name, your order has shipped.",
            "  Dear {name},\tyour order  has shipped.",
            ["R:VERB"],
        ),
    ],
)
def test_edits_apply_to_the_original_string(line, rewritten, right, types):
    found = edits(line, rewritten)
    assert (apply_edits(line, found), [edit.type for edit in found]) == (right, types)


@pytest.mark.parametrize(
    ("line", "rewritten"),
    [
        ("See https://example.org/teh-list.", "See https://example.org/the-list."),
        ("Mail teh@example.org now.", "Mail the@example.org now."),
        ("Dr Okonjo lists it.", "Dr Okono lists it."),
        ("It holds 388417 bolts.", "It holds 38417 bolts."),
        ("A şey and a 🦉 here.", "A ey and a here."),
        ("Was <s>forty</s> and [SEP] text.", "Was forty and text."),
        ("Wait… a - b", "Wait... a - b"),
        ("We left, and then we came back home.", "We left."),
        ("We left.", ""),
        ("A short heading", "A short heading."),
        ('"We left" she said.', '"We left," she said.'),
        ("- It is so.", "It is so."),
    ],
)
def test_what_a_model_must_not_touch_survives(line, rewritten):
    assert edits(line, rewritten) == []


def test_tokenised_text_is_shown_raw_and_edited_tokenised():
    line = "However he do n't say `` it 's ( not ) mine '' ."
    assert written(split_words(line, "en")) == "However he don't say \"it's (not) mine\"."
    found = edits(line, "However, he doesn't say \"it's (not) mine\".", tokenised=True)
    assert apply_edits(line, found) == "However , he does n't say `` it 's ( not ) mine '' ."
    assert looks_tokenised([line])
    assert not looks_tokenised(["Well, it is .5 or so.", "A title"])


def test_chinese_is_edited_by_characters_with_no_spaces():
    line = "他跑的很快，用iPhone 15拍照了了。"
    found = edits(line, "他 跑 得 很 快 ， 用 15 拍 照 了 。", "zh")
    assert apply_edits(line, found) == "他跑得很快，用iPhone 15拍照了。"


def test_an_edit_is_as_sure_as_its_own_tokens():
    doubts = [(2, math.log(0.5)), (7, math.log(0.8)), (13, math.log(0.9))]
    found = edits("He walk to work in bus.", "He walks to work by bus.", doubts=doubts)
    assert [edit.confidence for edit in found] == [0.4, 0.9]


def test_an_edit_is_no_surer_than_a_token_that_it_shares_with_a_neighbour():
    (comma,) = edits("In 2018 it rained.", "In 2018, it rained.", doubts=[(2, math.log(0.5))])
    assert comma.confidence == 0.5


WORDS = st.lists(st.sampled_from(["a", "cat", "the", "sat", ",", "?"]), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(WORDS, WORDS, st.booleans())
def test_all_the_edits_together_give_the_rewriting(old, new, tokenised):
    line, rewritten = (" ".join(["so", *words]) for words in (old, new))
    if not tokenised:
        line = written(split_words(line, "en"))
    result = apply_edits(line, edits(line, rewritten, tokenised=tokenised))
    assert "".join(result.split()) == "".join(rewritten.split())
    assert result == rewritten or not tokenised


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=60))
def test_words_cover_all_but_white_space_and_a_copy_needs_no_edit(line):
    words = split_words(line, "en")
    assert "".join("".join(line[word.start : word.end] for word in words).split()) == "".join(
        line.split()
    )
    assert not words or edits(line, line) == []


def test_a_long_sentence_is_cut_after_punctuation():
    parts = split_sentences("red kite, " * 800, "en", 50)
    assert sum(map(len, parts)) == 2400
    assert all(len(part) <= 50 and part[-1].text == "," for part in parts)


def test_calibration_asks_just_enough_certainty_to_leave_clean_text_alone():
    clean = Examined(["a"] * 10, [[Verdict([Edit(0, 1, "b", "", 0.625)], 0.97, 1)]] * 10)

    def score(thresholds):
        right = 100 - round(50 * thresholds.min_confidence) - 30 * (thresholds.min_suspicion > 0.3)
        return Counts(right, 20, 100 - right)

    assert calibrate(clean, score) == Thresholds(0, 0.3, 0.63)
    assert calibrate(clean, None) == Thresholds(0.5, 0.2, 0.63)
    # No certainty holds back a critic that is sure and wrong, so the confidence has to.
    misjudged = Examined(["a"] * 10, [[Verdict([Edit(0, 1, "b", "", 0.625)], 1, 1)]] * 10)
    assert calibrate(misjudged, score) == Thresholds(0.65, 0.3, 0)
    assert calibrate(misjudged, None) == Thresholds(0.65, 0.2, 0)


def test_doubtful_edits_are_made_together_and_not_alone():
    first, second, third = (
        Edit(0, 1, "x", "", 0.6),
        Edit(1, 2, "y", "", 0.5),
        Edit(2, 3, "z", "", 0.1),
    )
    found = [[Verdict(edits, 0.5, 1)] for edits in ([first], [first, second, third])]
    assert Examined(["abc"] * 2, found).corrected(Thresholds(0.4, 0, 0.8)) == ["abc", "xyc"]
    plain_error = Examined(["abc"], [[Verdict([first], 0.995, 1)]])
    assert plain_error.corrected(Thresholds(0.4, 0, 0.8)) == ["xbc"]
