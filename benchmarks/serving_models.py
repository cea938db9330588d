"""The models that the serving benchmark uses, trained on synthetic rows of 12 numbers that interact."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

NAMES = [f"feature_{number:02}" for number in range(12)]
_ROWS = 40_000


@dataclass(frozen=True)
class Models:
    # Folders for --models-dir: auto-mode models, and the peers' own scikit-learn file.
    auto: Path
    linear: Path
    training_file: Path
    # Rows that no model was trained on, and what scikit-learn gives them.
    rows: list[list[float]]
    probabilities: list[float]

    @property
    def peers_file(self) -> Path:
        return self.linear / "fraud.joblib"


def build(folder: Path) -> Models:
    random = np.random.default_rng(0)
    values, fresh = (random.uniform(-2, 2, (count, len(NAMES))).round(3) for count in (_ROWS, 1000))
    curves = np.sin(values * random.uniform(1, 2, len(NAMES))).sum(axis=1)
    total = 0.4 * curves + 0.4 * (values[:, 0:8:2] * values[:, 1:8:2]).sum(axis=1)
    fraud = (random.random(_ROWS) < 1 / (1 + np.exp(3 - total))).astype(int)
    days = np.exp(1.5 + total / 6 + random.normal(0, 0.2, _ROWS)).round(3)
    models = Models(folder / "auto", folder / "linear", folder / "fraud.csv", fresh.tolist(), [])
    for made in (models.auto, models.linear):
        made.mkdir(exist_ok=True)
    for name, target in (("fraud", fraud), ("delivery", days)):
        file = folder / f"{name}.csv"
        pl.DataFrame(values, NAMES).with_columns(target=target).write_csv(file)
        train = ["train", name, file, "--target", "target", "--out", models.auto / f"{name}.joblib"]
        subprocess.run([sys.executable, "-m", "app", *train], check=True, capture_output=True)
    linear = LogisticRegression().fit(values, fraud)
    joblib.dump(linear, models.peers_file)
    models.probabilities.extend(linear.predict_proba(fresh)[:, 1])
    return models
