import random

import pytest

from corpusmill_workers.engine import passes
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.drafting import Draft
from corpusmill_workers.engine.loading import load_engine
from support.models import save_random_model

SOURCES = [random.Random(size).choices(range(3, 150), k=size) for size in (1, 9, 3, 20, 5, 12)]
DRAFTS = [ids[:-1] for ids in SOURCES]


def engine_of(name, folder, precision="auto"):
    save_random_model(name, folder)
    return load_engine(Checkpoint(folder), "cpu", precision, threads=2)


@pytest.mark.parametrize("precision", ["auto", "fp32"])
@pytest.mark.parametrize("name", ["t5", "marian", "mbart"])
def test_any_draft_gives_the_greedy_output(name, precision, tmp_path):
    engine, rng = engine_of(name, tmp_path, precision), random.Random(0)
    greedy = engine.generate(SOURCES)[0]
    right = [output.tokens for output in greedy]
    nearly = [
        [t for token in ids for t in rng.choice([[token]] * 4 + [[], [5, 9]])] for ids in right
    ]
    for drafts in (right, nearly, SOURCES, [[]] * len(SOURCES)):
        for revision, output in zip(engine.revise(SOURCES, drafts), greedy, strict=True):
            assert (revision.tokens, revision.cut_off) == (output.tokens, output.cut_off)
            if not output.cut_off:
                total = sum(revision.log_probabilities)
                assert total == pytest.approx(output.log_probability, abs=1e-3)


def test_a_right_draft_takes_a_fraction_of_the_steps(tmp_path, monkeypatch):
    engine, steps, read = engine_of("t5", tmp_path), [], passes.read
    (output,) = engine.generate(SOURCES[3:4])[0]
    monkeypatch.setattr(passes, "read", lambda *arguments: steps.append(1) or read(*arguments))
    engine.revise(SOURCES[3:4], [output.tokens])
    assert 0 < len(steps) <= len(output.tokens) / 8


def doubting(places):
    return lambda _, states, lengths: [places(length) for length in lengths.tolist()]


def test_screened_out_inputs_are_not_decoded(tmp_path):
    engine = engine_of("t5", tmp_path)
    whole = engine.revise(SOURCES, DRAFTS)
    some = engine.revise(SOURCES, DRAFTS, doubting(lambda length: range(length * (length > 5))))
    assert [each and each.tokens for each in some] == [
        each.tokens if len(ids) > 5 else None for each, ids in zip(whole, SOURCES, strict=True)
    ]
    assert engine.revise(SOURCES, DRAFTS, doubting(lambda _: ())) == [None] * 6


@pytest.mark.parametrize(
    ("wanted", "asked"),
    [
        ([10, 11, 12, 13, 14, 15], [2]),
        ([10, 11, 77, 13, 14, 15], [2, 3, 4, 5, 6]),
        ([10, 11, 13, 14, 15], [2, 3, 4, 5]),
        ([10, 11, 14, 12, 13, 14, 15], [2, 3, 4, 4, 6, 7]),
        ([10, 11, 14, 15, 12, 13, 14, 15], [2, 3, 4, 5, 6, 7, 8]),  # Not a skip to the end.
    ],
)
def test_only_doubted_tokens_and_the_way_back_to_the_draft_are_checked(wanted, asked):
    expected, wanted, end = [10, 11, 12, 13, 14, 15], [*wanted, 1], 1
    draft = Draft(0, [2, *expected, end], expected, 20, tokens=[0], doubted={3})
    seen, alive = [], draft.copy_undoubted(end)
    while alive:
        places = {count: len(draft.tokens) - 1 + count for count in draft.checks(8)}
        seen += places.values()
        alive = draft.accept({count: (wanted[at], -0.5) for count, at in places.items()}, end)
    assert (draft.tokens[1:], seen) == (wanted, asked)
