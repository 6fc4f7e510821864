import math
import random
import statistics
from itertools import combinations

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill_workers.aggregator.bleu import pairwise_bleu, tokeniser
from corpusmill_workers.translate.decoding import Decoding

sentences = st.lists(st.sampled_from(["a", "b", "c", "d"]), max_size=9).map(" ".join)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(sentences, min_size=4, max_size=4), min_size=2, max_size=4))
def test_pairwise_bleu_is_sacrebleus(variants):
    metric = sacrebleu.BLEU(effective_order=True)
    scores = [metric.corpus_score(a, [b]).score for a, b in combinations(variants, 2)]
    assert pairwise_bleu(variants) == pytest.approx(statistics.mean(scores))


def test_chinese_is_scored_by_character():
    assert (
        tokeniser("zho_Hans")("我们去 Paris") == tokeniser("zh")("我们去 Paris") == "我 们 去 Paris"
    )


def simulate(target, slope, noise, chunks=200):
    """A model whose pairwise BLEU is 70 at a drop rate of 0.04."""
    controller, rng = Decoding(target_bleu=target).controller(), random.Random(1)
    states, rates, bleus = [controller.start()], [], []
    for index in range(chunks):
        rates.append(states[controller.basis(index)]["drop_rate"])
        bleus.append(100 * math.exp(math.log(0.7) * (rates[-1] / 0.04) ** slope))
        states.append(controller.update(states[-1], rates[-1], rng.gauss(bleus[-1], noise), 2000))
    return rates, bleus, controller.notes(states[-1])


@pytest.mark.parametrize("slope", [0.45, 0.65, 1.0])
@pytest.mark.parametrize("target", [60, 78])
def test_late_noisy_feedback_settles_without_oscillating(target, slope):
    _, bleus, notes = simulate(target, slope, noise=3)
    assert statistics.mean(bleus[30:]) == pytest.approx(target, abs=1.5)
    assert statistics.stdev(bleus[30:]) < 2  # It damps the noise that it is fed.
    assert notes == []


@pytest.mark.parametrize(("target", "bound", "cure"), [(20, 0.1, "--max"), (97, 0.01, "--min")])
def test_a_target_out_of_reach_is_held_at_the_bound_and_said(target, bound, cure):
    rates, _, [note] = simulate(target, 0.55, noise=1)
    assert set(rates[20:]) == {bound}
    assert "out of reach" in note
    assert cure in note


def test_a_temperature_is_steered_and_named_as_one():
    controller = Decoding(method="sample", target_bleu=20, max_temperature=0.5).controller()
    state = controller.start()
    for _ in range(2):
        state = controller.update(state, state["temperature"], 55, 2000)
    assert controller.measures(state) == {"temperature": 0.5, "pairwise_bleu": 55}
    [note] = controller.notes(state)
    assert "the temperature is at its bound" in note
    assert "--max-temperature" in note
