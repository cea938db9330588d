import json
import subprocess
import sys
from pathlib import Path

from tests.cluster import BINARIES
from tests.conftest import given_by


def test_one_round_of_every_fault_loses_nothing():
    given_by(BINARIES, "PostgreSQL's programs")
    command = [sys.executable, "-m", "benchmarks.faults", "--seconds", "0"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert run.returncode == 0, run.stdout + run.stderr
    figures = json.loads(run.stdout)
    assert figures["503s"] > 0
    assert figures["connections to a killed replica"] > 0
