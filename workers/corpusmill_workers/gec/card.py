"""The model card, which says how a corrector was made."""

from collections.abc import Sequence

from corpusmill_workers import __version__
from corpusmill_workers.gec.specs import DEV, LABELLED, TrainGecSpec
from corpusmill_workers.jobs.records import Json

SEQUENCE_TO_SEQUENCE = (
    "`AutoModelForSeq2SeqLM` loads the fixer alone, which takes one sentence with no prefix."
)
TAGGER = (
    "`AutoModelForTokenClassification` loads the fixer's tagger, which marks each token's edit, "
    "and `AutoModelForMaskedLM` the head that fills in new tokens."
)


def round_name(spec: TrainGecSpec, number: int) -> str:
    if number > spec.plan.rounds:
        return "labelled pairs"
    return f"round {number}" if number else "first fixer"


def model_card(spec: TrainGecSpec, rounds: Sequence[Json], kept: int, tagger: bool) -> str:
    columns = list(rounds[0])
    table = [
        ["", *(name.replace("_", " ") for name in columns)],
        ["---"] * (len(columns) + 1),
        *(
            [round_name(spec, number), *(f"{each[name]:,}" for name in columns)]
            for number, each in enumerate(rounds)
        ),
    ]
    facts = {
        "base model": spec.model,
        "masked language model": spec.mlm,
        "critic": spec.critic or "a head on the fixer's encoder",
        "noise": spec.scheme,
        "seed": spec.seed,
        **{
            f"{name} text": f"{each.lines:,} lines, digest {each.digest}"
            for name, each in sorted(spec.inputs.items())
        },
        **{name.replace("_", " "): value for name, value in spec.plan if value is not None},
    }
    supervision = "then on labelled pairs" if LABELLED in spec.inputs else "with no labelled pairs"
    scores = "Scores are on the dev set, which also set the thresholds. " * (DEV in spec.inputs)
    lines = [
        "---",
        f"language: '{spec.language.code}'",
        *([f"base_model: {spec.model.name}"] if spec.model.name else []),
        "tags: [grammatical-error-correction, corpusmill]",
        "---",
        "",
        "# A grammatical error corrector",
        "",
        f"corpusmill {__version__} trained it on synthetic errors and by break-it-fix-it,",
        f"{supervision}. The licences of the base model and of the texts apply to it.",
        "",
        "    corpusmill correct IN -o OUT --model THIS_FOLDER",
        "",
        TAGGER if tagger else SEQUENCE_TO_SEQUENCE,
        "",
        *(f"- {name}: {value}" for name, value in facts.items()),
        "",
        f"{scores}This folder holds the model of the row `{round_name(spec, kept)}`.",
        "",
        *(f"| {' | '.join(row)} |" for row in table),
    ]
    return "\n".join(lines) + "\n"
