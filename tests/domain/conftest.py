"""A domain of a hundred words, and models small enough to learn it in seconds."""

import random
from types import SimpleNamespace

import pytest

import corpusmill


def entries(text):
    return dict(each.split(":") for each in text.split())


WHO = entries(
    "Doctors:médecins Nurses:infirmiers Parents:parents Students:étudiants Surgeons:chirurgiens "
    "Children:enfants Women:femmes Men:hommes Teachers:enseignants Farmers:agriculteurs"
)
WHEN = entries("often:souvent rarely:rarement always:toujours sometimes:parfois soon:bientôt")
DID = entries(
    "treat:traitent study:étudient report:signalent notice:remarquent fear:craignent "
    "describe:décrivent avoid:évitent discuss:discutent ignore:ignorent measure:mesurent"
)
TERMS = entries("fever:fièvre cough:toux asthma:asthme anemia:anémie pain:douleur nausea:nausée")
THINGS = entries("taxes:impôts prices:prix music:musique weather:météo traffic:circulation")
PLACES = entries(
    "schools:écoles cities:villes villages:villages houses:maisons offices:bureaux trains:trains "
    "parks:parcs shops:magasins farms:fermes ships:navires"
)
TIMES = entries(
    "winter:hiver summer:été spring:printemps autumn:automne holidays:vacances meals:repas "
    "storms:tempêtes nights:nuits wars:guerres lessons:leçons"
)
TERM_BASE = {name.capitalize(): [word] for name, word in TERMS.items()} | {"All": ["tous"]}


def pair(rng, things):
    who, when, did, thing, place, time = (
        rng.choice(list(table.items())) for table in (WHO, WHEN, DID, things, PLACES, TIMES)
    )
    return (
        f"{who[0]} {when[0]} {did[0]} {thing[0]} in {place[0]} during {time[0]}.",
        f"Les {who[1]} {when[1]} {did[1]} {thing[1]} dans les {place[1]} pendant {time[1]}.",
    )


def save_models(folder, texts):
    import torch
    import transformers as hf
    from tokenizers import ByteLevelBPETokenizer
    from tokenizers.processors import TemplateProcessing

    pieces = ByteLevelBPETokenizer(add_prefix_space=True)
    pieces.train_from_iterator(texts, 1200, show_progress=False, special_tokens=["<pad>", "</s>"])
    pieces.post_processor = TemplateProcessing("</s> $A </s>", "</s> $A </s> $B", [("</s>", 1)])
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, pad_token="<pad>", eos_token="</s>"
    )
    torch.manual_seed(0)
    common = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 1}
    common |= {"hidden_size": 128, "num_attention_heads": 4, "num_hidden_layers": 1}
    bart = {"decoder_start_token_id": 1, "forced_eos_token_id": None, "decoder_layers": 1}
    bart |= {"decoder_attention_heads": 4, "encoder_ffn_dim": 128, "decoder_ffn_dim": 128}
    models = {
        "gpt": hf.GPT2LMHeadModel(hf.GPT2Config(**common)),
        "bert": hf.BertModel(hf.BertConfig(**common, intermediate_size=128)),
        "bart": hf.BartForConditionalGeneration(hf.BartConfig(**common, **bart)),
    }
    for name, model in models.items():
        for table in model.modules():
            if isinstance(table, torch.nn.Embedding):
                table.weight.data.normal_(0, 0.1)  # As large as trained ones, since they freeze.
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("domain"), random.Random(0)
    real, general = ([pair(rng, things) for _ in range(600)] for things in (TERMS, THINGS))
    corpus = [pair(rng, TERMS)[0] for _ in range(4000)]
    save_models(folder, [f" {text}" for each in (*real, *general) for text in each])
    where = {"store": folder / "store", "broker": "", "from_language": "en", "to_language": "fr"}
    training = {
        "terms": TERM_BASE,
        "parallel": tuple(map(list, zip(*real, strict=True))),
        "general": tuple(map(list, zip(*general, strict=True))),
        "translator": folder / "translator",
        "generator": folder / "gpt",
        "discriminator": folder / "bert",
        "classifier": folder / "bert",
        "fakes": 300,
        "classifier_pairs": 1500,
        "batch_tokens": 128,
        "learning_rate": 1.5e-3,
    }
    tuning = {"epochs": 8, "learning_rate": 2e-3, "dropout": 0, "train_embeddings": True}
    translator_job = corpusmill.train_translator(
        tuple(map(list, zip(*real, *general, strict=True))),
        folder / "translator",
        model=folder / "bart",
        batch_tokens=384,
        **tuning,
        **where,
    )
    return SimpleNamespace(
        folder=folder,
        corpus=corpus,
        training=training | where,
        translator_job=translator_job,
        new_pair=lambda: pair(rng, TERMS),
    )


@pytest.fixture(scope="session")
def kit(toy):
    """One job through every stage."""
    job = corpusmill.train_domain(toy.corpus, toy.folder / "kit", **toy.training)
    return SimpleNamespace(job=job, folder=toy.folder / "kit")
