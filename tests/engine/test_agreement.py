"""The engine against transformers' own output."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.fallback import TransformersEngine
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.native import Engine
from corpusmill_workers.engine.settings import Search, Variant, output_limit
from support.models import RANDOM_MODELS, T5_SMALL, downloaded

SENTENCES = [
    "Rain.",
    "The ferry to the northern islands leaves twice a day, unless the wind is too strong.",
    "She sold the old piano and bought a bicycle.",
]


def expected_tokens(model, source, search, prompt):
    sequence = model.generate(
        torch.tensor([source]),
        attention_mask=torch.ones(1, len(source), dtype=torch.long),
        num_beams=search.beam,
        max_new_tokens=output_limit(len(source), search),
    )[0].tolist()[len(prompt) :]
    return sequence[:-1] if sequence[-1] == model.generation_config.eos_token_id else sequence


def assert_same_tokens(checkpoint, model, sources, search):
    engine = load_engine(checkpoint, "cpu", "fp32")
    assert isinstance(engine, Engine)
    [outputs] = engine.generate(sources, search)
    prompts = [checkpoint.decoder_prompt] * len(sources) if engine.model.encoder else sources
    assert [output.tokens for output in outputs] == [
        expected_tokens(model, source, search, prompt)
        for source, prompt in zip(sources, prompts, strict=True)
    ]


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("name", sorted(RANDOM_MODELS.keys() - {"pegasus"}))
def test_each_family_gives_the_tokens_of_generate(random_model, sources, name, beam):
    assert_same_tokens(*random_model(name), sources, Search(beam=beam))


@pytest.mark.parametrize("name", [T5_SMALL, "google/flan-t5-small", "facebook/bart-base"])
def test_real_models_give_the_tokens_of_generate(name):
    folder = downloaded(name)
    prefix = "translate English to German: " if "t5" in name else ""
    sources = AutoTokenizer.from_pretrained(folder)([prefix + each for each in SENTENCES]).input_ids
    model = AutoModelForSeq2SeqLM.from_pretrained(folder)
    for beam in (1, 4):
        assert_same_tokens(Checkpoint(folder), model, sources, Search(beam=beam))


def test_gpt_prompts_of_unequal_length_continue_as_each_would_alone():
    folder = downloaded("distilbert/distilgpt2")
    prompts = AutoTokenizer.from_pretrained(folder)(["The", "After the second dose the patient"])
    model = AutoModelForCausalLM.from_pretrained(folder)
    for beam in (1, 2):
        search = Search(beam=beam, max_new_tokens=12)
        assert_same_tokens(Checkpoint(folder), model, prompts.input_ids, search)


@pytest.mark.parametrize("name", ["t5", "mbart"])
def test_forced_scores_are_those_of_transformers(random_model, sources, name):
    checkpoint, model = random_model(name)
    targets = [[], *sources[:-1]]
    expected = []
    for source, target in zip(sources, targets, strict=True):
        known = torch.tensor([[*checkpoint.decoder_prompt, *target]])
        scores = model(torch.tensor([source]), decoder_input_ids=known).logits[0].log_softmax(-1)
        wanted = [*target, model.config.eos_token_id]
        expected.append(scores[range(len(wanted)), wanted].sum().item())
    engine = load_engine(checkpoint, "cpu", "fp32")
    assert engine.score(sources, targets) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("search", [Search(), Search(beam=4), Search(temperature=0.8, top_k=20)])
def test_an_outputs_log_probability_is_its_forced_score(search):
    folder = downloaded(T5_SMALL)
    texts = [f"translate English to French: {each}" for each in SENTENCES]
    sources = AutoTokenizer.from_pretrained(folder)(texts).input_ids
    engine = load_engine(Checkpoint(folder), "cpu", "fp32")
    [outputs] = engine.generate(sources, search)
    scores = engine.score(sources, [output.tokens for output in outputs])
    assert [output.log_probability for output in outputs] == pytest.approx(scores, abs=2e-3)


@pytest.mark.parametrize("beam", [1, 2])
def test_another_architecture_runs_through_transformers(random_model, sources, beam):
    checkpoint, model = random_model("pegasus")
    engine, search = load_engine(checkpoint, "cpu"), Search(beam=beam, max_new_tokens=10)
    assert isinstance(engine, TransformersEngine)
    masked, plain = engine.generate(sources, search, [Variant(0.2, 1), Variant()])
    assert masked != plain
    assert [output.tokens for output in plain] == [
        expected_tokens(model, source, search, [2]) for source in sources
    ]
    assert sum(weight.scope == "decoder" for weight in engine.weights) == 3 * 8
