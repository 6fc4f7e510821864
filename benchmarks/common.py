import argparse
import time
from pathlib import Path

T5_PREFIX = "translate English to German: "


def parser(description, data=True):
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("--data", type=Path, required=True, help="holds wmt/newstest2014.en")
    return parser


def read_lines(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def timed(call, *arguments, **options):
    began = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - began, result
