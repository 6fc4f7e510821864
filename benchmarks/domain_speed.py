"""Kept pairs a second, beside the same kit and filters with every model run by transformers.

transformers gets sorted batches, at the fastest precision and batch size of a short trial.
Loading is not timed.
"""

import copy
import random
from functools import partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import torch
import transformers as hf

from benchmarks.common import parser, timed
from corpusmill.domain.inspecting import inspect_kit
from corpusmill_workers.domain.kit import MODELS, KitSettings
from corpusmill_workers.domain.mill import Mill
from corpusmill_workers.domain.specs import TEMPERATURE, Generation
from corpusmill_workers.engine.classifier import TextReader
from corpusmill_workers.engine.loading import resolve_device
from corpusmill_workers.engine.matching import Side, evidence
from corpusmill_workers.engine.settings import Output, output_limit
from corpusmill_workers.jobs.runtime import Runtime


def unrepeated(once, first, history, scores):
    said = history[:, first:]
    ceiling = torch.where(once.to(said.device)[said], -torch.inf, torch.inf)
    return scores.scatter_reduce(1, said, ceiling, "amin")


class Peer:
    """Stands in for an engine, or for a classifier."""

    max_length = 512

    def __init__(self, kind, folder, dtype, rows):
        self.model = kind.from_pretrained(folder, dtype=dtype).to(resolve_device("auto"))
        self.rows, self.read = rows, TextReader(folder)

    def in_sorted_batches(self, inputs, run, rows, side="right"):
        order, results = sorted(range(len(inputs)), key=lambda row: len(inputs[row])), {}
        for first in range(0, len(order), rows):
            batch = [torch.tensor(inputs[row]) for row in order[first : first + rows]]
            ids, mask = (
                torch.nn.utils.rnn.pad_sequence(each, True, padding_side=side).to(self.model.device)
                for each in (batch, [torch.ones_like(each) for each in batch])
            )
            with torch.inference_mode():
                results.update(zip(order[first : first + rows], run(ids, mask), strict=True))
        return [results[row] for row in range(len(inputs))]

    def score(self, texts):
        def run(ids, mask):
            return self.model(ids, attention_mask=mask).logits[:, 0].float().sigmoid().tolist()

        return self.in_sorted_batches(self.read(texts), run, self.rows)

    def score_pairs(self, pairs):
        def run(ids, mask):
            result = self.model(ids, attention_mask=mask, output_hidden_states=True)
            read = Side(result.hidden_states[-1], result.logits[..., 0], mask.bool())
            return [read.rows(slice(row, row + 1)) for row in range(len(ids))]

        texts = self.read([text for pair in pairs for text in pair])
        sides, weights = (
            self.in_sorted_batches(texts, run, self.rows),
            self.model.config.matching_weights,
        )
        rows = [evidence(*sides[first : first + 2]) for first in range(0, len(sides), 2)]
        return (torch.cat(rows).cpu() @ torch.tensor(weights)).sigmoid().tolist() if rows else []

    def generate(self, inputs, search, *_):
        end, seq2seq = self.model.config.eos_token_id, self.model.config.is_encoder_decoder
        options = {"num_beams": search.beam, "pad_token_id": end}
        if search.temperature:
            options |= {"do_sample": True, "temperature": search.temperature}
            options |= {"top_k": search.top_k, "top_p": search.top_p}
            once = torch.zeros(self.model.config.vocab_size, dtype=torch.bool)
            once[list(search.said_once)] = True

        def run(ids, mask):
            limit = output_limit(ids.shape[1], search)
            if search.said_once:
                options["logits_processor"] = [partial(unrepeated, once, ids.shape[1])]
            rows = self.model.generate(ids, attention_mask=mask, max_new_tokens=limit, **options)
            rows = rows[:, 1 if seq2seq else ids.shape[1] :].tolist()
            return [Output(row[: [*row, end].index(end)], 0, end not in row) for row in rows]

        side = "right" if seq2seq else "left"
        return [self.in_sorted_batches(inputs, run, max(1, self.rows // search.beam), side)]


def through_transformers(mill, kit, dtype, rows):
    peer, classifier = copy.copy(mill), hf.AutoModelForSequenceClassification
    peer.writer, peer.translator = copy.copy(mill.writer), copy.copy(mill.translator)
    peer.writer.engine = Peer(hf.AutoModelForCausalLM, kit / "generator", dtype, rows)
    peer.translator.engine = Peer(hf.AutoModelForSeq2SeqLM, kit / "translator", dtype, rows)
    peer.discriminator = Peer(classifier, kit / "discriminator", dtype, rows)
    marker = Peer(hf.AutoModelForTokenClassification, kit / "pair_classifier", dtype, rows)
    peer.pair_classifier = SimpleNamespace(score=marker.score_pairs)
    return peer


def main():
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--kit", type=Path, required=True)
    arguments.add_argument("--tries", type=int, default=384)
    arguments.add_argument("--trial", type=int, default=64, help="tries for each of its settings")
    arguments.add_argument("--rows", type=int, nargs="+", default=[32, 64])
    arguments.add_argument("--beam", type=int, default=4)
    options = arguments.parse_args()
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    kit = KitSettings.read(options.kit)
    settings = Generation(
        count=1,
        temperature=TEMPERATURE,
        beam=options.beam,
        precision="auto",
        **kit.model_dump(include={"domain_threshold", "pair_threshold"}),
    )
    folders = {name: options.kit / name for name in MODELS} | {"material": options.kit}
    mill = Mill(kit, inspect_kit(options.kit, kit)[1], folders.get, Runtime(), "auto")
    terms = random.Random(0).sample(mill.glossary.terms, options.tries + options.trial)
    trial, terms = terms[: options.trial], terms[options.trial :]
    mill.make(trial, 0, settings)
    tried = {}
    for setting in product((torch.bfloat16, torch.float32), options.rows):
        torch.manual_seed(0)
        peer = through_transformers(mill, options.kit, *setting)
        tried[setting] = timed(peer.make, trial, 0, settings)[0]
    best = min(tried, key=tried.get)
    systems = {
        "corpusmill": mill,
        f"transformers {best}": through_transformers(mill, options.kit, *best),
    }
    for name, system in systems.items():
        seconds, made = timed(system.make, terms, 1, settings)
        kept = sum(not each.reason and each.pair_score >= kit.pair_threshold for each in made)
        print(f"{name}: {len(made) / seconds:.1f} tries/s, {kept / seconds:.2f} kept/s ({kept})")


if __name__ == "__main__":
    main()
