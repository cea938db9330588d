"""Parcels and the days that they took. A few are held up for long, as real ones are."""

import numpy as np
import polars as pl

from app.synthetic.draws import Choice, Period, with_blanks

# Share, pace on the road, spread of the log of the duration.
_CARRIERS = {"swift": (0.35, 0.8, 0.12), "parcelway": (0.40, 1.0, 0.17), "post": (0.25, 1.3, 0.26)}
# Share, usual distance in km, days for the last mile.
_REGIONS = {
    "metro": (0.40, 160, 0.4),
    "town": (0.33, 420, 1.0),
    "rural": (0.21, 600, 2.0),
    "remote": (0.06, 1_200, 3.5),
}
# Share, days to pack.
_WAREHOUSES = {"north": (0.4, 0.7), "south": (0.35, 0.9), "west": (0.25, 1.4)}
_HELD_UP = 0.015

REQUIRED = ("distance_km", "weight_kg")
OPTIONAL = ("carrier", "region", "warehouse", "express", "items")


def parcels(count: int, seed: int, period: Period | None = None) -> pl.DataFrame:
    rng, period = np.random.default_rng([seed, 2]), period or Period()
    carrier, region, warehouse = (
        Choice.draw(rng, count, levels) for levels in (_CARRIERS, _REGIONS, _WAREHOUSES)
    )
    ordered_at = period.moments(rng, count)
    (pace, spread), (usual_distance, last_mile) = carrier.figures, region.figures
    distance = np.clip(usual_distance * rng.lognormal(0, 0.75, count), 2, 3_000).round()
    items = rng.geometric(0.6, count)
    weight = np.clip(items**0.7 * rng.lognormal(0.4, 0.95, count), 0.1, 50).round(1)
    express = rng.random(count) < 0.2

    packing = warehouse.figures[0] + 0.1 * items + 0.7 * (ordered_at.dt.weekday() >= 6).to_numpy()
    # Express parcels fly, so distance matters less to them. Past 10 kg a parcel goes as freight.
    road = pace * np.where(express, 0.8 + distance / 2_000, (distance / 90) ** 0.7)
    freight = 0.05 * weight + 1.2 * np.clip((weight - 9) / 3, 0, 1)
    # The post has the best rounds in the countryside.
    rounds = last_mile * (1 - 0.5 * carrier.is_("post"))
    delay = (rng.random(count) < _HELD_UP) * rng.exponential(7, count)
    days = (packing + road + freight + rounds) * rng.lognormal(0, spread) + delay
    rows = pl.DataFrame(
        {
            "order_id": period.order_ids(count),
            "ordered_at": ordered_at,
            "distance_km": distance.astype(np.int64),
            "weight_kg": weight,
            "carrier": carrier.names,
            "region": region.names,
            "warehouse": warehouse.names,
            "express": express,
            "items": items,
            "days": days.round(2),
        }
    )
    return with_blanks(rng, rows, OPTIONAL)
