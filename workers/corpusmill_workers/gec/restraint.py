"""Keeps a fixer that learned from synthetic errors from changing what a sentence means."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations

from corpusmill_workers.gec.alignment import differences
from corpusmill_workers.gec.edits import Edit, Rewriting
from corpusmill_workers.gec.fixer import Fixer
from corpusmill_workers.gec.language import built_in_languages, load_language
from corpusmill_workers.gec.words import WORD
from corpusmill_workers.languages import primary


class Restraint:
    def __init__(self, subjects: str = "", swaps: Sequence[str] = (), verbs: str = "") -> None:
        self._subjects, self._auxiliaries = set(subjects.split()), set(verbs.split())
        self._confused = {pair for group in swaps for pair in permutations(group.split(), 2)}

    def with_subjects_kept(
        self, fixer: Fixer, texts: Sequence[str], found: list[Rewriting | None]
    ) -> list[Rewriting | None]:
        """Where "they was" became "it was", decode again with the pronouns copied."""
        again = [
            number
            for number, (text, each) in enumerate(zip(texts, found, strict=True))
            if each and each.text != text and self._changes_subject(text, each.text)
        ]
        if not again:
            return found
        forms = [form for word in self._subjects for form in (word, word.title())]
        spelled = fixer.tokenizer.encode([*forms, *(f" {form}" for form in forms)])
        kept, chosen = {ids[0] for ids in spelled if len(ids) == 1}, [texts[at] for at in again]
        free = [
            {at for at, token in enumerate(ids) if token not in kept}
            for ids in fixer.tokens(chosen)
        ]
        redone = fixer.rewrite(chosen, lambda numbers, *_: [free[number] for number in numbers])
        second = {
            number: None if each and self._changes_subject(texts[number], each.text) else each
            for number, each in zip(again, redone, strict=True)
        }
        return [second.get(number, each) for number, each in enumerate(found)]

    def least(self, line: str, edit: Edit) -> Edit:
        """A known confusion needs no further auxiliary: "have" becomes "has", not "has been"."""
        first, *added = edit.replacement.split(" ")
        is_whole = (line[edit.start : edit.end].lower(), first.lower()) in self._confused
        return (
            edit._replace(replacement=first)
            if is_whole and set(added) <= self._auxiliaries
            else edit
        )

    def _changes_subject(self, text: str, rewritten: str) -> bool:
        old, new = (WORD.findall(each.lower()) for each in (text, rewritten))
        return any(
            len(old[each.old]) == len(new[each.new]) == 1
            and {*old[each.old], *new[each.new]} <= self._subjects
            for each in differences(old, new)
        )


@cache
def restraint_for(language: str) -> Restraint:
    if (code := primary(language)) not in built_in_languages():
        return Restraint()
    table = load_language(code)
    return Restraint(
        table.subjects, [group for group, _ in table.swaps], table.classes.get("VERB", "")
    )
