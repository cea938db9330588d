"""Times `plainscore score` beside pandas and scikit-learn: whole processes, CSV in and CSV out.

Plainscore scores with the shipped fraud model, curves and crosses included. The peer scores with a
logistic regression on the same twelve features. Each figure is the median of the runs.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from app.settings import SHIPPED_MODELS
from benchmarks.environments import python_of
from benchmarks.scale import measure

PLAINSCORE = (sys.executable, "-m", "app")
PEER_TRAINING_ROWS = 50_000


def write_orders(path: Path, rows: int, seed: int) -> None:
    with path.open("wb") as file:
        command = [*PLAINSCORE, "synthetic", "data", "fraud", "--rows", str(rows), "--seed", str(seed)]
        subprocess.run(command, stdout=file, check=True)


def run(command: tuple, orders: Path, rows: int) -> tuple[float, float]:
    with tempfile.TemporaryFile() as scores:
        cost = measure(*command, orders, stdout=scores)
        scores.seek(0)
        assert sum(1 for _ in scores) == 1 + rows, "a row was not scored"
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument(
        "--peer-up-to", type=int, default=1_000_000, help="The peer holds every row in memory"
    )
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    peer = (python_of("accuracy"), Path(__file__).with_name("score_file_peer.py"))
    print("| Rows | Scorer | Seconds | Peak memory, MiB |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        orders, peer_model = Path(folder, "orders.csv"), Path(folder, "peer.joblib")
        write_orders(orders, PEER_TRAINING_ROWS, seed=0)
        subprocess.run([*peer, "train", peer_model, orders], check=True)
        for rows in options.rows:
            write_orders(orders, rows, seed=1)
            scorers = {"Plainscore": (*PLAINSCORE, "score", SHIPPED_MODELS / "fraud.joblib")}
            if rows <= options.peer_up_to:
                scorers["pandas + scikit-learn"] = (*peer, "score", peer_model)
            for label, command in scorers.items():
                costs = [run(command, orders, rows) for _ in range(options.runs)]
                seconds, memory = map(median, zip(*costs, strict=True))
                print(f"| {rows:,} | {label} | {seconds:.2f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
