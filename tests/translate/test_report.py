"""The parts of the report that any kind of job can have."""

import base64
import re
from collections import Counter
from typing import Literal

from corpusmill.exporters import EXPORTERS
from corpusmill.exporting import Exporter, Sorted
from corpusmill.insights import Insights, Sample, funnel_of
from corpusmill.job import choose_driver, submit
from corpusmill_workers.jobs.execution import Result
from corpusmill_workers.jobs.spec import JobSpec, Settings, Stage
from corpusmill_workers.jobs.store import Store

MARKUP = "<b>bold</b>"


class FitSpec(JobSpec):
    kind: Literal["fit"] = "fit"

    def stages(self):
        return [Stage("tuning", "train", f"{__name__}:fit", 1)]

    def describe(self):
        return "a fit"


def fit(task):
    return Result(None, 1, {"losses": [3.0, 2.0, 1.5], "steps": 900})


class FitExporter(Exporter):
    options_type = Settings
    open = None

    def sort(self, results):
        return (Sorted([], [], Counter()) for _ in results)

    def insights(self, chunks):
        terms = Counter({MARKUP: 2, "fever": 1, f"no {MARKUP}": 0})
        samples = [Sample(MARKUP, MARKUP, [MARKUP])]
        return Insights({"Fluency": [0.1, 0.9], "Empty": []}, terms, {"made": 9, "odd": 7}, samples)


def test_a_kind_shows_its_curve_scores_terms_and_funnel_as_text(tmp_path, monkeypatch):
    monkeypatch.setenv("CORPUSMILL_KINDS", f"fit={__name__}:FitSpec")
    monkeypatch.setitem(EXPORTERS, "fit", f"{__name__}:FitExporter")
    job = submit(FitSpec(inputs={}), {}, Store(None), choose_driver("", "cpu"))
    job.wait()
    job.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    charts = dict(re.findall(r'alt="Chart: (.*?)" src=".*?,(.*?)"', page))
    assert list(charts) == ["Fluency", "Training: tuning"]
    assert b"median 0.5" in base64.b64decode(charts["Fluency"])
    words = " ".join(re.sub("<.*?>", " ", page).split())
    assert "made 9 odd 2 7" in words
    assert "2 of 3 terms" in words
    assert (MARKUP in page, page.count("&lt;b&gt;bold")) == (False, 5)


def test_a_funnel_follows_the_filters_and_then_the_counts():
    funnel = funnel_of(10, Counter(rare=1, common=5, first=2), ["first", "never"])
    assert list(funnel.items()) == [("made", 18), ("first", 16), ("common", 11), ("rare", 10)]
