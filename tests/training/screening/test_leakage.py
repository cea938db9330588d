import numpy as np
import polars as pl
import pytest

from app.errors import InvalidInput
from tests.training.runs import after, findings, fit, flagged, names, orders, parcels

FRAUD, DAYS = pl.col("fraud") == 1, pl.col("days")
NOISE = pl.Series(np.random.default_rng(1).normal(size=600))


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("x1", FRAUD),
        ("chargeback", (NOISE > 2.2) != FRAUD),
        (
            "status",
            pl.when(FRAUD).then(pl.lit("returned")).when(NOISE > 0).then(pl.lit("a")).otherwise(pl.lit("b")),
        ),
        ("refund_amount", pl.when(FRAUD).then("amount").otherwise(0)),
        ("x2", pl.when(FRAUD).then(NOISE)),
        ("tokens", pl.when(~FRAUD | (NOISE > 0)).then(NOISE.abs())),
        ("fraud_score", FRAUD + 0.1 * NOISE),
        ("sample_weight", pl.when(FRAUD).then(1.0).otherwise(57.8)),
    ],
)
def test_a_column_that_gives_the_label_away_is_passed_over(tmp_path, name, column):
    model = fit(tmp_path, orders().with_columns(column.alias(name)))
    assert names(model) == ["amount", "new_account"]
    assert flagged(model, "leakage") == [name]
    assert name in model.passed_over


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("actual_hours", DAYS * 24 + 5 * NOISE),
        ("x1", (DAYS * 24).round()),
        ("x2", DAYS * 3.7 + 1),
        ("x3", DAYS.ceil()),
        ("late", DAYS > 7.5),
        ("delivered_at", after(np.arange(600))),
    ],
)
def test_a_column_that_gives_the_duration_away_is_passed_over(tmp_path, name, column):
    model = fit(tmp_path, parcels().with_columns(column.alias(name)))
    assert names(model) == ["distance_km", "weight_kg"]
    assert flagged(model, "leakage") == [name]


def test_six_rows_are_enough_to_see_the_target_in_another_unit(tmp_path):
    assert flagged(fit(tmp_path, parcels(6).with_columns(actual_hours=DAYS * 24)), "leakage") == [
        "actual_hours"
    ]


@pytest.mark.parametrize(
    "table",
    [
        parcels().with_columns(days=2 + pl.col("distance_km") / 100),
        parcels().rename({"distance_km": "x"}).with_columns(days=2 + pl.col("x") / 100 + 0.1 * NOISE),
        parcels().with_columns(promised_days=(DAYS + 0.5 * NOISE).round()),
        parcels().rename({"distance_km": "actual_distance_km"}),
        orders().with_columns(fraud=pl.col("amount") > 5_000),
        orders().with_columns(prior_chargebacks=(FRAUD + 0.4 * NOISE).round().clip(0)),
        orders().with_columns(risky=(NOISE > 1.3) != FRAUD),
    ],
)
def test_an_honest_strong_predictor_stays(tmp_path, table):
    assert names(fit(tmp_path, table)) == [name for name in table.columns if name not in ("fraud", "days")]


def test_the_user_can_overrule(tmp_path):
    model = fit(tmp_path, parcels().with_columns(actual_hours=DAYS * 24), keep="actual_hours")
    assert "actual_hours" in names(model)
    assert not findings(model, "leakage")


def test_a_table_of_nothing_but_leaks_says_how_to_overrule(tmp_path):
    with pytest.raises(InvalidInput, match=r"no column is left.*actual_hours.*--keep"):
        fit(tmp_path, parcels().select("days", actual_hours=DAYS * 24))
