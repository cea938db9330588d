"""Small synthetic tables, and a short way to train on them."""

import numpy as np
import polars as pl

from app.training.train import train
from app.training_options import TrainingOptions

START = np.datetime64("2026-01-01T00:00:00", "us")


def orders(count=600, seed=0):
    random = np.random.default_rng(seed)
    amount, new = random.lognormal(8, 1, count).round(2), random.random(count) < 0.3
    fraud = random.logistic(size=count) < -2.5 + amount / 5_000 + 1.5 * new
    return pl.DataFrame({"amount": amount, "new_account": new, "fraud": fraud.astype(int)})


def parcels(count=600, seed=0):
    random = np.random.default_rng(seed)
    distance, weight = random.uniform(10, 600, count).round(1), random.uniform(0.1, 10, count).round(2)
    days = 2 + distance / 100 + 0.1 * weight + random.normal(0, 0.3, count)
    return pl.DataFrame({"distance_km": distance, "weight_kg": weight, "days": days.round(3)})


def after(days):
    return pl.Series(START + (np.asarray(days) * 86_400).astype("timedelta64[s]"))


def save(table, path):
    if isinstance(table, str):
        path.write_text(table, encoding="utf-8")
    elif path.suffix == ".parquet":
        table.write_parquet(path)
    else:
        table.write_csv(path)
    return path


def run(folder, table, active=None, name="table.csv", scheduler=None, **options):
    """In linear mode, and for the model that the table's columns suggest, unless told otherwise."""
    is_fraud = "fraud" in (table if isinstance(table, str) else table.columns)
    usual = {"model": "fraud", "target": "fraud"} if is_fraud else {"model": "delivery", "target": "days"}
    options = TrainingOptions(**usual | {"mode": "linear"} | options)
    return train([save(table, folder / name)], options, active=active, scheduler=scheduler)


def fit(folder, table, **options):
    return run(folder, table, **options).model


def names(model):
    return [feature.name for feature in model.features]


def findings(model, kind):
    return [finding for finding in model.provenance.report["findings"] if finding["kind"] == kind]


def flagged(model, kind):
    return [name for finding in findings(model, kind) for name in finding["columns"]]


def slope(model, name):
    return next(term.table[-1] for term in model.terms if term.name == name)


def weights_of(model):
    return np.concatenate([[model.baseline], *(term.table.ravel() for term in model.terms)])
