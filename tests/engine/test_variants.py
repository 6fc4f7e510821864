from typing import get_args

import pytest
import torch
from safetensors.torch import load_file, save_file

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.cpu.intrinsics import HAS_INT8
from corpusmill_workers.engine.decoding import Lane
from corpusmill_workers.engine.loading import cuda_dtype, load_engine
from corpusmill_workers.engine.search import sample
from corpusmill_workers.engine.settings import Scope, Search, Variant
from corpusmill_workers.errors import DeviceError, ModelError, NonFiniteScoreError

VARIANTS = [Variant(0.1, seed) for seed in range(3)]


@pytest.mark.parametrize("precision", ["auto", "fp32"])
@pytest.mark.parametrize("scope", get_args(Scope))
def test_masking_varies_the_output_and_spares_the_base(random_model, sources, scope, precision):
    engine = load_engine(random_model("mbart")[0], "cpu", precision)
    before = [weight.values.clone() for weight in engine.model.weights]
    outputs = engine.generate(sources, Search(), VARIANTS, scope)
    assert outputs[0] != outputs[1] != outputs[2]
    assert outputs == engine.generate(sources, Search(), VARIANTS, scope)
    assert all(map(torch.equal, before, (weight.values for weight in engine.model.weights)))


def test_each_scope_masks_what_it_says(random_model):
    model = load_engine(random_model("t5")[0], "cpu", "fp32").model

    def masked(scope):
        clone = model.clone(scope)
        clone.become(model, Variant(0.5, 1))
        pairs = zip(clone.weights, model.weights, strict=True)
        return clone, {own.name for own, base in pairs if not own.values.equal(base.values)}

    _, names = masked("decoder")
    assert len(names) == 3 * 6
    assert all(name.startswith("decoder") and "EncDecAttention.k" not in name for name in names)
    assert len(masked("layers")[1] - names) == 4 * 4 + 3
    clone, names = masked("all")
    assert names == {weight.name for weight in model.weights}
    assert clone.head.values.equal(clone.decoder.embedding.values)


@pytest.mark.skipif(not HAS_INT8, reason="int8 needs AVX2")
@pytest.mark.parametrize(
    "search",
    [Search(), Search(beam=3), Search(temperature=1, top_p=0.9), Search(2, penalty=1)],
    ids=str,
)
def test_int8_output_depends_on_neither_threads_nor_batches(random_model, sources, search):
    checkpoint = random_model("t5")[0]
    together = load_engine(checkpoint, "cpu", "int8", threads=1)
    apart = load_engine(checkpoint, "cpu", "int8", threads=7)
    apart.backend.max_rows = apart.backend.block_tokens = 6
    assert together.generate(sources, search, VARIANTS) == apart.generate(sources, search, VARIANTS)


def test_a_batch_that_runs_out_of_memory_is_halved(random_model, sources, monkeypatch):
    engine = load_engine(random_model("t5")[0], "cpu", "fp32")
    [expected], decode, room = engine.generate(sources), Lane.decode, [2]

    def small_device(lane, model, batch, key):
        if len(batch.prompts) > room[0]:
            raise torch.OutOfMemoryError
        return decode(lane, model, batch, key)

    monkeypatch.setattr(Lane, "decode", small_device)
    assert [each.tokens for each in engine.generate(sources)[0]] == [e.tokens for e in expected]
    room[0] = 0
    with pytest.raises(MemoryError, match="One sentence does not fit"):
        engine.generate(sources)


@pytest.mark.parametrize(
    ("search", "shares"),
    [
        (Search(temperature=1), [0.1, 0.5, 0, 0.3, 0.1]),
        (Search(temperature=0.5), [1 / 36, 25 / 36, 0, 9 / 36, 1 / 36]),
        (Search(temperature=1, top_k=2), [0, 0.625, 0, 0.375, 0]),
        (Search(temperature=1, top_p=0.6), [0, 0.625, 0, 0.375, 0]),
        (Search(temperature=1, top_k=2, top_p=0.6), [0, 1, 0, 0, 0]),
    ],
)
def test_sampling_follows_the_truncated_distribution(search, shares):
    scores = torch.tensor([0.1, 0.5, 0, 0.3, 0.1]).log().expand(2000, -1)
    tokens = sample(scores, search, (torch.arange(2000) + 0.5) / 2000)
    assert (tokens[:, 0].bincount(minlength=5) / 2000).tolist() == pytest.approx(shares, abs=1e-3)


@pytest.fixture
def broken(random_model, tmp_path):
    folder = random_model("t5")[0].folder
    (tmp_path / "config.json").write_bytes((folder / "config.json").read_bytes())
    return tmp_path, load_file(folder / "model.safetensors")


@pytest.mark.parametrize("precision", ["auto", "fp32"])
def test_non_finite_scores_are_an_error(broken, sources, precision):
    folder, tensors = broken
    tensors["decoder.final_layer_norm.weight"][0] = torch.inf
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(NonFiniteScoreError):
        load_engine(Checkpoint(folder), "cpu", precision).generate(sources)


def test_a_pickle_of_tensors_loads_and_one_with_objects_is_refused(broken, sources):
    folder, tensors = broken
    torch.save(tensors, folder / "pytorch_model.bin")
    assert len(load_engine(Checkpoint(folder), "cpu").generate(sources)[0]) == len(sources)
    torch.save(tensors | {"extra": Search()}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError, match="more than tensors"):
        load_engine(Checkpoint(folder), "cpu")


def test_t5_never_runs_in_fp16():
    assert cuda_dtype("auto", "t5", has_bf16=True) == torch.bfloat16
    assert cuda_dtype("auto", "t5", has_bf16=False) == torch.float32
    assert cuda_dtype("auto", "marian", has_bf16=False) == torch.float16
    with pytest.raises(DeviceError, match="overflow"):
        cuda_dtype("fp16", "mt5", has_bf16=True)


@pytest.mark.parametrize("top_k", [20, 100])
def test_sampling_says_some_tokens_only_once(random_model, sources, top_k):
    engine, once = load_engine(random_model("mbart")[0], "cpu"), frozenset(range(10, 100))

    def repeated(said_once):
        search = Search(temperature=0.3, top_k=top_k, max_new_tokens=10, said_once=said_once)
        outputs = [each.tokens for each in engine.generate(sources, search)[0]]
        return {token for tokens in outputs for token in tokens if tokens.count(token) > 1}

    assert repeated(frozenset()) & once
    assert not repeated(once) & once
