"""Translations a second, tokens to tokens, beside CTranslate2 and transformers.

Each peer's settings are chosen on the dev set. The test set is then timed in slices, taking
turns, so that a change in the machine's speed falls on all alike. A peer cannot share work
between variants, so one pass gives its rate. Conversion and loading are not timed.
"""

import gc
import tempfile
from functools import partial
from pathlib import Path

import ctranslate2
import sacrebleu
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, MarianConfig, MarianMTModel

import corpusmill
from benchmarks.common import T5_PREFIX, parser, read_lines, timed
from corpusmill import LocalCluster
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.loading import load_engine
from corpusmill_workers.engine.settings import Search, Variant, output_limit
from corpusmill_workers.hardware import usable_cores
from support.models import T5_SMALL, downloaded, save_marian_tokenizer

MARIAN_TOKENS = 30  # Random weights never end a sentence, so each system stops here.


def save_marian_shaped(folder):
    """The shape of opus-mt-en-de."""
    size = 58_101
    shape = {"d_model": 512, "vocab_size": size, "decoder_vocab_size": size}
    for side in ("encoder", "decoder"):
        shape |= {f"{side}_layers": 6, f"{side}_attention_heads": 8, f"{side}_ffn_dim": 2048}
    tokens = {"pad_token_id": size - 1, "decoder_start_token_id": size - 1, "eos_token_id": 0}
    config = MarianConfig(activation_function="swish", scale_embedding=True, **shape, **tokens)
    MarianMTModel(config).save_pretrained(folder)
    save_marian_tokenizer(folder, size=size)
    return folder


def ctranslate2_settings(folder, scratch, device, search):
    on_cpu, cores = device == "cpu", usable_cores()
    compute = "int8" if on_cpu else "float16"
    converted = ctranslate2.converters.TransformersConverter(str(folder)).convert(
        str(scratch / "ct2"), quantization=compute
    )
    tokenizer = AutoTokenizer.from_pretrained(folder)
    spelling = {index: token for token, index in tokenizer.get_vocab().items()}
    ids = tokenizer.get_vocab()

    def translate(translator, batch, sources):
        results = translator.translate_batch(
            [[spelling[token] for token in source] for source in sources],
            beam_size=search.beam,
            max_batch_size=batch,
            max_decoding_length=search.max_new_tokens or 256,
        )
        return [[ids.get(token, 0) for token in each.hypotheses[0]] for each in results]

    layouts = [(cores, 1), (1, cores)] if on_cpu else [(2, 1), (4, 1)]
    for inter, intra in layouts:
        translator = ctranslate2.Translator(
            converted, device, compute_type=compute, inter_threads=inter, intra_threads=intra
        )
        for rows in (32, 64, 128) if on_cpu else (512, 1024, 4096):
            if intra == 1 or rows == 64:
                batch = rows // (2 if search.beam > 1 else 1)
                yield (
                    f"{inter}x{intra} threads, batch {batch}",
                    partial(translate, translator, batch),
                )


def transformers_settings(folder, device, search):
    @torch.inference_mode()
    def translate(model, batch, sources):
        order, outputs = sorted(range(len(sources)), key=lambda row: len(sources[row])), {}
        for first in range(0, len(order), batch):
            rows = order[first : first + batch]
            padded = torch.nn.utils.rnn.pad_sequence(
                [torch.tensor(sources[row]) for row in rows], True, -1
            ).to(device)
            sequences = model.generate(
                padded.clamp(min=0),
                attention_mask=(padded >= 0).long(),
                num_beams=search.beam,
                max_new_tokens=output_limit(padded.shape[1], search),
            )
            outputs.update(zip(rows, sequences.tolist(), strict=True))
        return [outputs[row] for row in range(len(sources))]

    for dtype in (torch.bfloat16, torch.float32) if device == "cpu" else (torch.bfloat16,):
        if (
            device == "cpu"
            and dtype == torch.bfloat16
            and not torch.cpu._is_avx512_bf16_supported()
        ):
            continue
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=dtype).to(device)
        for rows in (32, 64) if device == "cpu" else (1024, 4096):
            yield (
                f"{dtype}, batch {rows // search.beam}",
                partial(translate, model, rows // search.beam),
            )


def through_the_cluster(options, scratch, lines):
    """Seconds from a text file to a file of pairs, with the workers already warm."""
    source = scratch / "corpus.txt"
    # Numbered, since repeated lines would be translated only once.
    source.write_text("".join(f"{line} {n}\n" for n, line in enumerate(lines)), encoding="utf-8")
    device = "cpu" if options.device == "cpu" else "auto"
    with LocalCluster(folder=scratch, store=scratch / "store", device=device, flower=False) as up:
        job = {"from_language": "en", "to_language": "de", "model": options.model}
        job |= {"beam": options.beam, "broker": up.broker, "store": up.store}
        corpusmill.translate(lines[:64], chunk_size=2, **job)
        return timed(corpusmill.translate, source, scratch / "pairs.tsv", **job)[0]


def fastest(name, settings, sources):
    trials = []
    for label, translate in settings:
        translate(sources[:4])
        trials.append((timed(translate, sources)[0], f"{name} ({label})", translate))
    return min(trials, key=lambda trial: trial[0])[1:]


def main(options, scratch):
    marian = options.model == "marian-shaped"
    folder = save_marian_shaped(scratch / "marian") if marian else downloaded(options.model)
    search = Search(beam=options.beam, max_new_tokens=MARIAN_TOKENS if marian else None)
    tokenizer = AutoTokenizer.from_pretrained(downloaded(T5_SMALL))
    dev, test, references = (
        read_lines(options.data / "wmt" / f"newstest{name}") * options.repeat
        for name in ("2013.en", "2014.en", "2014.de")
    )
    step = max(1, len(test) // (options.lines or len(test)))
    dev, test, references = (
        dev[:: len(dev) // options.tuning_lines],
        test[::step],
        references[::step],
    )
    lines = test
    dev, test = (
        tokenizer([("" if marian else T5_PREFIX) + line for line in lines]).input_ids
        for lines in (dev, test)
    )
    engine = load_engine(Checkpoint(folder), options.device)

    def ours(count, sources):
        variants = [Variant(0.04 if count > 1 else 0, seed) for seed in range(count)]
        return [each.tokens for each in engine.generate(sources, search, variants)[0]]

    systems = []
    if "ctranslate2" in options.peers:
        settings = ctranslate2_settings(folder, scratch, options.device, search)
        systems.append((*fastest("CTranslate2", settings, dev), 1))
    if "transformers" in options.peers:
        settings = transformers_settings(folder, options.device, search)
        systems.append((*fastest("transformers", settings, dev[::2]), 1))
    for count in options.variants:
        ours(count, dev if options.device == "cuda" else dev[:4])
        systems.append((f"corpusmill, {count} variants", partial(ours, count), count))

    seconds, outputs = [0.0] * len(systems), [[] for _ in systems]
    size = -(-len(test) // options.slices)
    for first in range(0, len(test), size):
        for place, (_, translate, _) in enumerate(systems):
            taken, tokens = timed(translate, test[first : first + size])
            seconds[place] += taken
            outputs[place] += tokens
    print(f"{options.model}, beam {options.beam}, {len(test)} lines, {options.device}")
    for (label, _, count), taken, tokens in zip(systems, seconds, outputs, strict=True):
        rate, ratio = count * len(test) / taken, count * seconds[0] / taken
        if marian:
            quality = f"{sum(map(len, tokens)) / len(tokens):.1f} tokens"
        else:
            text = tokenizer.batch_decode(tokens, skip_special_tokens=True)
            quality = f"BLEU {sacrebleu.corpus_bleu(text, [references]).score:.2f}"
        print(f"{rate:9.1f}/s {ratio:5.2f}x  {quality}  {label}")
    if options.cluster:
        engine, systems = None, []  # The workers need the GPU's memory.
        gc.collect()
        torch.cuda.empty_cache()
        taken = through_the_cluster(options, scratch, lines)
        print(f"{4 * len(lines) / taken:9.1f}/s {4 * seconds[0] / taken:5.2f}x  file to file")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--model", default=T5_SMALL, help="a T5, or marian-shaped")
    arguments.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    arguments.add_argument("--beam", type=int, default=1)
    arguments.add_argument("--variants", type=int, nargs="+", default=[4, 1])
    arguments.add_argument("--peers", nargs="+", default=["ctranslate2", "transformers"])
    arguments.add_argument("--lines", type=int, help="take about this many, evenly spaced")
    arguments.add_argument("--repeat", type=int, default=1, help="copies of the corpus, for a GPU")
    arguments.add_argument("--tuning-lines", type=int, default=500)
    arguments.add_argument("--cluster", action="store_true", help="also time a whole job")
    arguments.add_argument("--slices", type=int, default=3)
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.parse_args(), Path(folder))
