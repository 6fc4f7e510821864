"""A language of a hundred words, and models small enough to learn it in seconds."""

import random
from types import SimpleNamespace

import pytest

import corpusmill

ONE = ["He", "She", "The cook", "The farmer", "A pilot", "Your teacher"]
MANY = ["They", "We", "The cooks", "The farmers", "Two pilots", "Your teachers"]
THINGS = ["lemon", "melon", "apple"]
PLACES = ["work", "school", "town", "bed"]
# Only errors that have one right correction, so that tests can expect it.
SETTINGS = """
error_counts = [0.5, 0.5]
mixed_error_counts = [0.2, 0, 0, 0.8]
breakpoints = [5, 20, 100]
swaps = [["walk walks", 1], ["ride rides", 1], ["was were", 1], ["has have", 1]]
endings = [["ons", "on", 1], ["les", "le", 1]]
operations = { swap = 0.6, inflect = 0.39, replace = 0.01 }
omitted = { to = 1, your = 0.01, two = 0.01, the = 0.01 }
"""


def sentence(rng):
    one = rng.random() < 0.5
    who, thing = rng.choice(ONE if one else MANY), rng.choice(THINGS)
    count = rng.choice([f"one {thing}", f"two {thing}s", f"three {thing}s"])
    reader = rng.choice(["cook", "{name}"])
    return rng.choice(
        [
            f"{who} {rng.choice(['walk', 'ride'])}{'s' * one} to {rng.choice(PLACES)}.",
            f"{who} {'was' if one else 'were'} {rng.choice(['late', 'early', 'here'])}.",
            f"{who} {rng.choice(['bought', 'sold'])} {count}.",
            f"{who} {'has' if one else 'have'} {count}.",
            f"Dear {reader}, your {'order has' if one else 'orders have'} shipped.",
        ]
    )


def mistaken(text, rng):
    """Errors made apart from the product's noise."""
    swaps = {"was": "were", "has": "have", "walks": "walk", "rides": "ride"}
    swaps |= {right: wrong for wrong, right in swaps.items()}
    swaps |= {f"{thing}s.": f"{thing}." for thing in THINGS}
    words = text.split()
    if (places := [at for at, word in enumerate(words) if word in swaps]) and rng.random() < 0.6:
        place = rng.choice(places)
        words[place] = swaps[words[place]]
    return " ".join(words)


def save_models(folder, texts):
    import torch
    from transformers import (
        BartConfig,
        BartForConditionalGeneration,
        BertConfig,
        BertForMaskedLM,
        BertTokenizer,
    )

    words = {word.strip(".,") for text in texts for word in text.split()} - {"{name}"}
    words = {word for word in words if word[:-1] not in words or word[-1] != "s"}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", ".", ",", *sorted(words)]
    torch.manual_seed(0)
    shape = {"hidden_size": 96, "intermediate_size": 192, "num_attention_heads": 4}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **shape)
    shape = {"d_model": 64, "pad_token_id": 0, "decoder_start_token_id": 2, "eos_token_id": 3}
    for side in ("encoder", "decoder"):
        shape |= {f"{side}_layers": 2, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 128}
    models = {
        "bert": BertForMaskedLM(config),
        "bart": BartForConditionalGeneration(BartConfig(vocab_size=len(pieces), **shape)),
    }
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    for name, model in models.items():
        for table in model.modules():
            if isinstance(table, torch.nn.Embedding):
                table.weight.data.normal_(0, 0.2)  # As large as trained ones, since they freeze.
        model.save_pretrained(folder / name)
        BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder / name)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("toy"), random.Random(0)
    clean = [sentence(rng) for _ in range(1500)]
    dev = [(mistaken(text, rng), text) for text in (sentence(rng) for _ in range(200))]
    files = {
        "clean.txt": clean,
        "unlabelled.txt": [mistaken(sentence(rng), rng) for _ in range(300)],
        "dev.tsv": map("\t".join, dev),
        "labelled.tsv": (f"{mistaken(text, rng)}\t{text}" for text in clean[:100]),
        "toy.toml": [SETTINGS],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    save_models(folder, clean)
    # Under a code with no settings of ours, as a user would add a language.
    language = {"lang": "sco", "lang_settings": folder / "toy.toml", "mlm": folder / "bert"}
    training = language | {"model": folder / "bart", "chunk_size": 1000, "learning_rate": 2e-3}
    training |= {"batch_tokens": 384, "round_pairs": 1500, "round_lines": 300, "broker": ""}
    return SimpleNamespace(
        folder=folder, clean=clean, dev=dev, language=language, training=training
    )


@pytest.fixture(scope="session")
def trained(toy):
    """One job through every stage."""
    folder = toy.folder
    job = corpusmill.train_gec(
        folder / "clean.txt",
        folder / "model",
        unlabelled=folder / "unlabelled.txt",
        labelled=folder / "labelled.tsv",
        dev=folder / "dev.tsv",
        pairs=28_000,
        rounds=1,
        store=folder / "store",
        **toy.training,
    )
    return SimpleNamespace(job=job, model=folder / "model", store=folder / "store")
