"""Text to tokens and back. Text that spells a special token is only text.

T5, BART, GPT-2 and Marian go straight to their tokenising library, which starts faster and
works on whole batches; transformers serves the rest.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.errors import ModelError

Frame = tuple[list[int], list[int]]


class Tokenizer(ABC):
    vocabulary: dict[str, int]
    special: dict[int, str]
    unknown: int | None

    def encode(self, texts: list[str]) -> list[list[int]]:
        """Without the special tokens that frame a sentence."""
        # A unigram model matches special tokens in its own vocabulary, whatever it is told.
        control = self.special.keys() - {self.unknown}
        return [
            ids if control.isdisjoint(ids) else [new for old in ids for new in self._spell(old)]
            for ids in (self._encode(texts) if texts else [])
        ]

    def encode_targets(self, texts: list[str]) -> list[list[int]]:
        """As the decoder would write them."""
        return self.encode(texts)

    def _spell(self, token: int) -> list[int]:
        if token not in self.special or token == self.unknown:
            return [token]
        ids = (self.vocabulary.get(character, self.unknown) for character in self.special[token])
        return [each for each in ids if each is not None]

    def frame(self, language: str | None = None) -> Frame:
        """The tokens that go before and after a sentence, whose tag is `language`."""
        framed, bare = self._encode_framed("a", language), self._encode(["a"])[0]
        first = framed.index(bare[0])
        return framed[:first], framed[first + len(bare) :]

    @abstractmethod
    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        """Without special tokens."""

    @abstractmethod
    def _encode(self, texts: list[str]) -> list[list[int]]: ...

    @abstractmethod
    def _encode_framed(self, text: str, language: str | None) -> list[int]: ...


def for_plain_text(tokenizer: Any, longest: int | None = None) -> Any:
    """Undoes the padding and truncation that a `tokenizers.Tokenizer` was saved with."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(longest) if longest else tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


class FastTokenizer(Tokenizer):
    def __init__(self, checkpoint: Checkpoint) -> None:
        import tokenizers

        path = checkpoint.folder / "tokenizer.json"
        self._inner = for_plain_text(tokenizers.Tokenizer.from_file(str(path)))
        added = self._inner.get_added_tokens_decoder()
        self.special = {index: token.content for index, token in added.items() if token.special}
        name = getattr(self._inner.model, "unk_token", None)  # A unigram model does not say.
        self.unknown = self._inner.token_to_id(name or "<unk>")

    @cached_property
    def vocabulary(self) -> dict[str, int]:  # type: ignore[override]
        return self._inner.get_vocab()

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        return self._inner.decode_batch(sequences, skip_special_tokens=True)

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [each.ids for each in self._inner.encode_batch_fast(texts, add_special_tokens=False)]

    def _encode_framed(self, text: str, language: str | None) -> list[int]:
        return self._inner.encode(text).ids


class MarianTokenizer(Tokenizer):
    def __init__(self, checkpoint: Checkpoint) -> None:
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(model_file=str(checkpoint.folder / "source.spm"))
        self.vocabulary = checkpoint.settings("vocab.json")
        self.special = {self.vocabulary[name]: name for name in ("</s>", "<unk>", "<pad>")}
        self.unknown = self.vocabulary["<unk>"]
        self._target_model = str(checkpoint.folder / "target.spm")
        self._targets = targets = checkpoint.settings("target_vocab.json") or self.vocabulary
        specials = self.special.values()
        self._spelling = {index: piece for piece, index in targets.items() if piece not in specials}

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        joined = ("".join([self._spelling.get(token, "") for token in ids]) for ids in sequences)
        return [text.replace("▁", " ").strip() for text in joined]

    def encode_targets(self, texts: list[str]) -> list[list[int]]:
        return self._look_up(type(self._pieces)(self._target_model), self._targets, texts)

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self._look_up(self._pieces, self.vocabulary, texts)

    @staticmethod
    def _look_up(splitter: Any, known: dict[str, int], texts: list[str]) -> list[list[int]]:
        pieces, unknown = splitter.encode(texts, out_type=str), known["<unk>"]
        return [[known.get(piece, unknown) for piece in each] for each in pieces]

    def _encode_framed(self, text: str, language: str | None) -> list[int]:
        tag = [self.vocabulary[language]] if language else []
        return [*tag, *self._encode([text])[0], self.vocabulary["</s>"]]


class TransformersTokenizer(Tokenizer):
    def __init__(self, checkpoint: Checkpoint) -> None:
        from transformers import AutoTokenizer

        self._inner: Any = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
        self.vocabulary = self._inner.get_vocab() | getattr(self._inner, "lang_token_to_id", {})
        self.special = dict(
            zip(self._inner.all_special_ids, self._inner.all_special_tokens, strict=True)
        )
        self.unknown = self._inner.unk_token_id
        # It keeps the language and each call's options as state, and two chunks may share it.
        self._lock = threading.Lock()
        if len(self.vocabulary) <= len(self.special) + 1:
            raise ValueError("it has no vocabulary")

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return [self._inner.decode(ids, **options) for ids in sequences]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        with self._lock:
            return self._inner(texts, **options).input_ids

    def _encode_framed(self, text: str, language: str | None) -> list[int]:
        with self._lock:
            if language:
                self._inner.src_lang = language.strip("_")  # M2M100 calls its __de__ tag "de".
            return self._inner(text).input_ids


def load_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    folder, kind = checkpoint.folder, checkpoint.model_type
    try:
        if kind in ("t5", "mt5", "bart", "gpt2") and (folder / "tokenizer.json").exists():
            return FastTokenizer(checkpoint)
        if (folder / "source.spm").exists():
            return MarianTokenizer(checkpoint)
        return TransformersTokenizer(checkpoint)
    except Exception as error:  # The tokenizers library raises bare Exceptions.
        raise ModelError(
            f"Cannot load a tokenizer from {folder}: {error}. "
            "Save it beside the model with tokenizer.save_pretrained."
        ) from error
