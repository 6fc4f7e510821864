"""Real checkpoints from the Hub, and small random ones for families whose weights are large."""

import json
from functools import cache
from pathlib import Path

from huggingface_hub import snapshot_download

T5_SMALL = "google-t5/t5-small"
SAMPLE = Path(__file__).parents[2] / "ops" / "sample.en"
BART_SHAPE = {
    "vocab_size": 150,
    "d_model": 48,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 70,
    "decoder_ffn_dim": 90,
    "max_position_embeddings": 128,
    "init_std": 0.15,
    "pad_token_id": 1,
    "eos_token_id": 2,
    "decoder_start_token_id": 2,
    "forced_eos_token_id": 2,
}
T5_SHAPE = {"vocab_size": 150, "d_model": 40, "d_kv": 12, "d_ff": 70, "num_heads": 2}
T5_SHAPE |= {"num_layers": 4, "num_decoder_layers": 3, "decoder_start_token_id": 0}
MARIAN = {"scale_embedding": True, "activation_function": "swish", "decoder_start_token_id": 1}

# name: (model type, config, generation config)
RANDOM_MODELS = {
    "t5": ("t5", T5_SHAPE, {}),
    "t5-gated": ("t5", T5_SHAPE | {"feed_forward_proj": "gated-gelu"}, {"min_length": 5}),
    "mt5": ("mt5", T5_SHAPE, {"length_penalty": 0.6, "num_beams": 2}),
    "bart": ("bart", BART_SHAPE, {"forced_bos_token_id": 7, "no_repeat_ngram_size": 2}),
    "marian": (
        "marian",
        BART_SHAPE | MARIAN,
        {"bad_words_ids": [[token] for token in range(40, 90)], "renormalize_logits": True},
    ),
    "marian-separate": (
        "marian",
        BART_SHAPE | MARIAN | {"share_encoder_decoder_embeddings": False, "decoder_vocab_size": 99},
        {},
    ),
    "mbart": (
        "mbart",
        BART_SHAPE | {"scale_embedding": True},
        {"early_stopping": True, "num_beams": 2},
    ),
    "m2m_100": ("m2m_100", BART_SHAPE, {"suppress_tokens": [1, *range(100, 150)]}),
    "pegasus": ("pegasus", BART_SHAPE, {}),
}


@cache
def downloaded(name):
    patterns = ["*.json", "model.safetensors", "*.model", "*.txt"]
    return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))


def save_random_model(name, folder, **overrides):
    import torch
    from transformers import AutoConfig, AutoModelForSeq2SeqLM

    model_type, shape, generation = RANDOM_MODELS[name]
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, **shape | overrides)
    model = AutoModelForSeq2SeqLM.from_config(config).eval()
    with torch.no_grad():
        # Fresh biases and norms are all zeros and ones, which would hide mistakes.
        for parameter in model.parameters():
            if parameter.requires_grad:
                parameter += 0.1 * torch.randn_like(parameter)
        # Make the end token likely enough that outputs differ in length.
        model.get_output_embeddings().weight[config.eos_token_id] *= 2.5
    model.generation_config.update(**generation)
    model.save_pretrained(folder)
    return model


def train_pieces(path):
    """A SentencePiece model of about a hundred pieces. Returns them, less its special ones."""
    import sentencepiece

    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            input=str(SAMPLE), model_writer=file, vocab_size=100, minloglevel=2
        )
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [pieces.id_to_piece(index) for index in range(3, len(pieces))]


def save_marian_tokenizer(folder, tags=(), size=0, **languages):
    from transformers import MarianTokenizer

    pieces = ["</s>", "<unk>", *train_pieces(folder / "pieces"), *tags]
    pieces += [*(f"▁filler{index}" for index in range(len(pieces), size - 1)), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(pieces)}))
    model = str(folder / "pieces")
    MarianTokenizer(model, model, str(folder / "vocab.json"), **languages).save_pretrained(folder)
