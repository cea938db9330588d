"""A simulated carrier, for tests of promises. Its parcels are synthetic."""

from dataclasses import replace

import numpy as np

from app.core.calibrating import Parcels
from app.core.columns import Coded
from app.core.percentiles import STANDARD


def deliveries(count, seed, spread=0.25):
    """Parcels that take their estimate times a log-normal factor, and have all arrived."""
    random = np.random.default_rng(seed)
    estimates = random.uniform(2, 9, count)
    categories = {
        "colour": Coded(random.integers(0, 6, count), tuple("abcdef")),
        "carrier": Coded(random.integers(0, 3, count), ("Post", "Swift", "Haul")),
    }
    elapsed = estimates * random.lognormal(0, spread, count)
    return Parcels(estimates, elapsed, np.ones(count, bool), np.ones(count), categories)


def seen_after(parcels, ages):
    """As known when each parcel is that old."""
    arrived = parcels.elapsed <= ages
    return replace(parcels, elapsed=np.where(arrived, parcels.elapsed, ages), arrived=arrived)


def percentiles(calibration, parcels):
    """One row for each standard coverage."""
    return np.array(
        [calibration.percentiles(parcels.estimates, parcels.categories, c) for c in STANDARD.values()]
    )


def on_time(calibration, parcels):
    return (parcels.elapsed <= percentiles(calibration, parcels)).mean(axis=1)


WANTED = list(STANDARD.values())
