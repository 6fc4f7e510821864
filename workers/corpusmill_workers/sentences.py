"""Lines into sentences, because models trained on single sentences drop the second one."""

import re

import sentencex

from corpusmill_workers.languages import primary

LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def has_words(text: str) -> bool:
    return LETTER_OR_DIGIT.search(text) is not None


def sentence_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. Only white space lies outside the spans."""
    starts, position = [0], 0
    for sentence in sentencex.segment(primary(language), text):
        # Finding each in the text itself means that nothing is lost, whatever the splitter drops.
        found = text.find(sentence.strip(), position)
        if found < 0:
            continue
        if has_words(sentence) and has_words(text[starts[-1] : found]):
            starts.append(found)
        position = found + len(sentence.strip())
    spans = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans
