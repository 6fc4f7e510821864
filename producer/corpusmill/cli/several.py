"""Options that take several values in a row, as a shell's `--clean *.txt` gives them."""

from typing import Any

from typer.core import TyperCommand


class SeveralValues(TyperCommand):
    """For a command with no arguments, where a bare word can only continue a repeatable option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable = {name for each in self.params if each.multiple for name in each.opts}
        spelled: list[str] = []
        option, has_value = "", False
        for word in args:
            if word.startswith("-") and word != "-":
                option, has_value = word.partition("=")[0], "=" in word
            else:
                spelled += [option] * (has_value and option in repeatable)
                has_value = True
            spelled.append(word)
        return super().parse_args(ctx, spelled)
