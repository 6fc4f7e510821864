"""AdamW on fp32 weights, of which the model's matrices are bf16 copies while it trains."""

from typing import Any

import torch
from torch import nn

GREATEST_GRADIENT_NORM = 1.0


class Optimiser:
    """Autocast alone would convert each matrix, and T5's widest activations, at every step."""

    def __init__(self, model: nn.Module, bf16: bool) -> None:
        self._working = [each for each in model.parameters() if each.requires_grad]
        self._exact = [each.detach() for each in self._working]
        self._adam = torch.optim.AdamW(self._exact, betas=(0.9, 0.98), weight_decay=0, fused=True)
        for exact in self._exact:
            exact.grad = torch.zeros_like(exact)
        for module in model.modules():
            if bf16 and isinstance(module, nn.Linear) and module.weight.requires_grad:
                module.weight.data = module.weight.data.bfloat16()

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for working, exact in zip(self._working, self._exact, strict=True):
            assert exact.grad is not None
            exact.grad.zero_() if working.grad is None else exact.grad.copy_(working.grad)
            working.grad = None
        nn.utils.clip_grad_norm_(self._exact, GREATEST_GRADIENT_NORM)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        self._refresh()

    def state(self) -> dict[str, Any]:
        return {"weights": [each.detach() for each in self._exact], "adam": self._adam.state_dict()}

    def fits(self, state: dict[str, Any]) -> bool:
        return [each.shape for each in state["weights"]] == [each.shape for each in self._exact]

    def restore(self, state: dict[str, Any]) -> None:
        for exact, saved in zip(self._exact, state["weights"], strict=True):
            exact.copy_(saved)
        self._adam.load_state_dict(state["adam"])
        self._refresh()

    def release(self) -> None:
        """Give the model its fp32 weights."""
        for working, exact in zip(self._working, self._exact, strict=True):
            working.data = exact.detach()

    def _refresh(self) -> None:
        for working, exact in zip(self._working, self._exact, strict=True):
            if working.dtype != exact.dtype:
                working.data.copy_(exact)
