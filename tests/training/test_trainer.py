import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from corpusmill_workers.jobs.store import Store
from corpusmill_workers.training import seq2seq, token_loss
from corpusmill_workers.training.batching import length_batches
from corpusmill_workers.training.checkpoints import Checkpoints
from corpusmill_workers.training.device import Device
from corpusmill_workers.training.trainer import DivergedError, Trainer, rate_at
from support.models import save_random_model

POINTS = torch.randn(60, 16, 3, generator=torch.Generator().manual_seed(0))


def fit(checkpoints=None, killed_at=None, scale=1.0):
    torch.manual_seed(0)
    model, seen = nn.Sequential(nn.Linear(3, 8), nn.Dropout(0.1), nn.Linear(8, 1)), []

    def loss_of(step):
        if step == killed_at:
            raise KeyboardInterrupt
        seen.append(step)
        return (model(POINTS[step])[:, 0] - scale * POINTS[step].sum(1)).square().mean()

    losses = Trainer("line", Device.claim("cpu"), 0, checkpoints).fit(
        model, range(60), loss_of, 0.05
    )
    return losses, nn.utils.parameters_to_vector(model.parameters()).tolist(), seen


def test_a_killed_fit_goes_on_from_its_checkpoint_to_the_same_weights():
    losses, weights, _ = fit()
    assert sum(losses[-10:]) < sum(losses[:10]) / 5
    checkpoints = Checkpoints(Store(), "checkpoints", seconds=0)
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoints, killed_at=40)
    assert checkpoints.store.names("checkpoints") == ["40"]
    assert fit(checkpoints) == (losses, weights, list(range(40, 60)))


def test_a_damaged_checkpoint_is_dropped():
    checkpoints = Checkpoints(Store(), "checkpoints")
    checkpoints.store.create("checkpoints/7", b"torn")
    assert fit(checkpoints) == fit()


def test_a_checkpoint_of_another_shape_is_dropped():
    checkpoints = Checkpoints(Store(), "checkpoints")
    checkpoints.save(7, {"weights": [torch.zeros(2)]})
    assert fit(checkpoints) == fit()


def test_a_loss_that_is_not_a_number_stops_the_fit():
    with pytest.raises(DivergedError, match="--learning-rate"):
        fit(scale=torch.nan)


def test_the_rate_rises_and_falls():
    assert [rate_at(step, 100) for step in (0, 4, 52, 99)] == [0.2, 1, 0.5, 1 / 96]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40)), st.integers(1, 100))
def test_batches_hold_each_example_once_within_their_budget(lengths, tokens):
    batches = length_batches(lengths, tokens)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= tokens


@pytest.mark.parametrize("name", ["t5", "bart"])
def test_the_loss_is_that_of_transformers_and_sampling_estimates_it(name, tmp_path, monkeypatch):
    model = save_random_model(name, tmp_path)
    examples = [seq2seq.Example([5, 6, 7, 8], [9, 10, 2]), seq2seq.Example([11, 12], [13, 2])]
    sources = torch.tensor([[5, 6, 7, 8], [11, 12, 0, 0]])
    labels = torch.tensor([[9, 10, 2], [13, 2, -100]])
    right = model(sources, attention_mask=sources > 0, labels=labels).loss.item()
    start = model.config.decoder_start_token_id
    assert seq2seq.PairLoss(model, examples, start)(examples).item() == pytest.approx(right)
    monkeypatch.setattr(token_loss, "COMMON_TOKENS", 10)
    monkeypatch.setattr(token_loss, "SAMPLED_TOKENS", 60)
    estimates = [seq2seq.PairLoss(model, examples, start)(examples).item() for _ in range(30)]
    assert len(set(estimates)) > 1
    assert sum(estimates) / 30 == pytest.approx(right, rel=0.03)


def test_a_source_token_is_marked_where_the_target_departs():
    example = seq2seq.Example([0, 5, 6, 7, 8, 9, 2], [5, 60, 7, 8, 40, 9, 2], opening=1)
    assert example.changed.tolist() == [0, 0, 1, 0, 0, 1, 0]
