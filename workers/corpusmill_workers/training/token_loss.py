"""Cross-entropy over a vocabulary, from the states that reach a model's output layer."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

COMMON_TOKENS = SAMPLED_TOKENS = 1536


class TokenLoss:
    """On a CPU a small model's full softmax is a third of the work, so it is estimated from the
    batch's own tokens, the commonest ones and a sample of the rest.
    """

    def __init__(self, model: Any, targets: Iterable[Sequence[int]]) -> None:
        self._model, self._head = model, model.get_output_embeddings()
        size = len(self._head.weight)
        self._bias = getattr(model, "final_logits_bias", self._head.weight.new_zeros(1, size))[0]
        self._is_sampled = model.device.type == "cpu" and size > 2 * (
            COMMON_TOKENS + SAMPLED_TOKENS
        )
        tokens = torch.tensor(list(chain.from_iterable(targets))).long()
        self._common = tokens.bincount(minlength=size).argsort(stable=True)[-COMMON_TOKENS:]

    def run_model(self, *inputs: Tensor, **options: Tensor) -> tuple[Any, Tensor]:
        """The model's output, and its output layer's input, which that layer is spared."""
        caught: list[Tensor] = []

        def catch(_: object, arguments: tuple[Tensor]) -> Tensor:
            caught.append(arguments[0])
            return arguments[0][:, :0]

        with self._head.register_forward_pre_hook(catch):
            return self._model(*inputs, **options, use_cache=False), caught[0]

    def __call__(self, hidden: Tensor, wanted: Tensor, rivals: Tensor) -> Tensor:
        """Each wanted token's loss. `rivals` are tokens that must be in the estimate."""
        weight, bias = self._head.weight, self._bias
        if self._is_sampled:
            tokens, correction = self._candidates(torch.cat([rivals, wanted]))
            weight, bias = weight[tokens], bias[tokens] + correction
            wanted = torch.searchsorted(tokens, wanted)
        return F.cross_entropy(F.linear(hidden, weight, bias), wanted, reduction="none")

    def _candidates(self, in_batch: Tensor) -> tuple[Tensor, Tensor]:
        """Sorted tokens, and the log of how many tokens each one stands for."""
        certain = torch.zeros(len(self._bias), dtype=torch.bool)
        certain[self._common] = certain[in_batch] = True
        others = (~certain).nonzero()[:, 0]
        chosen = certain.clone()
        chosen[others[torch.randperm(len(others))[:SAMPLED_TOKENS]]] = True
        tokens = chosen.nonzero()[:, 0]
        return tokens, ~certain[tokens] * math.log(max(1, len(others) / SAMPLED_TOKENS))
