"""Sparing, rescaling, and the penalty on what earlier variants said."""

import pytest
import torch

from corpusmill_workers.engine.cpu.int8 import Int8Linear
from corpusmill_workers.engine.cpu.intrinsics import HAS_INT8
from corpusmill_workers.engine.echoes import Echoes
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.settings import Search, Variant
from corpusmill_workers.engine.weights import Linear

needs_int8 = pytest.mark.skipif(not HAS_INT8, reason="int8 needs AVX2")
UNMASKED = [Variant(seed=seed) for seed in range(3)]


def masked(kind, values, variant):
    base, own = (kind("matrix", "decoder", values.clone(), None) for _ in range(2))
    own.become(base, variant)
    return own(torch.eye(values.shape[1])).T


@pytest.fixture
def values():
    return torch.randn(320, 256, generator=torch.Generator().manual_seed(0))


def test_the_largest_weights_are_spared_and_the_rest_keep_their_mean(values):
    result = masked(Linear, values, Variant(0.2, 1, spared=0.1, rescale=True))
    large, small = (
        values.abs() > values.abs().quantile(0.91),
        values.abs() < values.abs().quantile(0.89),
    )
    assert result[large].equal(values[large])
    assert (result[small] == 0).float().mean() == pytest.approx(0.2, abs=0.01)
    assert (result / values)[small].mean() == pytest.approx(1, abs=0.01)


@needs_int8
def test_int8_spares_and_rescales_nearly_the_same_weights(values):
    variant = Variant(0.3, 1, spared=0.2, rescale=True)
    exact, rounded = (masked(kind, values, variant) for kind in (Linear, Int8Linear))
    assert ((exact - rounded).abs() > 0.1).float().mean() < 0.01


def test_an_ngram_counts_once_for_each_earlier_output_of_its_own_sentence():
    echoes = Echoes(torch.device("cpu"))
    echoes.remember([[[0, 5, 6, 7, 8], [0, 8, 7, 8, 8]], [[0, 9]]])
    history, tokens = torch.tensor([[0, 5, 6, 7]] * 2), torch.tensor([[8, 6, 9]] * 2)
    counts = echoes.count(torch.arange(2), history, torch.tensor([[3], [3]]), tokens)
    assert counts.tolist() == [[(4 + 2) / 4, 1 / 4, 0], [0, 0, 1 / 4]]


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("name", ["t5", "t5-gated", "pegasus"])
def test_the_penalty_parts_variants_of_the_same_weights(random_model, sources, name, beam):
    engine = load_engine(random_model(name)[0], "cpu", "fp32")
    [plain] = engine.generate(sources[:3], Search(beam))
    first, *later = (
        [each.tokens for each in outputs]
        for outputs in engine.generate(sources[:3], Search(beam, penalty=3), UNMASKED)
    )
    assert first == [each.tokens for each in plain]
    assert first != later[0] != later[1]


@pytest.mark.parametrize(
    "search", [Search(penalty=1), Search(3, penalty=1), Search(1, 0.5, 8, penalty=1)], ids=str
)
def test_the_penalty_is_no_part_of_an_outputs_probability(random_model, sources, search):
    engine = load_engine(random_model("t5-gated")[0], "cpu", "fp32")
    *_, outputs = engine.generate(sources, search, UNMASKED)
    ended = [(ids, each) for ids, each in zip(sources, outputs, strict=True) if not each.cut_off]
    assert ended
    scores = engine.score([ids for ids, _ in ended], [each.tokens for _, each in ended])
    assert [each.log_probability for _, each in ended] == pytest.approx(scores, abs=1e-2)


def test_a_kept_lane_takes_each_calls_temperature(random_model, sources):
    used, fresh = (load_engine(random_model("t5")[0], "cpu", "fp32", 1) for _ in range(2))
    cold = used.generate(sources, Search(temperature=0.1))
    hot = used.generate(sources, Search(temperature=2))
    assert cold != hot == fresh.generate(sources, Search(temperature=2))
