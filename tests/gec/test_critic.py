import random

import pytest
import torch

from corpusmill_workers.gec.critic_training import (
    augmented_loss,
    class_log_probabilities,
    distillation_loss,
    masked_copy,
    sharpened,
)

PLAIN = torch.tensor([[0.8, 0.2], [0.4, 0.6]])
MASKED = torch.tensor([[0.5, 0.5], [0.1, 0.9]])


def test_log_odds_become_both_classes():
    assert class_log_probabilities(torch.tensor([0.25, 1.5]).log()).exp() == pytest.approx(PLAIN)


def test_the_augmented_loss():
    # -(ln 0.8 + ln 0.5 + ln 0.6 + ln 0.9) / 2 = -ln(0.216) / 2
    loss = augmented_loss(PLAIN.log(), MASKED.log(), torch.tensor([0, 1]))
    assert loss.item() == pytest.approx(0.766238)


def test_the_self_distillation_loss():
    # f = (1.2, 0.8). q ∝ (0.64/1.2, 0.04/0.8) = (32, 3)/60, and (0.16/1.2, 0.36/0.8) = (8, 27)/60.
    targets = sharpened(PLAIN)
    assert targets.tolist() == [pytest.approx([32 / 35, 3 / 35]), pytest.approx([8 / 35, 27 / 35])]
    # -(32 ln 0.4 + 3 ln 0.1 + 8 ln 0.04 + 27 ln 0.54) / 70 = 78.617 / 70
    assert distillation_loss(PLAIN.log(), MASKED.log(), targets).item() == pytest.approx(1.123101)


def test_masking_keeps_its_ratio_and_the_end_token():
    copy = masked_copy([7] * 5000 + [1], 0.1, 0, random.Random(0))
    assert (len(copy), copy[-1]) == (5001, 1)
    assert copy.count(0) == pytest.approx(500, abs=50)
