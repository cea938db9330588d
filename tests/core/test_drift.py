"""Alarms allow for sample size: unchanged traffic is quiet, and a real change is named."""

import numpy as np
import polars as pl
import pytest

from app.core.columns import Coded
from app.core.drift import measure
from tests.training.runs import fit


def traffic(count, random):
    amount = random.lognormal(4, 1, count)
    return {
        "amount": amount,
        "items": random.poisson(1, count).astype(float),
        "age": np.where(random.random(count) < 0.1, np.nan, random.gamma(2, 100, count)),
        "new": (random.random(count) < 0.2).astype(float),
        "shop": Coded.of(f"shop {number}" for number in random.zipf(1.5, count)),
    }


@pytest.fixture(scope="module", params=[300, 20_000])
def model(request, tmp_path_factory):
    random = np.random.default_rng(0)
    columns = traffic(request.param, random)
    columns["shop"] = [columns["shop"].labels[code] for code in columns["shop"].codes]
    fraud = random.logistic(size=request.param) < np.log(columns["amount"]) - 6 + columns["new"]
    table = pl.DataFrame(columns | {"fraud": fraud}).fill_nan(None)
    return fit(tmp_path_factory.mktemp("drift"), table, mode="auto", categorical="shop")


def alarms(model, columns):
    score, features = measure(model, columns, {})
    return [drift.feature for drift in (*features, score) if drift.alarm]


@pytest.mark.parametrize("window", [20, 500])
def test_unchanged_traffic_raises_a_false_alarm_in_under_one_window_in_a_hundred(model, window):
    random = np.random.default_rng(1)
    assert sum(bool(alarms(model, traffic(window, random))) for _ in range(400)) < 4


def test_each_kind_of_change_is_named_and_the_one_that_moves_the_score_comes_first(model):
    columns = traffic(500, np.random.default_rng(2))
    assert alarms(model, columns | {"age": np.full(500, np.nan)})[0] == "age"
    assert alarms(model, columns | {"shop": Coded.of(["new shop"] * 500)})[0] == "shop"
    assert alarms(model, columns | {"amount": columns["amount"] * 1000, "items": columns["items"] + 2}) == [
        "amount",
        "items",
        "score",
    ]
