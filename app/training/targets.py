"""From the target column to what is learned: fraud or not, or a duration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.columns import Bools, Columns, Floats, coded, level_key, numbers
from app.core.model import SECONDS
from app.errors import InvalidInput
from app.training.intake import Intake
from app.training.label_words import FRAUD, GOOD, UNLABELLED
from app.training.roles import Roles
from app.training_options import TrainingOptions

_YES, _NO = frozenset(FRAUD), frozenset(GOOD)
_LABELS_SHOWN = 6
# A parcel that has been on its way for this many times the slowest usual delivery is lost or cancelled.
_LOST_AFTER = 2.0


class Truth(NamedTuple):
    values: Floats
    arrived: Bools | None
    # The rows that cannot be learned from, by the reason.
    unusable: dict[str, Bools]


@dataclass(frozen=True)
class Label:
    name: str
    positives: frozenset[str]
    # Says which rows count as fraud.
    meaning: str

    def read(self, columns: Columns) -> Truth:
        column = coded(columns[self.name])
        keys = map(level_key, column.labels)
        values = column.spread((np.nan if k in UNLABELLED else k in self.positives for k in keys), np.nan)
        return Truth(values, None, {f"no label in {self.name}": np.isnan(values)})


@dataclass(frozen=True)
class Duration:
    name: str
    meaning: str
    # The textbook model fits whatever it is given. Auto mode works on a log scale.
    allows_negative: bool

    def read(self, columns: Columns) -> Truth:
        values = numbers(columns[self.name])
        negative = {} if self.allows_negative else {f"a negative {self.name}": values < 0}
        return Truth(values, None, {f"no {self.name}": np.isnan(values)} | negative)


@dataclass(frozen=True)
class Arrival:
    """A pair of times. A parcel with no arrival has taken at least until the file was written."""

    name: str
    meaning: str
    start: str
    seconds_in_unit: int
    written_at: float
    lost_after: float

    def read(self, columns: Columns) -> Truth:
        start, end = numbers(columns[self.start]), numbers(columns[self.name])
        arrived = ~np.isnan(end)
        values = np.where(arrived, end - start, np.maximum(self.written_at - start, 0)) / self.seconds_in_unit
        lost = f"no {self.name} long after any usual delivery, as if lost or cancelled"
        unusable = {
            f"no {self.start}": np.isnan(start),
            f"{self.name} before {self.start}": values < 0,
            lost: ~arrived & (values > self.lost_after),
        }
        return Truth(values, arrived, unusable)


Target = Label | Duration | Arrival


def find_target(intake: Intake, roles: Roles, options: TrainingOptions) -> Target:
    if options.model == "fraud":
        return find_label(roles.target, intake.labels, options.positive)
    if roles.own_kinds[roles.target] == "time":
        return _arrival(intake.sample.columns, roles, options)
    if options.mode == "auto" and (numbers(intake.sample.columns[roles.target]) < 0).mean() > 0.1:
        raise InvalidInput(
            f"{roles.target} is often negative, so it is no duration; --mode linear fits any number"
        )
    return Duration(roles.target, f"{roles.target} is read in {options.unit}.", options.mode == "linear")


def outlier_fence(durations: Floats) -> float:
    """Past this a duration is no slow delivery but a lost parcel or a slip of the keyboard."""
    median, slow, slowest = np.quantile(durations, [0.5, 0.9, 0.98], method="lower")
    # The last bound spares a slow route that a few parcels in a hundred take.
    return float(max(median + 10 * (slow - median), 5 * abs(slow), 2 * slowest)) or np.inf


def find_label(name: str, labels: Sequence[str], positive: str | None) -> Label:
    spelling = {level_key(label): label for label in labels if level_key(label) not in UNLABELLED}
    keys = frozenset(spelling)
    if not keys:
        raise InvalidInput(f"no row has a label in {name}")
    holds = f"{len(keys):,} or more different values"
    if len(keys) <= _LABELS_SHOWN:
        holds = ", ".join(sorted(label[:30] for label in spelling.values()))
    if len(keys) == 1 or keys <= _YES or keys <= _NO:
        raise InvalidInput(f"{name} has only one class ({holds}); training needs both fraud and good orders")
    if positive is not None:
        key = level_key(positive)
        same_sense = next((words for words in (_YES, _NO) if key in words), frozenset())
        positives = keys & (same_sense if keys <= _YES | _NO else {key})
        if not positives:
            raise InvalidInput(f"--positive is not among the labels of {name}, which holds {holds}")
    elif keys <= _YES | _NO or (len(keys) == 2 and keys & _YES and "1" not in keys) or keys == {"-1", "1"}:
        positives = keys & _YES
    else:
        raise InvalidInput(f"{name} holds {holds}; say which label means fraud with --positive")
    shown = " or ".join(sorted(spelling[key] for key in positives))
    return Label(
        name, positives, f"A row counts as fraud where {name} is {shown}, and as good for any other label."
    )


def _arrival(columns: Columns, roles: Roles, options: TrainingOptions) -> Arrival:
    assert roles.time is not None
    start, end, seconds = numbers(columns[roles.time]), numbers(columns[roles.target]), SECONDS[options.unit]
    durations = (end - start) / seconds
    if not (arrived := durations >= 0).any():
        raise InvalidInput(f"no row has a {roles.target} after its {roles.time}")
    # A mistyped year must not make every parcel on its way look years late.
    usual = arrived & (durations <= outlier_fence(durations[arrived]))
    lost_after = _LOST_AFTER * float(np.quantile(durations[usual], 0.99))
    last_arrival = end[usual].max()
    written_at = float(start[start <= last_arrival + lost_after * seconds].max(initial=last_arrival))
    meaning = f"A delivery lasts from {roles.time} to {roles.target}, in {options.unit}."
    return Arrival(roles.target, meaning, roles.time, seconds, written_at, lost_after)
