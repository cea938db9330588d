"""Small models with known weights, so that a test of serving does not wait for training."""

from dataclasses import replace

import numpy as np

from app.core.axes import Knots, Levels, Line
from app.core.calibrating import Parcels, calibrate
from app.core.features import Feature
from app.core.model import Model
from app.core.provenance import Provenance
from app.core.sources import Plain
from app.core.terms import Curve


def line(name, weight, mean):
    return Curve(Line(Plain(name)), np.array([0.0, -weight * mean, weight]))


def fraud_model(shift=0.0, demo=False):
    """(35000, new) scores 0.7846, and the boundary for new accounts is 19,612. `country` is optional."""
    features = (
        Feature(
            "amount", "number", typical=22500.0, low=5000.0, high=60000.0, edges=(22500.0,), shares=(0.5, 0.5)
        ),
        Feature(
            "new_account", "boolean", typical=False, low=0.0, high=1.0, edges=(0.0,), shares=(8 / 14, 6 / 14)
        ),
        Feature(
            "country", "category", missing_share=0.5, typical="DE", levels=("DE", "NA"), shares=(0.5, 0.5)
        ),
    )
    terms = (
        line("amount", 0.83993e-4, 360000 / 14),
        line("new_account", 1.58768, 6 / 14),
        Curve(Levels.one_each("country", ("DE", "NA")), np.array([0.0, 0.0, -0.5, 0.5])),
    )
    baseline = -3.23497 + 0.83993e-4 * 360000 / 14 + 1.58768 * 6 / 14 + shift
    return Model("fraud", "logit", baseline, features, terms, Provenance("linear", "fraud", 14, demo))


def delivery_model(shift=0.0, demo=False):
    """(450, 6) gives 6.6274 days. Real times lie between 0.7 and 1.5 times the estimate."""
    features = (
        Feature(
            "distance_km", "number", typical=350.0, low=100.0, high=600.0, edges=(350.0,), shares=(0.5, 0.5)
        ),
        Feature("weight_kg", "number", typical=4.0, low=1.0, high=10.0, edges=(4.0,), shares=(0.5, 0.5)),
    )
    terms = (line("distance_km", 0.0109578652, 350), line("weight_kg", 0.16994382, 29 / 6))
    random = np.random.default_rng(0)
    estimates = random.uniform(2, 9, 500)
    elapsed = estimates * random.uniform(0.7, 1.5, 500)
    calibration = calibrate(Parcels(estimates, elapsed, np.ones(500, bool), np.ones(500), {}))
    provenance = Provenance("linear", "days", 6, demo)
    return Model("delivery", "identity", 16 / 3 + shift, features, terms, provenance, calibration=calibration)


def timed(plain):
    """With a curve on the hour of `placed`, and a first feature that may be missing."""
    first, *others = plain.features
    by_hour = Curve(Knots(Plain("order_hour"), (0.0, 23.0)), np.array([0.0, -1.0, 1.0]))
    features = (replace(first, missing_share=0.1), *others, Feature("order_hour", "number", "time"))
    return replace(plain, features=features, terms=(*plain.terms, by_hour), time_column="placed")
