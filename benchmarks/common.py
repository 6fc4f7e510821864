import argparse
import gzip
import subprocess
import sys
import time
from pathlib import Path

T5_PREFIX = "translate English to German: "
# A child's peak counts its parent's memory at the fork, so a small process stands between.
USAGE = (
    "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:], stdout=sys.stderr);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)"
)


def parser(description, data=True):
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("--data", type=Path, required=True, help="holds wmt/newstest2014.en")
    return parser


def read_lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return file.read().split("\n")[:-1]


def timed(call, *arguments, **options):
    began = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - began, result


def usage(*command):
    """Its seconds, CPU-seconds and peak megabytes."""
    command = [sys.executable, "-c", USAGE, *map(str, command)]
    seconds, done = timed(subprocess.run, command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    megabytes, cpu = map(float, done.stdout.split())
    return seconds, cpu, megabytes
