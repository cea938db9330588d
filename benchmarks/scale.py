"""Time, peak memory and accuracy of `plainscore train` on large synthetic tables, beside LightGBM.

    python -m benchmarks.scale [--rows 3000000 30000000] [--peer-up-to 3000000]

Each figure is of a whole process: start-up, reading the CSV files, validation and the final fit.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.environments import python_of

ROWS_IN_A_FILE = 500_000
TEST_ROWS = 200_000


def write_tables(folder: Path, rows: int) -> None:
    from app.synthetic.orders import OPTIONAL, REQUIRED, orders

    columns = [*REQUIRED, *OPTIONAL, "fraud"]
    orders(TEST_ROWS, seed=0).select(columns).write_csv(folder / "test.csv")
    for number, start in enumerate(range(0, rows, ROWS_IN_A_FILE), start=1):
        part = orders(min(ROWS_IN_A_FILE, rows - start), seed=number)
        part.select(columns).write_csv(folder / f"part-{number:04}.csv")


def auc_of(folder: Path) -> float:
    import polars as pl
    from sklearn.metrics import roc_auc_score

    return roc_auc_score(
        pl.read_csv(folder / "test.csv")["fraud"], pl.read_csv(folder / "scores.csv")["probability"]
    )


def apart(function, *arguments):
    """A child's peak memory starts from its parent's, so this process must never hold a table."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(*command: object, stdout=None) -> tuple[float, float]:
    """Seconds, and peak resident memory in MiB."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=stdout, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read())
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def plainscore(folder: Path) -> tuple[float, float]:
    command, model = (sys.executable, "-m", "app"), folder / "model.joblib"
    cost = measure(*command, "train", "fraud", folder / "part-*.csv", "--target", "fraud", "--out", model)
    with (folder / "scores.csv").open("w") as scores:
        subprocess.run(
            [*command, "score", model, folder / "test.csv"],
            stdout=scores,
            stderr=subprocess.DEVNULL,
            check=True,
        )
    return cost


def lightgbm(folder: Path) -> tuple[float, float]:
    command = (python_of("accuracy"), Path(__file__).with_name("scale_peer.py"))
    cost = measure(*command, "train", folder)
    subprocess.run([*command, "score", folder], check=True)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[3_000_000, 30_000_000])
    parser.add_argument(
        "--peer-up-to", type=int, default=3_000_000, help="LightGBM holds every row in memory"
    )
    options = parser.parse_args()
    print("| Rows | Trainer | Seconds | Peak memory, MiB | Test AUC |\n| --- | --- | --- | --- | --- |")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as name:
            apart(write_tables, folder := Path(name), rows)
            trainers = {"Plainscore": plainscore} | (
                {"LightGBM": lightgbm} if rows <= options.peer_up_to else {}
            )
            for label, trainer in trainers.items():
                seconds, memory = trainer(folder)
                auc = apart(auc_of, folder)
                print(f"| {rows:,} | {label} | {seconds:.1f} | {memory:,.0f} | {auc:.4f} |", flush=True)


if __name__ == "__main__":
    main()
