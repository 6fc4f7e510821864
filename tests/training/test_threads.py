import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="Only GNU's OpenMP has a spin count.")
@pytest.mark.parametrize(("chosen", "spins"), [({}, 10000), ({"OMP_WAIT_POLICY": "passive"}, 0)])
def test_idle_threads_soon_sleep_unless_the_user_chose(chosen, spins):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    shown = subprocess.run(
        [sys.executable, "-c", "import corpusmill_workers.training.device"],
        env=environment | chosen | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"GOMP_SPINCOUNT = '{spins}'" in shown.stderr
