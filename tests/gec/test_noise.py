from collections import Counter

import pytest

import corpusmill
from corpusmill_workers.errors import LanguageError
from corpusmill_workers.gec.language import load_language
from corpusmill_workers.gec.noise.lexicon import Lexicon, rank_weight
from corpusmill_workers.gec.noise.noiser import Noiser
from corpusmill_workers.gec.words import WORD

LINE = "The cats sat on the mat, and a cat sits in the hats of men."


def spoiled(line, code="en", scheme="mixed", candidates=(), count=300, known=(), **changes):
    language = load_language(code).model_copy(update=changes)
    lexicon = Lexicon.count(map(WORD.findall, [line, *known]), language.added)
    noiser = Noiser(language, lexicon, scheme, lambda gaps: [list(candidates) for _ in gaps])
    return noiser.spoil([line] * count, range(count))


@pytest.mark.parametrize(
    ("rank", "weight"),
    [(1, 1 / 5), (5, 1 / 5), (6, 1 / 5), (11, 1 / 30), (40, 1 / 30), (41, 1 / 40), (201, 1 / 300),
     (1000, 1 / 500), (1001, 1 / 1800), (2800, 1 / 1800), (2801, 0)],
)  # fmt: skip
def test_smoothing_weights(rank, weight):
    assert rank_weight(rank, load_language("en").breakpoints) == weight


def test_ranks_count_from_the_commonest_word():
    lexicon = Lexicon.count([["b", "a", "a", "a", "b", "c", "d"]], ())
    assert lexicon.rank_weights([1, 3]) == {"a": 1, "b": 0.5, "c": 0.5}


def test_the_papers_scheme_follows_its_distributions():
    line = "cat bat hat mat rat sat vat fat"
    results = spoiled(line, scheme="paper", candidates=["pat"], count=4000)
    counts = Counter(len(each.errors) for each in results)
    assert [counts[n] / 4000 for n in range(5)] == pytest.approx(
        [0.05, 0.07, 0.25, 0.35, 0.28], abs=0.02
    )
    kinds = Counter(error for each in results for error in each.errors)
    shares = [kinds[name] / kinds.total() for name in ("delete", "insert", "replace")]
    assert shares == pytest.approx([0.15, 0.35, 0.5], abs=0.02)
    for text, errors in results:
        assert len(text.split()) == 8 + errors.count("insert") - errors.count("delete")
        assert text.count("pat") == errors.count("replace")


def test_the_chained_scheme_can_do_several_things_with_one_word():
    results = spoiled("one two three", scheme="chained", error_counts=(0, 1), count=500)
    moved = [text for text, errors in results if errors == ["delete", "insert"]]
    assert moved
    assert all(sorted(text.split()) == ["one", "three", "two"] for text in moved)


@pytest.mark.parametrize(
    ("code", "word", "candidates", "near"),
    [
        ("en", "house", ["house", "horse", "mouth", "houses", "hose", "home", "tree"],
         {"horse", "houses", "hose", "home"}),
        ("zh", "在", ["再", "才", "的", "zai", "在"], {"再", "才"}),
    ],
)  # fmt: skip
def test_replacements_are_near_in_spelling(code, word, candidates, near):
    changes = {"operations": {"replace": 1}, "mixed_error_counts": (0,) * 20 + (1,)}
    assert {each.text for each in spoiled(word, code, "mixed", candidates, **changes)} == near


@pytest.mark.parametrize(
    ("operation", "line", "possible"),
    [
        ("omit", "The cat sleeps.", {"Cat sleeps."}),
        ("inflect", "Cats sleep.", {"Cat sleep."}),
        ("swap", "He doesn't.", {"He don't."}),
        ("typo", "I don't.", {"I dont."}),
        ("reorder", "We ran.", {"Ran we."}),
    ],
)
def test_each_kind_of_error(operation, line, possible):
    changes = {"operations": {operation: 1}, "mixed_error_counts": (0, 1)}
    results = spoiled(line, known=["a cat"], **changes)
    assert {text for text, errors in results if errors} == possible


@pytest.mark.parametrize(
    ("operation", "possible"),
    [("clip", {"有经", "有验"}), ("blend", {"有经历", "有试验"}), ("extend", {"有已经验"})],
)
def test_errors_inside_chinese_words(operation, possible):
    known = ["经验", "经历", "试验", "已经"] * 5 + ["有"] * 500
    changes = {"operations": {operation: 1}, "mixed_error_counts": (0,) * 6 + (1,)}
    results = spoiled("有经验", "zh", known=known, **changes)
    found = {text for text, errors in results if len(errors) == 1}
    assert found == possible


def test_a_mistake_can_go_one_way_only():
    changes = {"operations": {"swap": 1}, "swaps": (), "mistaken": (("were", "was", 1),)}
    results = spoiled("He was as they were", mixed_error_counts=(0, 1), **changes)
    assert {text for text, errors in results if errors} == {"He was as they was"}


def test_english_noise_leaves_the_subject_and_the_voice_alone():
    for text, errors in spoiled("They have been told, and it has been shown.", count=1500):
        if set(errors) <= {"swap", "omit"}:
            assert not text.startswith("It ")
            assert "and they " not in text
            assert set(errors) != {"omit"} or text.count("been") + text.count("Been") == 2


def test_an_article_is_added_where_one_could_stand():
    changes = {"operations": {"add": 1}, "added": {"the": 1}, "mixed_error_counts": (0, 1)}
    results = spoiled("We all like music now", known=["they like the music"] * 300, **changes)
    texts = Counter(text for text, errors in results if errors)
    assert texts["We all like the music now"] > 0.9 * texts.total()


def test_numbers_and_addresses_are_left_alone():
    for text, _ in spoiled(f"{LINE} See 20,095 at https://example.org/a-list for {{name}}."):
        assert all(each in text for each in ("20,095", "https://example.org/a-list", "{name}"))


def test_the_job_is_seeded_and_accounts_for_every_line(toy, tmp_path):
    lines = [*toy.clean[:200], "", " We were late.  He walks to work. "]

    def run(name, seed):
        options = {"seed": seed, "variants": 2, "store": tmp_path / name, "scheme": "paper"}
        return corpusmill.noise(lines, tmp_path / f"{name}.txt", **toy.language, **options)

    job = run("first", 1)
    rows = list(job.rows())
    assert rows == list(run("again", 1).rows()) != list(run("other", 2).rows())
    assert job.summary.lines == {"kept": 201, "blank": 1}
    assert all(row["target"] == lines[row["line"] - 1] for row in rows)
    assert {error for row in rows for error in row["errors"]} == {"delete", "insert", "replace"}
    assert all(row["source"] == row["target"] for row in rows if not row["errors"])
    assert len((tmp_path / "first.sco-x-noisy").read_text().splitlines()) == 402


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("error_counts = [1]\nbreakpoints = [9, 3]", "breakpoints must rise"),
        ("error_counts = [0]\nbreakpoints = [3]", "all zeros"),
        ("breakpoints = [3]", "error_counts: Field required"),
        ("error_counts = [", "as TOML"),
        ("code = 'de'\nerror_counts = [1]\nbreakpoints = [3]", "is for de, but --lang is fi"),
    ],
)
def test_faulty_settings_are_explained(tmp_path, text, message):
    (tmp_path / "fi.toml").write_text(text)
    with pytest.raises(LanguageError, match=message):
        load_language("fi", tmp_path / "fi.toml")
