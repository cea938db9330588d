from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from app.core.calibrating import Parcels, at_the_latest_pace, calibrate, relevelled
from app.core.columns import Coded
from app.core.survival import COVERAGES, Errors
from tests.carrier import WANTED, deliveries, on_time, percentiles, seen_after


def test_survival_equals_scipys_kaplan_meier():
    random = np.random.default_rng(0)
    values, exact = random.integers(1, 30, 200).astype(float), random.random(200) < 0.7
    errors = Errors(values, exact, np.ones(200))[Errors.order(values, exact)]
    last_of_each = np.diff(errors.values, append=np.inf) > 0
    theirs = stats.ecdf(stats.CensoredData.right_censored(values, ~exact)).sf
    assert errors.survival[last_of_each] == pytest.approx(theirs.evaluate(errors.values[last_of_each]))


def test_parcels_on_their_way_count_as_at_least_that_late():
    seen = seen_after(deliveries(6000, 1), np.random.default_rng(2).uniform(0, 10, 6000))
    later = deliveries(20_000, 3)
    assert on_time(calibrate(seen), later) == pytest.approx(WANTED, abs=0.025)
    assert on_time(calibrate(seen[seen.arrived]), later)[1] < 0.77


@pytest.mark.parametrize(("count", "highest"), [(1, 0.5), (4, 0.8), (9, 0.9), (18, 0.9), (19, 0.95)])
def test_few_parcels_support_few_percentiles(count, highest):
    calibration = calibrate(deliveries(count, 0))
    spread = calibration.spread(5.0, {})
    assert [spread.percentile(c) is not None for c in WANTED] == [c <= highest for c in WANTED]
    assert list(~np.isnan(percentiles(calibration, deliveries(1, 1))[:, 0])) == [c <= highest for c in WANTED]


def test_no_arrival_gives_no_calibration():
    assert calibrate(seen_after(deliveries(50, 0), np.full(50, 0.1))) is None


def test_wider_for_the_estimates_that_vary_more():
    def short_trips_vary(count, seed):
        parcels = deliveries(count, seed)
        factors = (parcels.elapsed / parcels.estimates) ** np.where(parcels.estimates < 5, 2.0, 0.4)
        return replace(parcels, elapsed=parcels.estimates * factors)

    calibration, later = calibrate(short_trips_vary(6000, 0)), short_trips_vary(30_000, 1)
    for band in (later.estimates < 4, later.estimates > 6.5):
        assert on_time(calibration, later[band]) == pytest.approx(WANTED, abs=0.04)


def test_wider_for_the_segment_that_varies_more():
    def haul_varies(count, seed):
        parcels = deliveries(count, seed, spread=0.1)
        powers = np.where(parcels.categories["carrier"].codes == 2, 5, 1)
        return replace(parcels, elapsed=parcels.estimates * (parcels.elapsed / parcels.estimates) ** powers)

    calibration, later = calibrate(haul_varies(6000, 0)), haul_varies(30_000, 1)
    assert calibration.segment == "carrier"
    for code in range(3):
        carried = later[later.categories["carrier"].codes == code]
        assert on_time(calibration, carried) == pytest.approx(WANTED, abs=0.035)
    p95 = {
        level: calibration.spread(5.0, {"carrier": level}).percentile(0.95)
        for level in ("Post", "New", " HAUL")
    }
    assert p95["Post"] < p95["New"] < p95[" HAUL"]


def test_segments_that_differ_by_chance_are_not_used():
    assert sum(calibrate(deliveries(2000, seed)).segment is not None for seed in range(20)) <= 3


def test_lost_parcels_do_not_push_the_hold_out():
    parcels = deliveries(3000, 0)
    lost = np.arange(3000) % 10 == 0
    seen = replace(parcels, elapsed=np.where(lost, 300.0, parcels.elapsed), arrived=~lost)
    assert on_time(calibrate(seen), deliveries(20_000, 1)) == pytest.approx(WANTED, abs=0.025)


def test_a_delivery_that_always_takes_its_estimate_is_promised_at_it():
    spread = calibrate(deliveries(1000, 0, spread=0)).spread(2.0, {})
    assert [spread.percentile(c) for c in WANTED] == pytest.approx([2.0] * 4)
    assert (spread.chance(1.99), spread.chance(2.01)) == (0.0, 0.999)


@given(
    st.integers(0, 10**6),
    st.integers(1, 900),
    st.sampled_from([0.0, 0.05, 2.0]),
    st.floats(-50, 1e6),
    st.booleans(),
)
def test_percentiles_never_cross_and_both_forms_agree(seed, count, spread, estimate, whole_days):
    random = np.random.default_rng(seed)
    parcels = deliveries(count, seed, spread)
    elapsed = parcels.elapsed * (1 + parcels.categories["carrier"].codes)
    elapsed = np.floor(elapsed) if whole_days else elapsed
    arrived = (random.random(count) < 0.7) | (np.arange(count) == 0)
    calibration = calibrate(
        Parcels(parcels.estimates - 3, elapsed, arrived, parcels.weights, parcels.categories)
    )
    coverages = [c for c in sorted([*COVERAGES, *random.random(5)]) if c <= calibration.coverages[-1]]
    for level in ("Post", "haul", "New", None):
        row = {"carrier": level, "colour": "a"}
        columns = {name: Coded.of([value]) for name, value in row.items()}
        one = [calibration.spread(estimate, row).percentile(c) for c in coverages]
        many = [calibration.percentiles(np.array([estimate]), columns, c)[0] for c in coverages]
        spread = calibration.spread(estimate, row)
        assert list(spread.standard().values()) == [spread.percentile(c) for c in WANTED]
        assert one == sorted(one)
        assert one[0] >= 0
        assert many == pytest.approx(one, rel=1e-9, abs=1e-9)


@given(st.floats(0.02, 0.99), st.floats(1, 20))
def test_the_chance_of_meeting_a_percentile_is_its_coverage(coverage, estimate):
    spread = calibrate(deliveries(500, 0)).spread(estimate, {})
    assert spread.chance(spread.percentile(coverage)) == pytest.approx(coverage)


def test_a_drift_that_the_final_fit_has_learned_is_not_promised_again():
    held_out = deliveries(3000, 0)
    calibration = calibrate(replace(held_out, estimates=held_out.estimates / 1.3))
    later = deliveries(20_000, 1)
    assert on_time(calibration, later)[0] > 0.8
    without_drift = on_time(calibrate(held_out), later)
    assert on_time(relevelled(calibration, held_out), later) == pytest.approx(without_drift, abs=0.02)


def test_a_model_starts_from_the_pace_of_its_last_parcels():
    held_out, later = deliveries(3000, 0), deliveries(20_000, 1)
    slower_at_first = replace(held_out, elapsed=held_out.elapsed * np.where(np.arange(3000) < 2000, 1.4, 1))
    calibration = calibrate(slower_at_first)
    assert on_time(calibration, later)[0] > 0.7
    latest = at_the_latest_pace(calibration, slower_at_first, np.arange(3000.0))
    assert on_time(latest, later)[0] == pytest.approx(0.5, abs=0.05)


def test_parcels_ordered_on_one_date_count_alike_whatever_their_order():
    parcels, dates = deliveries(3000, 0), np.arange(3000) // 600.0
    calibration = calibrate(parcels)
    by_duration = parcels[np.lexsort((parcels.elapsed, dates))]
    first, second = (at_the_latest_pace(calibration, rows, dates) for rows in (parcels, by_duration))
    assert first.bands.shifts == pytest.approx(second.bands.shifts)
