"""Manufactures training text, in the calling process or on a pool of GPU workers.

job = corpusmill.translate(["Rain is due."], from_language="en", to_language="de")
for pair in job.rows():
    print(pair["source"])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from corpusmill_workers import __version__ as __version__

if TYPE_CHECKING:
    from corpusmill.correction.api import correct as correct
    from corpusmill.correction.evaluation import GecScore as GecScore
    from corpusmill.correction.evaluation import evaluate_gec as evaluate_gec
    from corpusmill.correction.noise import noise as noise
    from corpusmill.correction.training import train_gec as train_gec
    from corpusmill.domain.api import generate as generate
    from corpusmill.domain.training import train_domain as train_domain
    from corpusmill.job import Job as Job
    from corpusmill.job import jobs as jobs
    from corpusmill.job import open_job as open_job
    from corpusmill.machine.doctor import Check as Check
    from corpusmill.machine.doctor import diagnose as diagnose
    from corpusmill.machine.local_cluster import LocalCluster as LocalCluster
    from corpusmill.machine.services import run_flower as run_flower
    from corpusmill.machine.services import run_worker as run_worker
    from corpusmill.overview import ClusterStatus as ClusterStatus
    from corpusmill.overview import cluster_status as cluster_status
    from corpusmill.progress import Progress as Progress
    from corpusmill.sources import Files as Files
    from corpusmill.summary import Summary as Summary
    from corpusmill.terms.api import Coverage as Coverage
    from corpusmill.terms.api import build_terms as build_terms
    from corpusmill.terms.api import read_terms as read_terms
    from corpusmill.terms.api import select_sentences as select_sentences
    from corpusmill.translation.api import translate as translate
    from corpusmill.translation.diversity import evaluate_diversity as evaluate_diversity
    from corpusmill.translation.scoring import BleuScore as BleuScore
    from corpusmill.translation.scoring import evaluate_bleu as evaluate_bleu
    from corpusmill.translation.sweep import Sweep as Sweep
    from corpusmill.translation.training import train_translator as train_translator
    from corpusmill_workers import errors as errors
    from corpusmill_workers.errors import CorpusmillError as CorpusmillError
    from corpusmill_workers.jobs.status import JobStatus as JobStatus

# Imported on first use, so that `corpusmill --help` does not wait for them.
_MODULES = {
    "corpusmill.correction.api": ["correct"],
    "corpusmill.correction.evaluation": ["GecScore", "evaluate_gec"],
    "corpusmill.correction.noise": ["noise"],
    "corpusmill.correction.training": ["train_gec"],
    "corpusmill.domain.api": ["generate"],
    "corpusmill.domain.training": ["train_domain"],
    "corpusmill.job": ["Job", "jobs", "open_job"],
    "corpusmill.machine.doctor": ["Check", "diagnose"],
    "corpusmill.machine.local_cluster": ["LocalCluster"],
    "corpusmill.machine.services": ["run_flower", "run_worker"],
    "corpusmill.overview": ["ClusterStatus", "cluster_status"],
    "corpusmill.progress": ["Progress"],
    "corpusmill.sources": ["Files"],
    "corpusmill.summary": ["Summary"],
    "corpusmill.terms.api": ["Coverage", "build_terms", "read_terms", "select_sentences"],
    "corpusmill.translation.api": ["translate"],
    "corpusmill.translation.diversity": ["evaluate_diversity"],
    "corpusmill.translation.scoring": ["BleuScore", "evaluate_bleu"],
    "corpusmill.translation.sweep": ["Sweep"],
    "corpusmill.translation.training": ["train_translator"],
    "corpusmill_workers.errors": ["CorpusmillError"],
    "corpusmill_workers.jobs.status": ["JobStatus"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name == "errors":
        return import_module("corpusmill_workers.errors")
    if name not in _HOMES:
        raise AttributeError(f"module 'corpusmill' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "errors", "__version__"]
