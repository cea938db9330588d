"""Fits a calibration to parcels: held-out rows in training, recent orders in service."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from app.core.columns import Bools, Coded, Columns, Floats, Ints, coded, level_key
from app.core.features import Feature
from app.core.percentiles import Bands, Calibration, Table, log_scale
from app.core.survival import COVERAGES, Errors

_OFFSET_SHARE = 0.25
_PARCELS_IN_A_BAND, _MOST_BANDS = 120, 6
FEWEST_IN_A_SEGMENT, MOST_SEGMENTS = 40, 50
# A level counts towards its category's claim to be the segment only past this gap, which chance seldom gives.
_TELLING_GAP = 3.0
# A parcel that has taken this many times its 95th percentile is lost, or will never be reported.
LOST_AFTER = 2.0
# Where recent parcels count for more, a half-life spans at least this many arrivals.
ARRIVALS_IN_A_HALF_LIFE = 80
# In training it also spans this share of the held-out rows, since that level may have to stand for long.
_HALF_LIFE_SHARE = 0.05
_MEDIAN, _UPPER = np.searchsorted(COVERAGES, 0.5), np.searchsorted(COVERAGES, [0.8, 0.85, 0.9, 0.95])


@dataclass(frozen=True, eq=False)
class Parcels:
    estimates: Floats
    # How long each took, or has taken so far where `arrived` is false. In the model's unit.
    elapsed: Floats
    arrived: Bools
    weights: Floats
    # The categories from which a segment may be chosen: see `segment_columns`.
    categories: Mapping[str, Coded] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.estimates)

    def __getitem__(self, rows: Ints | Bools) -> Parcels:
        categories = {name: column[rows] for name, column in self.categories.items()}
        return Parcels(
            self.estimates[rows], self.elapsed[rows], self.arrived[rows], self.weights[rows], categories
        )


class _Segments(NamedTuple):
    claim: float
    name: str | None
    tables: dict[str, Floats]


def segment_columns(features: Iterable[Feature], columns: Columns) -> dict[str, Coded]:
    return {f.name: coded(columns[f.name]) for f in features if (f.kind, f.origin) == ("category", "request")}


def calibrate(parcels: Parcels) -> Calibration | None:
    """From parcels that the model was not fitted to. None if too few have arrived for a median."""
    parcels = parcels[parcels.weights > 0]
    first = from_arrivals(parcels)
    if first is None:
        return None
    followed = _without_lost(first, parcels)
    return adjust(with_bands(first, followed), followed)


def _without_lost(calibration: Calibration, parcels: Parcels) -> Parcels:
    return parcels[parcels.arrived | (parcels.elapsed <= LOST_AFTER * slow_durations(calibration, parcels))]


def from_arrivals(parcels: Parcels) -> Calibration | None:
    """A first answer, too hopeful. It tells the lost from the late, and lends the tail a shape."""
    arrivals = parcels[parcels.arrived]
    if not len(arrivals):
        return None
    usual = float(np.median(arrivals.elapsed)) or float(arrivals.elapsed.mean()) or 1.0
    offset = _OFFSET_SHARE * usual
    table = errors_of(arrivals, offset, Bands())[0].quantiles()
    if len(table) <= _MEDIAN:
        return None
    estimate = float(np.median(arrivals.estimates))
    return Calibration(len(arrivals), 0, offset, estimate, _table(COVERAGES[: len(table)]), _table(table))


def slow_durations(calibration: Calibration, parcels: Parcels) -> Floats:
    """Each parcel's 95th percentile, or the highest that is supported."""
    coverage = min(0.95, calibration.coverages[-1])
    return calibration.percentiles(parcels.estimates, parcels.categories, coverage)


def adjust(guide: Calibration, parcels: Parcels) -> Calibration:
    """The tables that the parcels give under the guide's bands. The guide fills in where they are too few."""
    errors, order = errors_of(parcels, guide.offset, guide.bands)
    table = _pooled(errors, guide)
    found = [
        _fit_segments(name, column[order], errors, table, guide)
        for name, column in parcels.categories.items()
    ]
    best = max([_Segments(0.0, None, {}), *found], key=lambda segments: segments.claim)
    return Calibration(
        parcels=len(parcels),
        on_their_way=int((~parcels.arrived).sum()),
        offset=guide.offset,
        usual_estimate=float(np.median(parcels.estimates)),
        coverages=_table(COVERAGES[: len(table)]),
        table=_table(table),
        bands=guide.bands,
        segment=best.name,
        levels=tuple(best.tables),
        tables=tuple(map(_table, best.tables.values())),
        candidates=tuple(parcels.categories),
    )


def error_at(guide: Calibration, parcels: Parcels, coverages: Sequence[float]) -> float:
    """The mean of these quantiles of the parcels' errors, under the guide's bands."""
    table = _pooled(errors_of(parcels, guide.offset, guide.bands)[0], guide)
    return float(np.interp(coverages, COVERAGES[: len(table)], table).mean())


def widths_only(calibration: Calibration) -> Calibration:
    """Keeps how much each band and level varies, and forgets how early or late it was."""

    def centred(table: Table) -> Table:
        return _table(np.subtract(table, table[_MEDIAN]))

    bands = replace(calibration.bands, shifts=(calibration.table[_MEDIAN],) * len(calibration.bands.knots))
    tables = tuple(map(centred, calibration.tables))
    return replace(calibration, bands=bands, table=centred(calibration.table), tables=tables)


def relevelled(calibration: Calibration, parcels: Parcels) -> Calibration:
    """Moved to meet the median of these parcels, which carry the final model's estimates.

    A hold-out from the latest period measures a drift that the final fit then learns. It counts once.
    """
    followed = _without_lost(calibration, parcels[parcels.weights > 0])
    if followed.arrived.sum() < FEWEST_IN_A_SEGMENT:
        return calibration
    return shifted(calibration, error_at(calibration, followed, [0.5]) - calibration.table[_MEDIAN])


def at_the_latest_pace(calibration: Calibration, parcels: Parcels, times: Floats) -> Calibration:
    """Moved towards the median of the last parcels to be ordered, as far as chance does not explain it."""
    later = len(times) - np.searchsorted(np.sort(times), times, side="right")
    half_life = max(ARRIVALS_IN_A_HALF_LIFE, _HALF_LIFE_SHARE * len(times))
    lately = replace(parcels, weights=parcels.weights * 0.5 ** (later / half_life))
    own, _ = errors_of(lately, calibration.offset, calibration.bands)[0].against(np.array(calibration.table))
    return shifted(calibration, own[_MEDIAN] - calibration.table[_MEDIAN])


def shifted(calibration: Calibration, by: float) -> Calibration:
    bands = replace(calibration.bands, shifts=_table(np.add(calibration.bands.shifts, by)))
    return replace(calibration, bands=bands)


def errors_of(parcels: Parcels, offset: float, bands: Bands) -> tuple[Errors, Ints]:
    """The errors with the bands' shift and stretch taken out, and which parcel each belongs to."""
    positions = log_scale(parcels.estimates, offset)
    shifts, stretches = bands.at_each(positions)
    values = (log_scale(parcels.elapsed, offset) - positions - shifts) / stretches
    order = Errors.order(values, parcels.arrived)
    return Errors(values, parcels.arrived, parcels.weights)[order], order


def _pooled(errors: Errors, guide: Calibration) -> Floats:
    own, borrowed = errors.quantiles(), np.array(guide.table)
    return own if len(own) >= len(borrowed) else errors.quantiles_like(borrowed)


def with_bands(guide: Calibration, parcels: Parcels) -> Calibration:
    """Cut the estimates into bands of equal weight, and match each band's median and upper spread."""
    errors, order = errors_of(parcels, guide.offset, guide.bands)
    whole, count = _pooled(errors, guide), min(int(errors.count // _PARCELS_IN_A_BAND), _MOST_BANDS)
    if count < 2 or len(whole) <= _UPPER[-1]:
        return guide
    positions = log_scale(parcels.estimates[order], guide.offset)
    cuts = np.quantile(positions, np.arange(1, count) / count, weights=errors.weights, method="inverted_cdf")
    band_of = np.searchsorted(cuts, positions)
    rows = []
    for band in np.unique(band_of):
        knot = float(np.median(positions[band_of == band]))
        own, _ = errors[band_of == band].against(whole)
        widening = _upper_spread(own) / _upper_spread(whole)
        shift, stretch = guide.bands.at(knot)
        rows.append((knot, shift + stretch * (own[_MEDIAN] - widening * whole[_MEDIAN]), stretch * widening))
    return replace(guide, bands=Bands(*map(_table, np.array(rows).T)))


def _upper_spread(table: Floats) -> float:
    # The floor keeps a stretch positive where every parcel takes the same time.
    return float(table[_UPPER].mean() - table[_MEDIAN]) + 1e-3


def _fit_segments(name: str, column: Coded, errors: Errors, whole: Floats, guide: Calibration) -> _Segments:
    tables = _inherited(guide, whole) if name == guide.segment else {}
    claim = _TELLING_GAP if tables else 0.0  # The segment in use is not given up for a chance difference.
    for level, rows in _large_levels(column):
        group = errors[rows]
        own, gap = group.against(whole)
        claim += max(gap - _TELLING_GAP, 0.0)
        if level in tables:
            tables[level], _ = group.against(tables[level])
        elif not np.array_equal(own, whole):
            tables[level] = own
    return _Segments(claim, name, tables)


def _inherited(guide: Calibration, whole: Floats) -> dict[str, Floats]:
    """Each of the guide's levels, as far from the new whole as it was from the old."""
    coverages = COVERAGES[: len(whole)]
    return {
        level: np.maximum.accumulate(
            whole + np.interp(coverages, guide.coverages, np.subtract(own, guide.table))
        )
        for level, own in guide.table_by_level.items()
    }


def _large_levels(column: Coded) -> list[tuple[str, Bools]]:
    counts = np.bincount(column.codes[column.codes >= 0])
    spellings = defaultdict(list)
    for code in np.flatnonzero(counts):
        spellings[level_key(column.labels[code])].append(code)
    sizes = {level: counts[codes].sum() for level, codes in spellings.items() if level}
    largest = sorted(sizes, key=lambda level: (-sizes[level], level))[:MOST_SEGMENTS]
    return [
        (level, np.isin(column.codes, spellings[level]))
        for level in largest
        if sizes[level] >= FEWEST_IN_A_SEGMENT
    ]


def _table(values: Floats) -> Table:
    return tuple(values.tolist())
