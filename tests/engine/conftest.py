import random

import pytest

from corpusmill_workers.engine.checkpoint import Checkpoint
from support.models import save_random_model


@pytest.fixture(scope="session")
def random_model(tmp_path_factory):
    """name -> (checkpoint, the same model in transformers)"""
    made = {}

    def make(name):
        if name not in made:
            folder = tmp_path_factory.mktemp(name)
            reference = save_random_model(name, folder)
            made[name] = Checkpoint(folder), reference
        return made[name]

    return make


@pytest.fixture
def sources():
    rng = random.Random(0)
    return [[rng.randrange(3, 150) for _ in range(size)] for size in (1, 9, 3, 20, 5, 5, 12, 2)]
