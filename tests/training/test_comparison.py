from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from app.core.columns import Coded
from app.training import row_hashes
from tests.training.runs import after, fit, orders, parcels, run


@pytest.fixture
def weak(tmp_path):
    return fit(tmp_path, parcels(), ignore="distance_km")


def test_a_better_model_wins_on_new_rows_and_a_worse_one_loses(tmp_path, weak):
    better = run(tmp_path, parcels(seed=1), weak)
    assert better.comparison.better
    assert "neither was trained on" in better.comparison.why
    worse = run(tmp_path, parcels(seed=2), better.model, ignore="distance_km").comparison
    assert not worse.better
    assert "activate" in worse.why


@pytest.mark.parametrize("table", [orders, parcels])
def test_a_file_with_scrambled_targets_does_not_displace_a_good_model(tmp_path, table):
    scrambled = table(seed=1).with_columns(pl.last().shuffle(seed=0))
    comparison = run(tmp_path, scrambled, fit(tmp_path, table())).comparison
    assert not comparison.better
    assert "learned next to nothing" in comparison.why


def test_only_the_new_rows_of_a_grown_file_are_compared(tmp_path):
    active = fit(tmp_path, orders(600))
    assert (
        "On 150 held-out rows"
        in run(tmp_path, pl.concat([orders(600), orders(150, seed=1)]), active).comparison.why
    )


@pytest.mark.parametrize("time", [None, "placed"])
def test_the_same_rows_are_known_in_another_format_order_and_company(tmp_path, time):
    table = parcels().with_columns(placed=after(np.arange(600) / 7), carrier=pl.Series(["Post", "Van"] * 300))
    active = fit(tmp_path, table, time=time)
    again = table.reverse().select(reversed(table.columns))
    again = again.with_columns(
        pl.col("distance_km").cast(pl.Float32),
        pl.col("carrier").str.to_uppercase(),
        extra=pl.col("days") % 0.01,
    )
    comparison = run(tmp_path, again, active, name="again.parquet").comparison
    assert not comparison.better
    assert "only 0 of the 600 held-out rows" in comparison.why
    assert "activate=always" in comparison.why


def test_later_orders_are_new_even_if_their_features_are_not(tmp_path):
    table = parcels().with_columns(pl.col("distance_km").round_sig_figs(1)).drop("weight_kg")
    first, later = (table.with_columns(placed=after(start + np.arange(600) / 7)) for start in (0, 100))
    active = fit(tmp_path, first, time="placed")
    assert "neither was trained on" in run(tmp_path, later, active, time="placed").comparison.why


def test_durations_are_compared_in_one_unit(tmp_path):
    in_days, in_hours = fit(tmp_path, parcels()), parcels(seed=1).with_columns(pl.col("days") * 24)
    assert not run(tmp_path, in_hours, in_days, unit="hours", ignore="weight_kg").comparison.better


def test_no_fair_comparison_is_not_better_and_says_why(tmp_path, weak):
    imported = replace(weak, provenance=replace(weak.provenance, row_hashes=None))
    for table, active, cause in [
        (parcels(seed=1), imported, "not known"),
        (parcels(seed=1).drop("weight_kg"), weak, "cannot score this file.*weight_kg"),
        (parcels(10, seed=1), weak, "too small"),
    ]:
        comparison = run(tmp_path, table, active).comparison
        assert not comparison.better
        assert all(part in comparison.why for part in cause.split(".*"))


def test_rows_past_the_kept_hashes_are_never_taken_for_new(tmp_path, monkeypatch):
    monkeypatch.setattr(row_hashes, "MOST_HASHES", 100)
    active = fit(tmp_path, parcels())
    assert len(active.provenance.row_hashes) == 100
    assert "only 0 of" in run(tmp_path, parcels(), active).comparison.why


def test_the_hash_is_part_of_the_file_format():
    columns = {"amount": np.array([1.5, np.nan]), "country": Coded.of(["DE", None])}
    assert row_hashes.hash_rows(columns).tolist() == [744158336, 353318213]
