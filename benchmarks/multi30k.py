"""Does the data help? Trains a small German-to-English model on each kind of back-translation.

Every step is a corpusmill job in `--work`, so the same command resumes. The defaults fit one CPU
core; docs/diversity.md gives the options for the full experiment.
"""

from pathlib import Path
from statistics import fmean

import torch
from tokenizers import SentencePieceBPETokenizer, processors
from transformers import MBartConfig, MBartForConditionalGeneration, PreTrainedTokenizerFast

import corpusmill
from benchmarks.common import parser, read_lines
from corpusmill.translation.diversity import RECIPES
from corpusmill.translation.scoring import by_variant
from support.models import T5_SMALL

PLAIN = {"variants": 1, "drop_rate": 0}
SYSTEMS = {
    "none": None,
    "beam": PLAIN | {"beam": 4},
    "sample": RECIPES["sample"],
    "dropout": RECIPES["dropout"],
    "contrast": RECIPES["contrast"],
}
SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}

arguments = parser(__doc__)
arguments.add_argument("--work", type=Path, required=True, help="for the store and the models")
arguments.add_argument("--systems", nargs="+", default=list(SYSTEMS), choices=SYSTEMS)
arguments.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
arguments.add_argument("--real", type=int, default=1000, help="real pairs")
arguments.add_argument("--mono", type=int, default=3000, help="lines to back-translate")
arguments.add_argument("--examples", type=int, default=48_000, help="pairs seen in each training")
arguments.add_argument("--layers", type=int, default=2)
arguments.add_argument("--width", type=int, default=128)
arguments.add_argument("--vocabulary", type=int, default=2000)
arguments.add_argument("--batch-tokens", type=int, default=768)
arguments.add_argument("--learning-rate", type=float, default=3e-3)
arguments.add_argument("--dropout", type=float, default=0)
arguments.add_argument("--test", default="test_2016_flickr", help="or val, for tuning")
arguments.add_argument("--device", default="auto")
options = arguments.parse_args()

folder, work = options.data / "multi30k", options.work
german, english = (read_lines(folder / f"train.{language}.gz") for language in ("de", "en"))
real = list(zip(german, english, strict=True))[: options.real]
mono = slice(options.real, options.real + options.mono)
where = {"store": work / "store", "broker": "", "device": options.device}


def untrained_model(seed):
    """Its vocabulary comes from the text that every system has."""
    pieces = SentencePieceBPETokenizer()
    texts = [*german[: options.real], *english[: mono.stop]]
    pieces.train_from_iterator(
        texts, options.vocabulary, special_tokens=list(SPECIAL.values()), show_progress=False
    )
    end = SPECIAL["eos_token"]
    pieces.post_processor = processors.TemplateProcessing(
        f"$A {end}", special_tokens=[(end, pieces.token_to_id(end))]
    )
    shape = {"layers": options.layers, "attention_heads": 4, "ffn_dim": 4 * options.width}
    config = MBartConfig(
        vocab_size=pieces.get_vocab_size(),
        d_model=options.width,
        max_position_embeddings=256,
        activation_function="relu",
        init_std=options.width**-0.5,
        decoder_start_token_id=pieces.token_to_id(end),
        **{f"{side}_{name}": shape[name] for side in ("encoder", "decoder") for name in shape},
    )
    torch.manual_seed(seed)
    path = work / f"untrained-{seed}"
    MBartForConditionalGeneration(config).save_pretrained(path)
    PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, **SPECIAL).save_pretrained(path)
    return path


def training_pairs(system):
    if SYSTEMS[system] is None:
        return real
    job = corpusmill.translate(
        english[mono],
        from_language="en",
        to_language="de",
        model=T5_SMALL,
        **SYSTEMS[system],
        **where,
    )
    variants = by_variant(job.rows(keep_all=True), len(english[mono]))
    score = corpusmill.evaluate_bleu(*variants, references=[german[mono]], lang="de")
    print(f"{system}: BLEU {score.bleu:.1f}, pairwise BLEU {score.pairwise_bleu or 100:.1f}")
    # Unfiltered, with the real pairs once for each variant: only the text differs among systems.
    synthetic = [pair for texts in variants for pair in zip(texts, english[mono], strict=True)]
    return real * len(variants) + synthetic


def test_bleu(system, pairs, seed, untrained):
    model = work / f"{system}-{seed}"
    corpusmill.train_translator(
        tuple(map(list, zip(*pairs, strict=True))),
        model,
        from_language="de",
        to_language="en",
        model=untrained,
        epochs=max(1, round(options.examples / len(pairs))),
        batch_tokens=options.batch_tokens,
        learning_rate=options.learning_rate,
        dropout=options.dropout,
        train_embeddings=True,
        seed=seed,
        **where,
    )
    source, reference = (read_lines(folder / f"{options.test}.{each}") for each in ("de", "en"))
    job = corpusmill.translate(
        source, from_language="de", to_language="en", model=model, beam=4, **PLAIN, **where
    )
    [output] = by_variant(job.rows(keep_all=True), len(source))
    return corpusmill.evaluate_bleu(output, references=[reference]).bleu


data = {system: training_pairs(system) for system in options.systems}
scores = {system: [] for system in data}
for seed in options.seeds:
    untrained = untrained_model(seed)
    for system, pairs in data.items():
        scores[system].append(test_bleu(system, pairs, seed, untrained))
        print(f"{system}, seed {seed}: {scores[system][-1]:.2f}", flush=True)
for system, each in scores.items():
    print(f"{system}: mean BLEU {fmean(each):.2f}, from {min(each):.2f} to {max(each):.2f}")
