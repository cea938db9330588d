"""LightGBM's test predictions, fitted once and refitted monthly, as JSON.

promises.py runs this in the peers' own environment:  python promises_peer.py FOLDER
"""

import json
import sys
from pathlib import Path

import pandas as pd
from accuracy_peers import fit_lightgbm, read


def main(folder: Path) -> None:
    about = json.loads((folder / "dataset.json").read_text())
    train, target, test = read(folder, about)
    once = pd.Series(fit_lightgbm(train, target, about).predict(test), test.index)

    rows = pd.concat([pd.read_csv(folder / name) for name in ("train.csv", "test.csv")], ignore_index=True)
    features, durations, ordered = (
        pd.concat([train, test]),
        rows[about["target"]],
        pd.to_datetime(rows[about["time"]]),
    )
    arrived = ordered + pd.to_timedelta(durations, unit=about["unit"])
    monthly = once.copy()
    for first in pd.date_range(ordered[test.index].min(), ordered.max(), freq="MS", normalize=True):
        known, later = ordered[arrived < first].sort_values().index, ordered[test.index] >= first
        monthly[later] = fit_lightgbm(features.loc[known], durations[known], about).predict(test[later])
    json.dump({"fitted once": once.tolist(), "refitted monthly": monthly.tolist()}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
