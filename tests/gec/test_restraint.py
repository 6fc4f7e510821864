import pytest

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.gec.edits import Edit, Rewriting
from corpusmill_workers.gec.restraint import restraint_for
from corpusmill_workers.gec.rewriter import Rewriter


def test_a_changed_subject_is_decoded_again(trained):
    texts = ["They was late.", "They was here.", "We were late."]
    found = [Rewriting("He was late.", [], 0), Rewriting("They was early.", [], 0), None]
    kept = restraint_for("en").with_subjects_kept(Rewriter(Checkpoint(trained.model)), texts, found)
    assert kept[0].text.startswith("They were late")
    assert kept[1:] == found[1:]


@pytest.mark.parametrize(
    ("old", "new", "least"),
    [("have", "has been", "has"), ("In", "On the", "On the"), ("is", "has been", "has been")],
)
def test_a_known_confusion_is_a_whole_repair(old, new, least):
    assert restraint_for("en").least(old, Edit(0, len(old), new)).replacement == least
