"""Maps --from and --to onto a model's own tags or prefix, or refuses with the choices."""

import re
from collections.abc import Iterable
from contextlib import suppress

import langcodes

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.tokenizer import Tokenizer
from corpusmill_workers.errors import LanguageError, ModelError
from corpusmill_workers.languages import standard
from corpusmill_workers.translate.spec import Direction

PAIR_TAG = re.compile(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})")
MARIAN_TAG = re.compile(r">>(\w+)<<")
MADLAD_TAG = re.compile(r"<2(\w+)>")
T5_TASK = re.compile(r"translation_([a-z]+)_to_([a-z]+)")


def find_direction(
    checkpoint: Checkpoint, tokenizer: Tokenizer, source: str, target: str, prefix: str | None
) -> Direction:
    kind = checkpoint.model_type
    if kind == "gpt2" or not checkpoint.config.get("is_encoder_decoder", True):
        raise ModelError(f"A {kind} model cannot translate. Give a sequence-to-sequence --model.")
    if kind in ("mbart", "m2m_100", "nllb-moe") and (tags := _tags(PAIR_TAG, tokenizer)):
        source_tag, target_tag = _pick("--from", source, tags), _pick("--to", target, tags)
        # The first mBART puts the tag after the sentence, and starts its decoder from the tag.
        before, _ = tokenizer.frame(source_tag)
        start = checkpoint.decoder_prompt[:1] if before else ()
        prompt = (*start, tokenizer.vocabulary[target_tag])
        return Direction(prefix=prefix or "", source_tag=source_tag, prompt=prompt)
    if kind == "marian":
        tag = _marian_tag(checkpoint, tokenizer, source, target)
        return Direction(prefix=prefix or "", source_tag=tag)
    if prefix is None and "t5" in kind:
        prefix = _t5_prefix(checkpoint, tokenizer, source, target)
    return Direction(prefix=prefix or "")


def _marian_tag(
    checkpoint: Checkpoint, tokenizer: Tokenizer, source: str, target: str
) -> str | None:
    tags = _tags(MARIAN_TAG, tokenizer)
    declared = checkpoint.settings("tokenizer_config.json")
    for option, side, asked in (("--from", "source_lang", source), ("--to", "target_lang", target)):
        # Longer codes name groups, such as "roa" and "ROMANCE", whose members are not listed.
        code = declared.get(side) or ""
        if len(_standard_or_same(code)) == 2 and not (tags and option == "--to"):
            _pick(option, langcodes.get(standard(asked)).language or asked, {code: code})
    return _pick("--to", target, tags) if tags else None


def _t5_prefix(checkpoint: Checkpoint, tokenizer: Tokenizer, source: str, target: str) -> str:
    tasks = {
        match.groups(): settings["prefix"]
        for name, settings in (checkpoint.config.get("task_specific_params") or {}).items()
        if (match := T5_TASK.fullmatch(name)) and "prefix" in settings
    }
    for (first, second), prefix in tasks.items():
        if _matching(source, [first]) and _matching(target, [second]):
            return prefix
    if not tasks and (tags := _tags(MADLAD_TAG, tokenizer)):
        return _pick("--to", target, tags) + " "
    known = ", ".join(f"{first} to {second}" for first, second in tasks) or "no language pair"
    raise LanguageError(
        f"This T5 model lists {known}, not {source} to {target}. Choose another --model, or give "
        "the text that it was trained to see before each sentence with --prefix (which may be '')."
    )


def _tags(pattern: re.Pattern[str], tokenizer: Tokenizer) -> dict[str, str]:
    """Each tag's token, by its language code."""
    matches = filter(None, map(pattern.fullmatch, tokenizer.vocabulary))
    return {match[match.lastindex or 0]: match[0] for match in matches}


def _pick(option: str, asked: str, tags: dict[str, str]) -> str:
    found = [asked] if asked in tags else _matching(asked, tags)
    if len(found) == 1:
        return tags[found[0]]
    problem = "is ambiguous for" if found else "is not a language of"
    raise LanguageError(
        f"{option} {asked} {problem} this model. Choose from: {', '.join(sorted(found or tags))}."
    )


def _matching(asked: str, codes: Iterable[str]) -> list[str]:
    """The codes for the same language, with no other script or region than the one asked for."""
    wanted = langcodes.get(standard(asked))
    found = {}
    for code in codes:
        with suppress(LanguageError):
            offered = langcodes.get(standard(code))
            if offered.prefer_macrolanguage().language != wanted.prefer_macrolanguage().language:
                continue
            script = wanted.maximize().script if wanted.script or wanted.territory else None
            if script and script != offered.maximize().script:
                continue
            if wanted.territory and offered.territory not in (None, wanted.territory):
                continue
            found[code] = offered
    exact = [code for code, offered in found.items() if offered == wanted]
    # Whatever is left has the right script, and a code that names it is the surer choice.
    scripted = [
        code for code in found if found[code].script and (wanted.script or wanted.territory)
    ]
    return exact or scripted or list(found)


def _standard_or_same(code: str) -> str:
    try:
        return standard(code)
    except LanguageError:
        return code
