import numpy as np
import polars as pl
import pytest

from app.core.columns import Coded
from app.training.cut_short import complete_until, is_whole
from tests.training.runs import after, findings, fit


def history(count=6_000, span=90, seed=0):
    random = np.random.default_rng(seed)
    distance, placed = random.uniform(0, 600, count), random.uniform(0, span, count)
    return distance, placed, (5 + distance / 100) * random.lognormal(0, 0.5, count)


@pytest.mark.parametrize("as_times", [False, True])
def test_an_export_of_delivered_orders_keeps_its_promises(tmp_path, as_times):
    distance, placed, days = history()
    days[0] = 9_999
    target = after(placed + days) if as_times else days
    table = pl.DataFrame({"distance_km": distance, "placed": after(placed), "days": target})
    model = fit(tmp_path, table.filter((placed + days <= 90) | (days == 9_999)), time="placed", mode="auto")
    assert "left out" in findings(model, "cut short")[0]["done"]
    assert "too recent" in findings(model, "rows dropped")[0]["noticed"]
    distance, _, days = history(20_000, seed=1)
    estimates = model.predict(
        {"distance_km": distance, "order_hour": np.full(20_000, 12.0)} | weekdays(model)
    )
    for coverage in (0.8, 0.95):
        promised = model.calibration.percentiles(estimates, weekdays(model), coverage)
        assert (days <= promised).mean() == pytest.approx(coverage, abs=0.03)


def weekdays(model):
    (feature,) = (feature for feature in model.features if feature.kind == "category")
    return {feature.name: Coded(np.arange(20_000) % 7, feature.levels)}


@pytest.mark.parametrize("options", [{"mode": "linear"}, {"mode": "auto", "keep": ["placed"]}])
def test_linear_mode_and_keep_use_every_row_and_warn(tmp_path, options):
    distance, placed, days = history(2_000)
    table = pl.DataFrame({"distance_km": distance, "placed": after(placed), "days": days})
    delivered = table.filter(placed + days <= 90)
    model = fit(tmp_path, delivered, time="placed", **options)
    assert model.provenance.rows == len(delivered)
    assert "may be too short" in findings(model, "cut short")[0]["done"]


@pytest.mark.parametrize("count", [5, 50, 500, 50_000])
def test_a_whole_file_loses_no_row(count):
    for seed in range(30):
        _, placed, days = history(count, seed=seed)
        assert complete_until(placed, days) is None
        assert complete_until(placed, days * np.where(placed > 70, 0.4, 1)) is None
        assert complete_until(placed // 1, days // 1) is None
        assert complete_until(placed // 1, np.full(count, 3.0)) is None


def test_a_few_stray_rows_do_not_hide_the_cut():
    _, placed, days = history()
    missing = (placed + days > 90).sum()
    placed, days = placed[placed + days <= 90], days[placed + days <= 90]
    clean = complete_until(placed, days)
    assert complete_until(placed, days, on_their_way=missing) is None
    placed[:2], days[1] = (450, 85), 35
    assert complete_until(placed, days, on_their_way=3) == pytest.approx(clean, abs=0.5)


@pytest.mark.parametrize(("written", "whole"), [(90, False), (97, False), (200, True)])
def test_the_last_orders_are_trusted_only_once_their_arrivals_trail_off(written, whole):
    _, placed, days = history()
    assert is_whole(placed[placed + days <= written], days[placed + days <= written]) == whole


def test_a_short_export_keeps_most_of_its_rows():
    _, placed, days = history(span=15)
    placed, days = placed[placed + days <= 15], days[placed + days <= 15]
    assert (placed <= complete_until(placed, days)).mean() == pytest.approx(2 / 3, abs=0.01)
