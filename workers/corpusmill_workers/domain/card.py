"""The page that says how a kit was made."""

from corpusmill_workers import __version__
from corpusmill_workers.domain.kit import MODELS
from corpusmill_workers.domain.specs import TrainDomainSpec


def card(job: str, spec: TrainDomainSpec, figures: dict[str, float]) -> str:
    def table(heading: str, rows: dict[str, object]) -> str:
        lines = (f"| {name.replace('_', ' ')} | {value} |" for name, value in rows.items())
        return "\n".join([heading, "| --- | --- |", *lines])

    inputs = {f"lines of {name}": each.lines for name, each in spec.inputs.items()}
    settings = dict(spec.plan) | {"parser": spec.parser, "seed": spec.seed} | inputs
    parts = [
        f"# A domain kit for {spec.from_language} to {spec.to_language}",
        f"Made by corpusmill {__version__}, in job {job}. "
        "Use it with `corpusmill generate KIT --count N -o pairs.tsv`.",
        "What it writes is training text for translation, and is not true. `sentences.jsonl` and "
        "`terms.jsonl` hold the text that it learnt from, so share it only as you would that text.",
        table("| model | tuned from |", {name: getattr(spec, name) for name in MODELS}),
        table("| setting | value |", settings),
        "The areas under the ROC curve (AUC) and the thresholds are from held-out text.",
        table("| figure | value |", dict(figures)),
    ]
    return "\n\n".join(parts) + "\n"
