"""Fits one peer to one data set, and prints its fit time and test predictions as JSON.

accuracy.py runs this in the peers' own environment:  python accuracy_peers.py PEER FOLDER
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def read(folder: Path, about: dict) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame]:
    """The training features and target, and the test features. A time gives hour and weekday."""
    train, test = (pd.read_csv(folder / name) for name in ("train.csv", "test.csv"))
    table = pd.concat([train, test], ignore_index=True).drop(columns=about["ignore"])
    target = table.pop(about["target"])
    if about["time"]:
        times = pd.to_datetime(table.pop(about["time"]))
        table = table.assign(order_hour=times.dt.hour, order_weekday=times.dt.day_name())
    for name in table:
        if name in about["categorical"] or not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = table[name].astype("str").astype("category")
    if about["task"] == "binary":
        target = (target == about["positive"]).astype(int)
    return table[: len(train)], target[: len(train)], table[len(train) :]


def fit_linear(features: pd.DataFrame, target: pd.Series, about: dict):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_exclude="category")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
    )
    model = LogisticRegression(max_iter=2000) if about["task"] == "binary" else Ridge()
    return make_pipeline(columns, model).fit(features, target)


def fit_lightgbm(features: pd.DataFrame, target: pd.Series, about: dict):
    """Trees are counted by early stopping on a fifth of the rows (the last, given a time), then refitted."""
    import lightgbm

    binary, by_time = about["task"] == "binary", bool(about["time"])
    kind = lightgbm.LGBMClassifier if binary else lightgbm.LGBMRegressor
    settings = {"objective": "binary" if binary else "l1", "learning_rate": 0.05, "verbose": -1, "seed": 0}
    early, late, early_target, late_target = train_test_split(
        features,
        target,
        test_size=0.2,
        random_state=0,
        shuffle=not by_time,
        stratify=target if binary and not by_time else None,
    )
    stopping = lightgbm.early_stopping(50, verbose=False)
    trial = kind(n_estimators=3000, **settings)
    trial.fit(early, early_target, eval_X=late, eval_y=late_target, callbacks=[stopping])
    return kind(n_estimators=trial.best_iteration_, **settings).fit(features, target)


def fit_ebm(features: pd.DataFrame, target: pd.Series, about: dict):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingClassifier if about["task"] == "binary" else ExplainableBoostingRegressor
    # Its default leaves one core idle, which on two cores would double its time.
    return kind(n_jobs=-1).fit(features, target)


PEERS = {"linear": fit_linear, "lightgbm": fit_lightgbm, "ebm": fit_ebm}


def main(peer: str, folder: Path) -> None:
    about = json.loads((folder / "dataset.json").read_text())
    features, target, test = read(folder, about)
    # Imported before the clock starts.
    __import__({"lightgbm": "lightgbm", "ebm": "interpret.glassbox"}.get(peer, "sklearn"))
    started = time.perf_counter()
    model = PEERS[peer](features, target, about)
    seconds = time.perf_counter() - started
    predictions = model.predict_proba(test)[:, 1] if about["task"] == "binary" else model.predict(test)
    json.dump({"seconds": seconds, "predictions": predictions.tolist()}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
