import copy
import os
import subprocess
import sys

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill_workers.engine.cpu.int8 import Int8Head, Int8Linear
from corpusmill_workers.engine.cpu.intrinsics import HAS_INT8
from corpusmill_workers.engine.settings import Variant
from corpusmill_workers.engine.weights import Linear, Weight

pytestmark = pytest.mark.skipif(not HAS_INT8, reason="int8 needs AVX2")
shapes = given(st.integers(1, 20), st.integers(8, 150), st.integers(8, 200), st.integers(0, 99))
quickly = settings(derandomize=True, deadline=None, max_examples=25)


def operands(rows, depth, outputs, seed):
    torch.manual_seed(seed)
    bias = Weight("bias", "all", torch.randn(outputs))
    matrix = torch.randn(outputs, depth) / depth**0.5
    layers = (kind("layer", "decoder", matrix, bias) for kind in (Linear, Int8Linear))
    return torch.randn(rows, depth), *layers


@quickly
@shapes
def test_products_are_close_to_fp32_under_the_same_mask(rows, depth, outputs, seed):
    x, *bases = operands(rows, depth, outputs, seed)
    exact, rounded = masked = copy.deepcopy(bases)
    for layer, base in zip(masked, bases, strict=True):
        layer.become(base, Variant(0.3, seed))
    torch.testing.assert_close(rounded(x, relu=True), exact(x, relu=True), atol=0.1, rtol=0)
    residual = torch.ones(rows, outputs)
    rounded.add_to(residual, x)
    torch.testing.assert_close(residual, 1 + exact(x), atol=0.1, rtol=0)


@quickly
@shapes
def test_the_fused_head_finds_the_best_tokens_of_fp32(rows, depth, outputs, seed):
    x, exact, _ = operands(rows, depth, outputs, seed)
    banned = torch.arange(outputs) % 3 == 0
    values, ids = Int8Head(exact, exact.bias).best(x, 4, banned, renormalise=False)
    expected = exact(x).log_softmax(-1).masked_fill(banned, -torch.inf).topk(4)
    assert ids.equal(expected.indices)
    torch.testing.assert_close(values, expected.values, atol=0.02, rtol=0)


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_masks_drop_their_share_independently(rate):
    base = Weight("layer", "decoder", torch.ones(1000, 1000))
    first, second = copy.deepcopy(base), copy.deepcopy(base)
    first.become(base, Variant(rate, 1))
    second.become(base, Variant(rate, 2))
    assert 1 - first.values.mean() == pytest.approx(rate, rel=0.04)
    assert (first.values + second.values == 0).float().mean() == pytest.approx(rate**2, rel=0.3)


def test_a_cpu_with_only_avx2_gets_close_products_too():
    plain = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c"}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "close_to_fp32"]
    assert subprocess.run(command, env=os.environ | plain, check=False).returncode == 0


@quickly
@shapes
def test_mostly_zero_rows_give_the_same_bits_beside_dense_ones(rows, depth, outputs, seed):
    x, _, rounded = operands(rows, depth, outputs, seed)
    sparse = (x - 1.9).relu()
    sparse[:, 0] = 1
    assert torch.equal(rounded(sparse), rounded(torch.cat([x] * 6 + [sparse]))[-rows:])
