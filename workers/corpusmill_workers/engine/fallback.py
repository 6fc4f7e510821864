"""Any other sequence-to-sequence model, through transformers' `generate`."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM, LogitsProcessorList

from corpusmill_workers.engine.backend import Backend
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.echoes import CANDIDATES, Echoes, Said
from corpusmill_workers.engine.memory import shrink_on_exhaustion
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.engine.settings import Output, Scope, Search, Variant, output_limit
from corpusmill_workers.engine.weights import Weight
from corpusmill_workers.errors import ModelError, NonFiniteScoreError

BATCH_ROWS = 64
# The search is the job's to set, so a checkpoint's settings for these are dropped.
OUR_CHOICE = (
    *("min_p", "top_h", "typical_p", "epsilon_cutoff", "eta_cutoff"),
    *("max_time", "stop_strings", "num_beam_groups", "diversity_penalty", "dola_layers"),
)
SOURCE_KEYS_OR_VALUES = re.compile(
    r"(EncDecAttention|encoder_attn|cross_?att\w+)\.(self\.)?(k|v|[kv]_proj|key|value)$"
)


class TransformersEngine:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.backend, self.prompt = backend, checkpoint.decoder_prompt
        try:
            self.model: Any = AutoModelForSeq2SeqLM.from_pretrained(
                checkpoint.folder, dtype=backend.dtype, trust_remote_code=False
            ).to(backend.device)
        except (OSError, ValueError) as error:
            raise ModelError(f"transformers cannot load {checkpoint.folder}: {error}") from error
        self.model.generation_config.update(**dict.fromkeys(OUR_CHOICE))
        self.max_length = min(512, checkpoint.config.get("max_position_embeddings", 512))
        self.weights = _weights(self.model)
        self._originals: dict[str, Weight] = {}
        self._ends = torch.tensor(self.model.generation_config.eos_token_id).view(-1).tolist()

    def generate(
        self,
        inputs: Sequence[Sequence[int]],
        search: Search = Search(),
        variants: Sequence[Variant] = (Variant(),),
        scope: Scope = "decoder",
        prompt: Sequence[int] | None = None,
    ) -> list[list[Output]]:
        masked = [weight for weight in self.weights if weight.is_in(scope)]
        for weight in masked:
            if weight.name not in self._originals:
                original = Weight(weight.name, weight.scope, weight.values.clone())
                self._originals[weight.name] = original
        outputs: list[list[Output]] = []
        try:
            for variant in variants:
                for weight in masked:
                    weight.become(self._originals[weight.name], variant)
                with torch.random.fork_rng():
                    torch.manual_seed(derive_key(variant.seed, "sampling"))
                    outputs.append(self._translate(inputs, search, prompt or self.prompt, outputs))
        finally:
            for weight in masked:
                weight.values.copy_(self._originals[weight.name].values)
        return outputs

    def _translate(
        self,
        inputs: Sequence[Sequence[int]],
        search: Search,
        prompt: Sequence[int],
        earlier: list[list[Output]],
    ) -> list[Output]:
        outputs: dict[int, Output] = {}

        def run(rows: Sequence[int]) -> None:
            said = [
                [[*prompt, *each[row].tokens, self._ends[0]] for each in earlier] for row in rows
            ]
            results = self._batch([inputs[row] for row in rows], search, prompt, said)
            outputs.update(zip(rows, results, strict=True))

        order = sorted(range(len(inputs)), key=lambda row: len(inputs[row]))
        size = max(1, BATCH_ROWS // search.beam)
        for first in range(0, len(order), size):
            shrink_on_exhaustion(run, order[first : first + size], self.backend.release_memory)
        return [outputs[row] for row in range(len(inputs))]

    def _batch(
        self, sources: list[Sequence[int]], search: Search, prompt: Sequence[int], said: Said
    ) -> list[Output]:
        device, longest = self.backend.device, max(map(len, sources))
        ids = torch.tensor([[*each, *[0] * (longest - len(each))] for each in sources])
        mask = torch.arange(longest) < torch.tensor(list(map(len, sources)))[:, None]
        limit = min(output_limit(longest, search), self.max_length - 1) + 1 - len(prompt)
        sampling = {"temperature": search.temperature, "top_k": search.top_k, "top_p": search.top_p}
        result = self.model.generate(
            input_ids=ids.to(device),
            attention_mask=mask.long().to(device),
            decoder_input_ids=torch.tensor([prompt] * len(sources), device=device),
            max_new_tokens=limit,
            num_beams=search.beam,
            num_return_sequences=1,
            do_sample=search.temperature > 0,
            return_dict_in_generate=True,
            output_logits=True,
            logits_processor=_penalties(search, said, device),
            **(sampling if search.temperature else {}),
        )
        scores = self.model.compute_transition_scores(
            result.sequences, result.logits, result.get("beam_indices"), normalize_logits=True
        )
        if scores.isnan().any():
            raise NonFiniteScoreError
        outputs = []
        for row, row_scores in zip(
            result.sequences[:, len(prompt) :].tolist(), scores, strict=True
        ):
            length = next((at for at, token in enumerate(row) if token in self._ends), len(row))
            total = float(row_scores[: length + 1].sum())
            outputs.append(Output(row[:length], total, cut_off=length + 1 >= limit))
        return outputs


def _penalties(search: Search, said: Said, device: torch.device) -> LogitsProcessorList:
    if not search.penalty:
        return LogitsProcessorList()
    echoes = Echoes(device)
    echoes.remember(said)
    sentence = torch.arange(len(said), device=device).repeat_interleave(search.beam)
    count = search.top_k if search.temperature else max(CANDIDATES, 2 * search.beam)

    def penalise(history: Tensor, scores: Tensor) -> Tensor:
        values, tokens = scores.topk(min(count or scores.shape[1], scores.shape[1]))
        position = history.new_full((len(history), 1), history.shape[1] - 1)
        values -= search.penalty * echoes.count(sentence, history, position, tokens)
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens, values)

    return LogitsProcessorList([penalise])


def _weights(model: Any) -> list[Weight]:
    """Every parameter once, with the scope that its place in the model implies."""
    scopes: dict[int, Scope] = {}
    for side, scope in ((model.get_encoder(), "layers"), (model.get_decoder(), "decoder")):
        for name, module in side.named_modules():
            in_a_layer = re.search(r"\.\d+\.", name)
            if isinstance(module, torch.nn.Linear) and in_a_layer:
                shared = SOURCE_KEYS_OR_VALUES.search(name)
                scopes[id(module.weight)] = "layers" if shared or scope == "layers" else "decoder"
    return [
        Weight(name, scopes.get(id(parameter), "all"), parameter.data)
        for name, parameter in model.named_parameters()
    ]
