from dataclasses import replace

import numpy as np
import pytest

from app.core import history
from app.core.calibrating import calibrate
from app.core.recalibrating import Recent, recalibrate
from tests.carrier import WANTED, deliveries, on_time, percentiles, seen_after

HOLD_OUT = calibrate(deliveries(3000, 0))
LATER = deliveries(20_000, 1)


def replayed(parcels, times):
    answers = np.empty((4, len(parcels)))
    for rows, calibration in history.replay(HOLD_OUT, parcels, times):
        answers[:, rows] = percentiles(calibration, parcels[rows])
    return answers


def trading(days, a_day=60, seed=2):
    count = days * a_day
    return deliveries(count, seed), np.random.default_rng(seed + 100).uniform(0, days, count)


def test_a_later_outcome_never_changes_an_earlier_answer():
    parcels, times = trading(50)
    cut = 35.0
    unknown_at_cut = times + parcels.elapsed > cut
    rewritten = replace(
        parcels,
        elapsed=np.where(unknown_at_cut, 3 * parcels.elapsed, parcels.elapsed),
        arrived=~(unknown_at_cut & (np.arange(len(times)) % 4 == 0)),
    )
    first, second, early = replayed(parcels, times), replayed(rewritten, times), times <= cut
    assert np.array_equal(first[:, early], second[:, early])
    assert np.array_equal(first[:, early], replayed(parcels[early], times[early]))
    assert not np.allclose(first[:, ~early], second[:, ~early])


@pytest.mark.parametrize("factor", [1.5, 3.0, 0.6])
def test_coverage_recovers_after_the_carrier_changes_pace(factor):
    parcels, times = trading(150, a_day=40)
    parcels = replace(parcels, elapsed=parcels.elapsed * np.where(times > 40, factor, 1))
    settled = times > 40 + 20 * factor
    kept = (parcels.elapsed <= replayed(parcels, times))[:, settled].mean(axis=1)
    assert kept == pytest.approx(WANTED, abs=0.05)
    assert abs(on_time(HOLD_OUT, parcels[settled])[0] - 0.5) > 0.4


def test_one_slow_carrier_lengthens_its_own_promises_only():
    parcels, ages = trading(60, a_day=200)
    haul = parcels.categories["carrier"].codes == 2
    parcels = replace(parcels, elapsed=parcels.elapsed * np.where(haul & (ages < 30), 1.8, 1))
    calibration = recalibrate(HOLD_OUT, Recent(seen_after(parcels, ages), ages, np.ones(len(ages), bool)))
    before = HOLD_OUT.spread(5.0, {}).percentile(0.9)
    after = {level: calibration.spread(5.0, {"carrier": level}).percentile(0.9) for level in ("Post", "Haul")}
    assert after == pytest.approx({"Post": before, "Haul": 1.8 * before}, rel=0.12)


@pytest.mark.parametrize("factor", [3.0, 0.3])
def test_one_order_of_many_lines_does_not_set_a_small_shops_promises(factor):
    parcels, ages = trading(100, a_day=3)
    lines = np.arange(len(ages)) < 100
    ages[lines] = 20.0
    parcels = replace(parcels, elapsed=parcels.elapsed * np.where(lines, factor, 1))
    calibration = recalibrate(HOLD_OUT, Recent(seen_after(parcels, ages), ages, np.ones(len(ages), bool)))
    usual = HOLD_OUT.spread(5.0, {}).percentile(0.5)
    assert calibration.spread(5.0, {}).percentile(0.5) == pytest.approx(usual, rel=0.15)


def test_parcels_that_stop_arriving_lengthen_promises_but_not_without_end():
    parcels, ages = trading(90)

    def p90(stopped_for):
        stuck = replace(parcels, elapsed=np.where(ages < stopped_for, np.inf, parcels.elapsed))
        recent = Recent(seen_after(stuck, ages), ages, np.ones(len(ages), bool))
        return (recalibrate(HOLD_OUT, recent) or HOLD_OUT).spread(5.0, {}).percentile(0.9)

    assert p90(8) > 1.25 * p90(0)
    assert max(map(p90, (8, 15, 25, 60))) < 4 * p90(0)


@pytest.mark.parametrize("days", [12, 30, 90])
@pytest.mark.parametrize(
    ("shipped_share", "reported_share", "lost_share"),
    [(1, 1, 0), (1, 0.1, 0), (1, 0.5, 0), (0.1, 1, 0), (0, 1, 0), (0, 0.1, 0), (1, 1, 0.02), (1, 1, 0.15)],
)
def test_promises_stay_sane_with_patchy_outcomes(days, shipped_share, reported_share, lost_share):
    parcels, ages = trading(days, a_day=150)
    luck = np.random.default_rng(3).random((3, len(ages)))
    silent = (luck[0] > reported_share) | (luck[1] < lost_share)
    seen = seen_after(replace(parcels, elapsed=np.where(silent, np.inf, parcels.elapsed)), ages)
    shipped = luck[2] < shipped_share
    known = shipped | seen.arrived
    calibration = recalibrate(HOLD_OUT, Recent(seen[known], ages[known], shipped[known])) or HOLD_OUT
    ratios = (percentiles(calibration, LATER) / percentiles(HOLD_OUT, LATER)).mean(axis=1)
    assert ratios == pytest.approx([1] * 4, abs=0.15), ratios


def test_without_arrivals_the_hold_out_stands():
    parcels, ages = trading(60)
    silent = seen_after(replace(parcels, elapsed=np.full(len(ages), np.inf)), ages)
    assert recalibrate(HOLD_OUT, Recent(silent, ages, np.ones(len(ages), bool))) is None


@pytest.mark.parametrize("hold_out", [None, calibrate(deliveries(6, 0))])
def test_outcomes_supply_percentiles_that_training_could_not(hold_out):
    parcels, ages = trading(60, a_day=200)
    calibration = recalibrate(hold_out, Recent(seen_after(parcels, ages), ages, np.ones(len(ages), bool)))
    assert on_time(calibration, LATER) == pytest.approx(WANTED, abs=0.04)


def test_a_level_that_was_slow_only_in_training_is_soon_forgotten():
    trained = deliveries(3000, 0)
    slow_haul = replace(
        trained, elapsed=trained.elapsed * np.where(trained.categories["carrier"].codes == 2, 1.2, 1)
    )
    parcels, ages = trading(20, a_day=15)
    recent = Recent(seen_after(parcels, ages), ages, np.ones(len(ages), bool))
    calibration = recalibrate(calibrate(slow_haul), recent)
    post, haul = (calibration.spread(5.0, {"carrier": level}).percentile(0.5) for level in ("Post", "Haul"))
    assert haul == pytest.approx(post, rel=0.04)
