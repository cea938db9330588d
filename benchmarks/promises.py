"""Trains on a data set's train.csv, replays its test.csv, and prints how the promises did.

python -m benchmarks.promises FOLDER [--shop-promise COLUMN]
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np

from app.core.history import replay
from app.core.model import Model
from app.core.percentiles import STANDARD
from app.training.replay import History, answers, read_history
from app.training.score_file import delivery_columns
from app.training.tables import open_table
from app.training.train import train
from app.training_options import TrainingOptions
from benchmarks.environments import python_of


def trained_on(folder: Path) -> Model:
    about = json.loads((folder / "dataset.json").read_text())
    given = {name: about[name] for name in ("target", "time", "unit", "ignore", "categorical")}
    return train([folder / "train.csv"], TrainingOptions(model="delivery", **given)).model


def print_percentiles(model: Model, history: History) -> None:
    parcels = history.parcels
    fixed = delivery_columns(parcels.estimates, parcels.categories, model.calibration)
    print(
        f"| Percentiles | {' | '.join(f'On time at {name}' for name in STANDARD)} | Mean p95 | Error of p50 |"
    )
    print("| --- " * 7 + "|")
    for label, columns in {"From training alone": fixed, "Replayed": answers(model, history)}.items():
        shares = " | ".join(f"{(parcels.elapsed <= columns[name]).mean():.1%}" for name in STANDARD)
        error = np.abs(parcels.elapsed - columns["p50"]).mean()
        print(f"| {label} | {shares} | {columns['p95'].mean():.1f} | {error:.2f} |")


def print_peer(folder: Path, durations: np.ndarray) -> None:
    command = [python_of("accuracy"), Path(__file__).with_name("promises_peer.py"), folder]
    for label, predictions in json.loads(subprocess.check_output(command)).items():
        print(f"LightGBM, {label}: error {np.abs(durations - predictions).mean():.2f}")


def print_shop(model: Model, history: History, promised: np.ndarray) -> None:
    """Ours at the lowest coverage that is on time at least as often as the shop's own promise."""
    parcels, runs = history.parcels, list(replay(model.calibration, history.parcels, history.times))
    share, ours = (parcels.elapsed <= promised).mean(), np.empty(len(parcels))
    print(f"The shop's own promise: on time {share:.1%}, mean {promised.mean():.1f} {model.unit}")
    for coverage in np.arange(500, 1000) / 1000:
        for rows, calibration in runs:
            ours[rows] = calibration.percentiles(parcels.estimates[rows], parcels[rows].categories, coverage)
        if (reached := (parcels.elapsed <= ours).mean()) >= share:
            print(f"Ours at coverage {coverage}: on time {reached:.1%}, mean {ours.mean():.1f} {model.unit}")
            return
    print("No coverage of ours is on time that often.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds train.csv, test.csv and dataset.json")
    parser.add_argument("--shop-promise", metavar="COLUMN", help="the duration that the shop itself promised")
    arguments = parser.parse_args()
    model, test = trained_on(arguments.folder), open_table([arguments.folder / "test.csv"])
    history = read_history(model, test)
    print_percentiles(model, history)
    if column := arguments.shop_promise:
        print_shop(model, history, test.read({column: "number"}).columns[column])
    print_peer(arguments.folder, history.parcels.elapsed)


if __name__ == "__main__":
    main()
