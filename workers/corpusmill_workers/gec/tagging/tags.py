"""What a tagger can do to a token."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from rapidfuzz.distance import Levenshtein

from corpusmill_workers.engine.checkpoint import Checkpoint

Action = Literal["keep", "delete", "replace"]
MOST_INSERTED = 3


class Tag(NamedTuple):
    inserted: int  # Tokens that go before this one.
    action: Action

    def __str__(self) -> str:
        return f"insert-{self.inserted}+{self.action}" if self.inserted else self.action


TAGS = [Tag(count, action) for count in range(MOST_INSERTED + 1) for action in get_args(Action)]
KEEP, DELETE = 0, 1
LABELS = {number: str(tag) for number, tag in enumerate(TAGS)}


class Change(NamedTuple):
    """What becomes of one token."""

    inserted: list[int]
    token: int | None  # None if it is deleted.

    def tag(self, old: int) -> int:
        action: Action = "keep" if self.token == old else "replace"
        return TAGS.index(Tag(len(self.inserted), "delete" if self.token is None else action))


def is_tagger(checkpoint: Checkpoint) -> bool:
    return set(checkpoint.config.get("id2label", {}).values()) == set(LABELS.values())


def changes(source: Sequence[int], target: Sequence[int]) -> list[Change]:
    """One for each token of `source`. Both end with the same token, which never changes."""
    found = [Change([], token) for token in source]
    for step in Levenshtein.editops(source[:-1], target[:-1]):
        change, new = found[step.src_pos], target[step.dest_pos]
        if step.tag != "insert":
            found[step.src_pos] = change._replace(token=None if step.tag == "delete" else new)
        elif len(change.inserted) < MOST_INSERTED:
            change.inserted.append(new)
    return found
