"""`corpusmill.evaluate_diversity`."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from corpusmill.job import Location
from corpusmill.progress import OnProgress, ignore
from corpusmill.sources import Source
from corpusmill.translation.api import translate
from corpusmill.translation.scoring import align, by_variant, evaluate_bleu, read_lines
from corpusmill.translation.sweep import Curve, Point, Sweep, interpolate
from corpusmill.translation.sweep_plot import SweepPlot
from corpusmill_workers.aggregator.controller import DiversityController
from corpusmill_workers.engine.settings import Precision
from corpusmill_workers.errors import InputError, UsageError
from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.sentences import has_words
from corpusmill_workers.translate.decoding import METHODS, Decoding
from corpusmill_workers.translate.spec import STAGE

RECIPES: dict[str, dict[str, Any]] = {
    "dropout": {},
    "contrast": {"beam": 4, "contrast": 2.5, "spare": 0.1, "rescale": True},
    "sample": {"method": "sample"},
    "prune": {"method": "prune"},
}
SPREAD = 8  # Points of pairwise BLEU on either side of the target.
MOST_POINTS = 6
HEADROOM = 1.5  # How far steering may need to go from the level that suited the dev set.


def evaluate_diversity(
    source: Source,
    reference: Source,
    output: Location | None = None,
    *,
    from_language: str,
    to_language: str,
    model: Location | None = None,
    prefix: str | None = None,
    methods: Sequence[str] = tuple(RECIPES),
    variants: int = 4,
    target_bleu: float = 60,
    lines: int = 500,
    precision: Precision = "auto",
    encoding: str = "utf-8",
    seed: int = 0,
    device: str = "auto",
    broker: str | None = None,
    store: Location | None = None,
    progress: OnProgress = ignore,
) -> Sweep:
    """Find which method translates a dev set best at a given pairwise BLEU.

    `source` and `reference` are aligned files or lists of lines, and `output` is a plot. Each point
    is a `translate` job, so the same call again decodes nothing twice.
    """
    methods = [methods] if isinstance(methods, str) else list(dict.fromkeys(methods))
    if unknown := [each for each in methods if each not in RECIPES]:
        raise UsageError(f"--method {unknown[0]} is not one of {', '.join(RECIPES)}.")
    if variants < 2 or lines < 1:
        raise UsageError("A sweep needs --variants of 2 or more, and --lines of 1 or more.")
    Decoding.checked(variants=variants, target_bleu=target_bleu)
    files = [os.fspath(each) for each in (source, reference) if isinstance(each, str | os.PathLike)]
    plot = None if output is None else SweepPlot(os.fspath(output), files)
    sources, references = _spread_pairs(
        read_lines(source, from_language, encoding),
        read_lines(reference, to_language, encoding),
        lines,
    )

    def measure(name: str, level: float, **settings: Any) -> Point:
        job = translate(
            sources,
            from_language=from_language,
            to_language=to_language,
            model=model,
            prefix=prefix,
            precision=precision,
            fixed_rate=True,
            seed=seed,
            device=device,
            broker=broker,
            store=store,
            progress=lambda now: (
                progress(now._replace(activity=name)) if now.activity == STAGE else None
            ),
            **settings,
        )
        texts = by_variant(job.rows(keep_all=True), len(sources))
        if not any(map(any, texts)):
            raise InputError("The model translated none of the dev set's lines.")
        score = evaluate_bleu(*texts, references=[references], lang=to_language)
        assert score.bleu is not None and score.chrf is not None
        pairwise = 100 if score.pairwise_bleu is None else score.pairwise_bleu
        return Point(level, pairwise, score.bleu, score.chrf, _seconds(job.id, store))

    # This comes first, so that loading the model counts against no method.
    plain = measure("plain", 0, variants=1, drop_rate=0)
    curves = [
        _trace(name, partial(measure, name, variants=variants), target_bleu, variants)
        for name in methods
    ]
    reaching = [(curve.at_target.bleu, curve) for curve in curves if curve.at_target]
    best = max(reaching, key=lambda each: each[0])[1] if reaching else None
    sweep = Sweep(target_bleu, len(sources), plain.bleu, curves, best)
    if plot:
        plot.write(sweep)
    return sweep


def _trace(name: str, measure: Callable[..., Point], target: float, variants: int) -> Curve:
    decoding = Decoding(**RECIPES[name])
    usual, knob = decoding.controller(), decoding.knob
    free = replace(usual, lowest=usual.lowest / 10, highest=METHODS[decoding.method].ceiling)
    points: list[Point] = []
    level: float | None = usual.first
    while level and len(points) < MOST_POINTS:
        points.append(measure(level, **RECIPES[name], **{knob: level}))
        points.sort(key=lambda each: each.pairwise_bleu)
        tried = {each.level for each in points}
        level = next((each for each in _wanted(points, free, target) if each not in tried), None)
    settings = RECIPES[name] | {"variants": variants, "target_bleu": target}
    if found := interpolate(points, target):
        settings[knob] = level = float(f"{found.level:.2g}")
        if level * HEADROOM > usual.highest:
            settings[f"max_{knob}"] = min(free.highest, float(f"{level * HEADROOM:.2g}"))
        if level / HEADROOM < usual.lowest:
            settings[f"min_{knob}"] = float(f"{level / HEADROOM:.2g}")
    return Curve(name, points, found, settings)


def _wanted(points: list[Point], free: DiversityController, target: float) -> Iterator[float]:
    """Levels for the sides of the target that lack a point, and then for the target itself.

    The controller picks them, so that the sweep suits any model.
    """
    by_level = sorted(points, key=lambda each: each.level)
    for side, outermost, start in ((-1, points[0], by_level[-1]), (1, points[-1], by_level[0])):
        if side * (outermost.pairwise_bleu - target) < SPREAD / 2:
            steering = replace(free, target=target + side * SPREAD)
            yield steering.update(steering.start(), start.level, start.pairwise_bleu, 1)[free.knob]
    is_far = all(abs(each.pairwise_bleu - target) > SPREAD / 2 for each in points)
    if is_far and (between := interpolate(points, target)):
        yield float(f"{between.level:.3g}")


def _spread_pairs(
    sources: list[str], references: list[str], most: int
) -> tuple[list[str], list[str]]:
    """From all through the set, since its documents differ."""
    align([("The source", sources), ("the reference", references)])
    pairs = [pair for pair in zip(sources, references, strict=True) if all(map(has_words, pair))]
    if not pairs:
        raise InputError("No line has words in both the source and the reference.")
    count = min(most, len(pairs))
    chosen = [pairs[place * len(pairs) // count] for place in range(count)]
    return [source for source, _ in chosen], [reference for _, reference in chosen]


def _seconds(job: str, store: Location | None) -> float:
    """As the workers recorded them, which a resumed job still knows."""
    stored = StoredJob(Store(store), job)
    chunks = (Chunk(STAGE, number) for number in range(stored.stages[STAGE].chunks))
    return sum(summary["seconds"] for summary in map(stored.summary, chunks) if summary)
