"""Trains on each tabular data set's train.csv beside three peers, and prints the errors on its test.csv.

python -m benchmarks.accuracy [--cache FOLDER] [--sets A,B] [--peers linear,lightgbm,ebm] [--cap SECONDS]

The data sets are the folders in PLAINSCORE_TEST_DATA. Nobody is given row weights.
"""

import argparse
import csv
import io
import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.metrics import log_loss, mean_absolute_error, roc_auc_score

from app.training.score_file import score_file
from app.training.tables import open_table
from app.training.train import train
from app.training_options import TrainingOptions
from benchmarks.environments import python_of

OURS = "Plainscore"
PEERS = {"linear": "scikit-learn linear", "lightgbm": "LightGBM", "ebm": "EBM"}


@dataclass(frozen=True)
class Result:
    """Only the time is known of a peer that was stopped at the cap."""

    seconds: float
    error: float | None = None
    log_loss: float | None = None


def run_ours(folder: Path, about: dict) -> dict:
    """The time covers reading the file, validation, the final fit and the report."""
    binary = about["task"] == "binary"
    given = {name: about[name] for name in ("target", "time", "ignore", "categorical")}
    by_task = {"positive": str(about["positive"])} if binary else {"unit": about["unit"]}
    options = TrainingOptions(model="fraud" if binary else "delivery", **given, **by_task)
    started = time.perf_counter()
    model = train([folder / "train.csv"], options).model
    seconds = time.perf_counter() - started
    score_file(model, open_table([folder / "test.csv"], options), out := io.BytesIO())
    rows = csv.DictReader(out.getvalue().decode().splitlines())
    return {
        "seconds": seconds,
        "predictions": [float(r["probability" if binary else "estimate"]) for r in rows],
    }


def run_peer(peer: str, folder: Path, cap: float, cache: Path | None) -> dict:
    kept = cache and cache / f"{folder.name}.{peer}.json"
    if kept and kept.exists():
        run = json.loads(kept.read_text())
        if "predictions" in run or run["seconds"] >= cap:
            return run
    command = [python_of("accuracy"), Path(__file__).with_name("accuracy_peers.py"), peer, folder]
    # In a session of its own, so that its workers can be stopped with it.
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            run = json.loads(process.communicate(timeout=cap)[0])
        except subprocess.TimeoutExpired:
            run = {"seconds": cap}
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(run))
    return run


def measure(run: dict, folder: Path, about: dict) -> Result:
    if "predictions" not in run:
        return Result(run["seconds"])
    with (folder / "test.csv").open(encoding="utf-8", newline="") as file:
        cells = np.array([row[about["target"]] for row in csv.DictReader(file)])
    if about["task"] != "binary":
        return Result(run["seconds"], mean_absolute_error(cells.astype(float), run["predictions"]))
    truth = cells == str(about["positive"])
    return Result(
        run["seconds"], 1 - roc_auc_score(truth, run["predictions"]), log_loss(truth, run["predictions"])
    )


def print_table(title: str, results: dict[str, dict[str, Result]], field: str, style: str) -> None:
    """One row for each set, then the geometric mean of ours over theirs."""
    rows = {name: {who: getattr(r, field) for who, r in row.items()} for name, row in results.items()}
    rows = {name: row for name, row in rows.items() if row[OURS] is not None}
    if not rows:
        return
    entrants = list(next(iter(rows.values())))
    print(f"\n| {title} | {' | '.join(entrants)} |\n{'| --- ' * (len(entrants) + 1)}|")
    for name, row in rows.items():
        cells = ["unfinished" if value is None else format(value, style) for value in row.values()]
        print(f"| {name} | {' | '.join(cells)} |")
    ratios = [[row[OURS] / row[peer] for row in rows.values() if row[peer]] for peer in entrants[1:]]
    means = [f"{geometric_mean(by_set):.3f} ({len(by_set)} sets)" if by_set else "" for by_set in ratios]
    print(f"| Ours over theirs, geometric mean | | {' | '.join(means)} |")


def print_count(results: dict[str, dict[str, Result]], peer: str, margin: float) -> None:
    pairs = [
        (row[OURS].error, row[peer].error) for row in results.values() if peer in row and row[peer].error
    ]
    within = sum(ours <= theirs * (1 + margin) for ours, theirs in pairs)
    if pairs:
        print(f"\nError within {margin:.0%} of {peer}'s, or lower, on {within} of {len(pairs)} sets.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' results between runs")
    parser.add_argument("--sets", help="default: every tabular set")
    parser.add_argument("--peers", default=",".join(PEERS))
    parser.add_argument("--cap", type=float, default=300, help="seconds after which a peer is stopped")
    arguments = parser.parse_args()

    results = {}
    for description in sorted(Path(os.environ["PLAINSCORE_TEST_DATA"]).glob("*/dataset.json")):
        folder, about = description.parent, json.loads(description.read_text())
        if about["task"] == "text" or (arguments.sets and folder.name not in arguments.sets.split(",")):
            continue
        runs = {OURS: run_ours(folder, about)}
        for peer in filter(None, arguments.peers.split(",")):
            runs[PEERS[peer]] = run_peer(peer, folder, arguments.cap, arguments.cache)
        results[folder.name] = {who: measure(run, folder, about) for who, run in runs.items()}

    print_table("1 - AUC, or mean absolute error", results, "error", "#.4g")
    print_count(results, PEERS["lightgbm"], 0.01)
    print_count(results, PEERS["linear"], 0.02)
    print_table("Log-loss", results, "log_loss", ".4f")
    print_table("Seconds to fit", results, "seconds", ".2f")


if __name__ == "__main__":
    main()
