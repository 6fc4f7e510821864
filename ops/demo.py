"""Starts a cluster on loopback, back-translates the sample, and stops all that it started."""

import tempfile
from itertools import groupby, islice
from pathlib import Path

import corpusmill


def main() -> None:
    shown = set()

    def show(now: corpusmill.Progress) -> None:
        if "pairwise_bleu" in now.measures and now.done not in shown:
            shown.add(now.done)
            rate, bleu = now.measures["drop_rate"], now.measures["pairwise_bleu"]
            print(
                f"{now.done:2}/{now.total} lines, pairwise BLEU {bleu:.1f}, next drop rate {rate}"
            )

    print("Starting Redis, the aggregator and workers. The first run downloads t5-small (240 MB).")
    with (
        tempfile.TemporaryDirectory() as folder,
        corpusmill.LocalCluster(folder=folder, store=f"{folder}/store", flower=False) as cluster,
    ):
        job = corpusmill.translate(
            Path(__file__).with_name("sample.en"),
            from_language="en",
            to_language="de",
            model="google-t5/t5-small",
            target_bleu=70,
            chunk_size=6,
            broker=cluster.broker,
            store=cluster.store,
            progress=show,
        )
        rows = list(job.rows())
    for line, pairs in islice(groupby(reversed(rows), lambda row: row["target"]), 4):
        print(f"\n{line}", *(pair["source"] for pair in pairs), sep="\n    ")
    print(f"\n{len(rows)} distinct pairs for a German-to-English model. The cluster has stopped.")


if __name__ == "__main__":
    main()
