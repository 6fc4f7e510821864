from corpusmill.cli.watching import watching
from corpusmill.progress import Progress
from support.delay import submit_delay


def test_a_log_names_each_stage_of_one_chunk_as_it_begins(capsys, monkeypatch):
    monkeypatch.setattr("corpusmill.cli.watching.show_logs", lambda: None)
    with watching() as progress:
        for stage in ("generator-0", "generator-0", "translator"):
            progress(Progress(stage, 0, 1, "chunks"))
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["generator-0: 0/1 chunks", "translator: 0/1 chunks"]


def test_the_list_of_jobs_says_which_stage_its_chunks_are_of(cli):
    submit_delay(["a line"], None)
    header, row = (line.split() for line in cli("jobs").stdout.splitlines())
    assert row[header.index("STAGE")] == "reverse"
