"""What the options make of each of a table's columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from app.core.counter_text import parse_counters
from app.core.counters import Counter
from app.errors import InvalidInput
from app.training.tables import ColumnKind, Table
from app.training_options import TrainingOptions


@dataclass(frozen=True)
class Roles:
    target: str
    time: str | None
    weight: str | None
    counters: tuple[Counter, ...]
    # How the target, time and weight are read.
    own_kinds: dict[str, ColumnKind]
    # The columns that may be learned from.
    candidates: dict[str, ColumnKind]
    # The candidates that the user asked for, which screening must leave in.
    wanted: frozenset[str]
    categorical: frozenset[str]
    # Every column named in --keep.
    kept: frozenset[str]

    @property
    def calendar(self) -> str | None:
        """The time column, unless it only puts the rows in order, as elapsed seconds do."""
        return self.time if self.time and self.own_kinds[self.time] == "time" else None


def assign_roles(table: Table, options: TrainingOptions) -> Roles:
    target = table.require(options.target)
    time = table.require(options.time) if options.time else None
    weight = table.require(options.weight) if options.weight else None
    own_kinds = {target: _target_kind(table, target, options)}
    if time:
        own_kinds[time] = _time_kind(table, time)
    if weight:
        own_kinds[weight] = "number"
    if len(own_kinds) < 1 + bool(time) + bool(weight):
        raise InvalidInput("the target, --time and --weight must be different columns")
    if own_kinds[target] == "time" and (not time or own_kinds[time] != "time"):
        raise InvalidInput(f"{target} holds times, so --time must name the column of the orders' own times")

    declared = parse_counters(options.counters)
    if clash := next((counter.name for counter in declared if counter.name in table.names), None):
        raise InvalidInput(f"the counter {clash} has the name of a column; give it another")
    counted = {table.require(name) for counter in declared for name in counter.identifiers}
    ignored, kept = named_columns(table, options.ignore), named_columns(table, options.keep)
    if both := ignored & kept:
        raise InvalidInput(f"{min(both)} is named in both --ignore and --keep")
    categorical = named_columns(table, options.categorical)
    excluded = {*own_kinds, *counted, *ignored}
    candidates: dict[str, ColumnKind] = {
        name: "category" if name in categorical or table.kind(name) == "text" else table.kind(name)
        for name in table.names
        if name not in excluded
    }
    if times := sorted(name for name in kept if candidates.get(name) == "time"):
        raise InvalidInput(f"{times[0]} holds times, which a model reads only through --time")
    wanted = frozenset(name for name in candidates if name in kept or _is_in_a_term(name, options))
    return Roles(target, time, weight, declared, own_kinds, candidates, wanted, categorical, kept)


def named_columns(table: Table, parts: Sequence[str]) -> frozenset[str]:
    """A list was split at its commas, so "Weight, kg" is put together again where it names a column."""
    longest, columns, start = 1 + max(name.count(",") for name in table.names), set(), 0
    while start < len(parts):
        length = next(
            (n for n in range(longest, 1, -1) if table.find(", ".join(parts[start : start + n]))), 1
        )
        columns.add(table.require(", ".join(parts[start : start + length])))
        start += length
    return frozenset(columns)


def _target_kind(table: Table, target: str, options: TrainingOptions) -> ColumnKind:
    if options.model != "delivery":
        return "category"
    return "time" if table.kind(target) == "time" else "number"


def _time_kind(table: Table, time: str) -> ColumnKind:
    if table.kind(time) != "number":
        return "time"
    try:
        next(iter(table.chunks({time: "time"})))
    except InvalidInput:
        return "number"
    return "time"


def _is_in_a_term(name: str, options: TrainingOptions) -> bool:
    texts = (*options.declare, *options.rising, *options.falling, options.segment or "")
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for text in texts)
