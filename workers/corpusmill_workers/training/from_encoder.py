"""Makes a sequence-to-sequence model of a BERT, for languages that have no pretrained one.

BART's layers are BERT's, so the encoder carries over. A fresh decoder would spend its first
thousands of steps learning to copy, so its attention is solved for on a sample of text instead.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, BartConfig, BartForConditionalGeneration

from corpusmill_workers.training.batching import length_batches, padded
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained

NAMES = {
    "attention.self.query": "self_attn.q_proj",
    "attention.self.key": "self_attn.k_proj",
    "attention.self.value": "self_attn.v_proj",
    "attention.output.dense": "self_attn.out_proj",
    "attention.output.LayerNorm": "self_attn_layer_norm",
    "intermediate.dense": "fc1",
    "output.dense": "fc2",
    "output.LayerNorm": "final_layer_norm",
}
HEAD_WIDTH = 128
RESERVED_POSITIONS = 2  # BART never reads the first rows of its table.
RIDGE = 0.005
DRIFT = 0.6  # Edits move the output this many places from the input, on average.
SHARPNESS = 1.5
COPY_GAIN = 8.0  # The copied token must outweigh the previous one, which shares its stream.


@torch.no_grad()
def build_from_bert(bert: Path, texts: Sequence[str], layers: int | None, output: Path) -> None:
    """Keeps the first `layers` of the encoder, or all."""
    tokenizer = load_pretrained(AutoTokenizer, bert)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = _transplant(load_pretrained(AutoModel, bert), tokenizer, layers).eval()
        rows = tokenizer(list(texts), truncation=True, max_length=128).input_ids
        _solve_for_copying(model.model, rows)
    save_pretrained(output, model, tokenizer)


def _transplant(bert: Any, tokenizer: Any, layers: int | None) -> Any:
    shape = bert.config
    config: Any = BartConfig.from_dict(
        {
            "vocab_size": shape.vocab_size,
            "d_model": shape.hidden_size,
            "max_position_embeddings": shape.max_position_embeddings,
            "activation_function": shape.hidden_act,
            "encoder_layers": min(layers or shape.num_hidden_layers, shape.num_hidden_layers),
            "encoder_attention_heads": shape.num_attention_heads,
            "encoder_ffn_dim": shape.intermediate_size,
            "decoder_layers": 1,
            "decoder_attention_heads": max(1, shape.hidden_size // HEAD_WIDTH),
            "decoder_ffn_dim": shape.intermediate_size,
            "pad_token_id": tokenizer.pad_token_id,
            "bos_token_id": tokenizer.cls_token_id,
            "decoder_start_token_id": tokenizer.cls_token_id,
            "eos_token_id": tokenizer.sep_token_id,
            "forced_eos_token_id": None,
        }
    )
    model: Any = BartForConditionalGeneration(config)
    embeddings = bert.embeddings
    model.model.shared.weight.copy_(embeddings.word_embeddings.weight)
    positions = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
    for stack in (model.model.encoder, model.model.decoder):
        stack.embed_positions.weight[RESERVED_POSITIONS:] = positions
        stack.layernorm_embedding.load_state_dict(embeddings.LayerNorm.state_dict())
    for layer, original in zip(model.model.encoder.layers, bert.encoder.layer, strict=False):
        for old, new in NAMES.items():
            layer.get_submodule(new).load_state_dict(original.get_submodule(old).state_dict())
    return model


def _solve_for_copying(model: Any, rows: list[list[int]]) -> None:
    """Each output token looks for the input token that follows it, and passes that on."""
    decoder, samples = model.decoder, []
    for batch in length_batches(list(map(len, rows)), 2048):
        tokens, mask = padded([rows[index] for index in batch], torch.device("cpu"))
        states = model.encoder(tokens, attention_mask=mask).last_hidden_state
        places = torch.arange(tokens.shape[1]) + DRIFT * torch.randn(tokens.shape)
        positions = decoder.embed_positions.weight[places.round().long().abs() + RESERVED_POSITIONS]
        read = decoder.layernorm_embedding(model.shared(tokens) + positions)
        real = mask[:, 1:]
        samples.append((read[:, :-1][real], states[:, 1:][real], tokens[:, 1:][real]))
    previous, states, tokens = map(torch.cat, zip(*samples, strict=True))
    previous = F.layer_norm(previous, previous.shape[1:])

    layer = decoder.layers[0]
    attention = layer.encoder_attn
    for silent in (layer.self_attn.out_proj, layer.fc2):
        silent.weight.zero_()
    # Canonical correlation: the directions in which a token and its successor's state agree.
    (asked, asked_whitening), (offered, offered_whitening) = _whiten(previous), _whiten(states)
    left, agreement, right = torch.linalg.svd(asked.T @ offered / len(asked))
    width, heads = attention.head_dim, attention.num_heads
    weight = (SHARPNESS * agreement[:width, None] * width**0.5) ** 0.5
    _set(attention.q_proj, (weight * left.T[:width] @ asked_whitening).repeat(heads, 1), previous)
    _set(attention.k_proj, (weight * right[:width] @ offered_whitening).repeat(heads, 1), states)

    white, whitening = _whiten(model.shared.weight)
    wanted = white[tokens] @ whitening  # Its product with an embedding singles that one out.
    wanted = F.layer_norm(wanted, wanted.shape[1:])
    _set(attention.v_proj, wanted.T @ offered / len(offered) @ offered_whitening, states)
    attention.v_proj.bias += wanted.mean(0)
    attention.out_proj.weight.copy_(COPY_GAIN * torch.eye(len(wanted.T)))


def _whiten(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The rows with no mean and no correlations, and the symmetric matrix that makes them so."""
    centred = rows - rows.mean(0)
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(rows))
    whitening = axes * (variances + RIDGE * variances.mean()).rsqrt() @ axes.T
    return centred @ whitening, whitening


def _set(linear: nn.Linear, weight: Tensor, inputs: Tensor) -> None:
    linear.weight.copy_(weight)
    linear.bias.copy_(-weight @ inputs.mean(0))
