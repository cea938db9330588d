"""LightGBM for scale.py, run in the peers' own environment:  python scale_peer.py train|score FOLDER"""

import sys
from pathlib import Path

import joblib
import pandas as pd
from accuracy_peers import fit_lightgbm

TEXT_AS_CATEGORIES = ("category", "payment_method", "email_kind", "device_kind")
FLAGS = ("new_account", "address_matches", "express_shipping")


def read(paths: list[Path]) -> tuple[pd.DataFrame, pd.Series]:
    kinds = dict.fromkeys(TEXT_AS_CATEGORIES, "category") | dict.fromkeys(FLAGS, "boolean")
    table = pd.concat([pd.read_csv(path, dtype=kinds) for path in paths], ignore_index=True)
    return table, table.pop("fraud")


if __name__ == "__main__":
    step, folder = sys.argv[1], Path(sys.argv[2])
    if step == "train":
        features, target = read(sorted(folder.glob("part-*.csv")))
        joblib.dump(fit_lightgbm(features, target, {"task": "binary", "time": None}), folder / "peer.joblib")
    else:
        probabilities = joblib.load(folder / "peer.joblib").predict_proba(read([folder / "test.csv"])[0])
        pd.DataFrame({"probability": probabilities[:, 1]}).to_csv(folder / "scores.csv", index=False)
