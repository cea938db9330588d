"""From the rows as read to examples and their features, with a finding for all that was left out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.core.columns import Floats, Ints, numbers
from app.core.features import Feature
from app.core.order_time import HOUR, WEEKDAY
from app.core.phrases import figure
from app.errors import InvalidInput
from app.training.census import Tally
from app.training.cut_short import Cut
from app.training.examples import Examples
from app.training.findings import Finding, Progress, counted
from app.training.intake import Intake, without
from app.training.ledger import DROPPED, Ledger
from app.training.roles import Roles
from app.training.row_hashes import KeptHashes, hash_orders
from app.training.rows import Rows
from app.training.screening.screens import is_constant, screen_against_target
from app.training.spool import Spool
from app.training.targets import Label, Target, outlier_fence

_ROWS_FOR_A_CALENDAR = 30
_FEW_OF_A_CLASS = 100
_CHUNK_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Dataset:
    features: tuple[Feature, ...]
    # Every usable row, or a sample of a large table, in order of time if there is one.
    examples: Examples
    # The same rows as they were read.
    rows: Rows
    # Every usable row of a large table.
    spool: Spool[Examples] | None
    count: int
    hashes: KeptHashes
    # Durations past this are outliers.
    fence: float
    outliers: Ledger
    findings: tuple[Finding, ...]


def prepare(intake: Intake, roles: Roles, target: Target, cut: Cut | None, progress: Progress) -> Dataset:
    dropped = Ledger(intake.file_names)
    rows, examples = _usable(intake.sample, roles, target, cut, dropped)
    _require_enough(examples, target, dropped)
    if examples.times is not None:
        order = np.argsort(examples.times, kind="stable")
        rows, examples = rows[order], examples[order]
    screened = screen_against_target(examples, roles, isinstance(target, Label))
    tallies = _tallies(intake, roles, rows, screened)
    fence = np.inf if isinstance(target, Label) else outlier_fence(examples.target[examples.has_arrived])
    census = _Census(tallies, fence, Ledger(intake.file_names))

    spool: Spool[Examples] | None = None
    if intake.spool is None:
        census.add(rows, examples)
    else:
        dropped = Ledger(intake.file_names)
        usable = partial(_usable, roles=roles, target=target, cut=cut, dropped=dropped)
        spool = _sweep(intake.spool, usable, intake.sample.positions, census, progress)

    features = tuple(tally.feature(examples.columns[tally.name]) for tally in tallies)
    cut_short = [cut.finding()] if cut else []
    findings = (*screened, *cut_short, *dropped.findings("rows dropped", DROPPED), *census.findings(target))
    examples = _narrowed(examples, tallies)
    return Dataset(
        features, examples, rows, spool, census.count, census.hashes, fence, census.outliers, findings
    )


def _sweep(
    read: Spool[Rows],
    usable: Callable[[Rows], tuple[Rows, Examples]],
    drawn: Ints,
    census: _Census,
    progress: Progress,
) -> Spool[Examples]:
    """Counts every row of a large table, and parks it again in the form that a fit reads.

    `drawn` holds the positions of the sample's rows, rising.
    """
    spool: Spool[Examples] = Spool()
    for done, (rows, examples) in enumerate(map(usable, read)):
        if len(rows):
            census.add(rows, examples)
        is_drawn = drawn.take(drawn.searchsorted(rows.positions), mode="clip") == rows.positions
        parked = replace(_narrowed(examples, census.tallies), drawn=is_drawn)
        for start in range(0, len(rows), _CHUNK_ROWS):
            spool.append(parked[start : start + _CHUNK_ROWS])
        progress("Checking every row", done / len(read))
    read.close()
    return spool


def _usable(
    rows: Rows, roles: Roles, target: Target, cut: Cut | None, dropped: Ledger
) -> tuple[Rows, Examples]:
    truth = target.read(rows.columns)
    weights, weightless = dropped.weights(rows, roles.weight)
    usable = dropped.usable(rows, truth.unusable | weightless | (cut.unusable(rows.columns) if cut else {}))
    times = _filled(numbers(rows.columns[roles.time])) if roles.time else None
    examples = Examples(rows.columns, truth.values, weights, times, truth.arrived)
    if usable.all():
        return rows, examples
    rows = rows[usable]
    return rows, replace(examples[usable], columns=rows.columns)


def _filled(times: Floats) -> Floats:
    """A row without a time counts as the earliest, so that it is never taken for recent."""
    known = times[~np.isnan(times)]
    return np.nan_to_num(times, nan=known.min() if len(known) else 0.0)


def _narrowed(examples: Examples, tallies: Iterable[Tally]) -> Examples:
    return replace(examples, columns={tally.name: examples.columns[tally.name] for tally in tallies})


def _require_enough(examples: Examples, target: Target, dropped: Ledger) -> None:
    lost = "".join(f"; {counted(count, 'row')} with {what}" for what, count in (+dropped.counts).items())
    if examples.has_arrived.sum() < 2:
        raise InvalidInput(
            f"training needs at least 2 usable rows, and found {examples.has_arrived.sum()}{lost}"
        )
    if isinstance(target, Label) and is_constant(examples.target):
        raise InvalidInput(f"{target.name} has only one class among the rows drawn for training{lost}")


def _tallies(intake: Intake, roles: Roles, rows: Rows, screened: list[Finding]) -> list[Tally]:
    tallies = [
        Tally(name, kind)
        for name, kind in without(intake.kinds, screened).items()
        if kind == "number" or kind == "boolean" or kind == "category"
    ]
    tallies += [
        Tally(counter.name, "number", "counter")
        for counter in roles.counters
        if not np.isnan(numbers(rows.columns[counter.name])).all()
    ]
    if roles.calendar and len(rows) >= _ROWS_FOR_A_CALENDAR:
        days, hours = map(np.unique, np.divmod(rows.hours[~np.isnan(rows.hours)], 24))
        if len(hours) > 1:
            tallies.append(Tally(HOUR, "number", "time"))
        # Dates that stand for whole weeks or months say nothing of weekdays.
        if len(days) > 1 and np.diff(days).min() < 7:
            tallies.append(Tally(WEEKDAY, "category", "time"))
    if not tallies:
        reasons = "".join(f" {f.noticed}" for f in (*intake.findings, *screened) if f.columns)
        hint = " --keep overrules leakage and identifiers." if reasons else ""
        raise InvalidInput(f"no column is left to learn from.{reasons}{hint}")
    return tallies


class _Census:
    """What is counted over every usable row."""

    def __init__(self, tallies: list[Tally], fence: float, outliers: Ledger) -> None:
        self.tallies, self._fence, self.outliers = tallies, fence, outliers
        self.hashes = KeptHashes()
        self.count = self._positives = self._on_their_way = 0

    def add(self, rows: Rows, examples: Examples) -> None:
        for tally in self.tallies:
            tally.add(examples.columns[tally.name])
        requested = [tally.name for tally in self.tallies if tally.origin == "request"]
        self.hashes.add(hash_orders(requested, examples.columns, rows.hours))
        far = f"a duration far beyond the rest, over {figure(self._fence)}"
        self.outliers.note(far, rows, examples.target > self._fence, examples.target)
        self.outliers.note("a negative duration", rows, examples.target < 0, examples.target)
        self.count += len(examples)
        self._positives += int((examples.target == 1).sum())
        self._on_their_way += int((~examples.has_arrived).sum())

    def findings(self, target: Target) -> list[Finding]:
        rarer = min(self._positives, self.count - self._positives)
        if isinstance(target, Label) and rarer < _FEW_OF_A_CLASS:
            kind = "too few positives" if rarer == self._positives else "too few negatives"
            noticed = f"Of {counted(self.count, 'row')}, {self._positives:,} count as fraud."
            done = f"The model was fitted, but is rough below about {_FEW_OF_A_CLASS} rows of each class."
            return [Finding(kind, noticed, done)]
        if self._on_their_way:
            noticed = f"{counted(self._on_their_way, 'parcel')} had not arrived when the file was written."
            done = "Each was used as taking at least as long as it had so far."
            return [Finding("not yet arrived", noticed, done)]
        return []
