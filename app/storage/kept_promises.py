"""Counts promises made and kept, in the database, by week or by the level of a category."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core.percentiles import STANDARD
from app.storage.parcels import Sample, level_column, parcels

PROMISE = "promise"
_DEADLINES = {PROMISE: parcels.c.due_at} | {name: parcels.c[name] for name in STANDARD}

# Sums by name. Times are in microseconds.
Sums = dict[str, float]


@dataclass(frozen=True)
class Tally:
    week: str
    level: str | None
    sums: Sums


def tallies(connection: Connection, chosen: Sample, segment: str | None, now: int) -> list[Tally]:
    """One for each week and level.

    A promise is judged only once it is due, even if the parcel came early: counting early
    arrivals sooner than late ones would flatter every recent week.
    """
    column = parcels.c
    arrived, due = column.delivered_at <= now, column.due_at <= now
    error = sa.cast(column.delivered_at - column.p50, sa.Double)
    sums: dict[str, sa.ColumnElement[float] | sa.ColumnElement[int]] = {
        "parcels": sa.func.count(),
        "arrived": sa.func.count().filter(arrived),
        "errors": sa.func.count(column.p50).filter(arrived),
        "error": sa.func.sum(error).filter(arrived),
        "absolute_error": sa.func.sum(sa.func.abs(error)).filter(arrived),
        "coverage": sa.func.sum(column.coverage).filter(due),
        "wait": sa.func.sum(sa.cast(column.due_at - column.ordered_at, sa.Double)),
    }
    for name, deadline in _DEADLINES.items():
        in_time = column.delivered_at < deadline if name == PROMISE else column.delivered_at <= deadline
        sums[f"{name}_made"] = sa.func.count(deadline)
        sums[f"{name}_due"] = sa.func.count().filter(deadline <= now)
        sums[f"{name}_kept"] = sa.func.count().filter(deadline <= now, in_time)
    level = (column.levels[level_column(segment)].as_string() if segment else sa.null()).label("level")
    groups = [column.week, sa.literal_column("level")] if segment else [column.week]
    query = sa.select(column.week, level, *sums.values()).where(chosen.condition).group_by(*groups)
    return [
        Tally(week, label, {name: float(value or 0) for name, value in zip(sums, values, strict=True)})
        for week, label, *values in connection.execute(query)
    ]
