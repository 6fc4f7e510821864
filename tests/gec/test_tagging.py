import random

import pytest
import torch

from corpusmill_workers.gec.tagging.tagger import sparing_one_twin
from corpusmill_workers.gec.tagging.tags import LABELS, changes
from corpusmill_workers.gec.tagging.training import NO_TARGET, lesson

MASK = 0


@pytest.mark.parametrize(
    ("source", "target", "tags"),
    [
        ("[ab]", "[ab]", "keep keep keep keep"),
        ("[axb]", "[ab]", "keep keep delete keep keep"),
        ("[ax]", "[ab]", "keep keep replace keep"),
        ("[b]", "[ab]", "keep insert-1+keep keep"),
        ("[a]", "[abcdef]", "keep keep insert-3+keep"),
    ],
)
def test_a_pair_becomes_a_tag_for_each_token(source, target, tags):
    old, new = source.encode(), target.encode()
    found = [LABELS[each.tag(token)] for each, token in zip(changes(old, new), old, strict=True)]
    assert found == tags.split()


def test_every_lesson_spells_the_target_whatever_is_masked():
    source, target, masks = list(b"[axcdxefh]"), list(b"[abcdefgh]"), set()
    for seed in range(200):
        written = []
        taught = lesson(source, target, MASK, random.Random(seed))
        for token, tag, filler in zip(*taught, strict=True):
            assert (token == MASK) == (tag == NO_TARGET)
            name = LABELS.get(tag, "mask")
            masks |= {filler} if token == MASK else set()
            written += b"g" * name.startswith("insert")
            written += [] if name == "delete" else [token if filler == NO_TARGET else filler]
        assert written == target
    assert masks == set(b"abcdefg")  # The last keeps its place beside the inserted one.


def test_of_a_doubled_token_only_the_likelier_half_is_deleted():
    deletions = torch.tensor([0.1, 0.6, 0.8, 0.7, 0.9, 0.6, 0.1])
    scores = torch.stack([1 - deletions, deletions], 1).log()
    tags = sparing_one_twin(list(b"[aabcc]"), scores.argmax(1), scores)
    assert tags.tolist() == [0, 0, 1, 1, 1, 0, 0]
