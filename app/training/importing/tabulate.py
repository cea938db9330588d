"""One input of a foreign model as a feature and a table."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.core.axes import OTHER, Levels, Line
from app.core.columns import Column, Floats, level_key
from app.core.features import Feature
from app.core.sources import Plain
from app.core.terms import Curve
from app.errors import InvalidInput, ModelFileError
from app.training.census import Tally
from app.training.importing.steps import UNSEEN, Encoding, Signal

# A feature that may be missing needs a share above zero, and without rows its true share is unknown.
_RARELY = 1e-9


@dataclass(frozen=True, eq=False)
class Input:
    feature: Feature
    # By slot, as the foreign model has it, but NaN where that would refuse the value.
    table: Floats
    encoding: Encoding | None

    @property
    def axis(self) -> Line | Levels:
        name, encoding = self.feature.name, self.encoding
        if encoding and self.feature.kind == "category":
            return Levels.one_each(name, tuple(map(level_text, encoding.levels)))
        return Line(Plain(name))

    def described(self, sample: Column) -> Input:
        """With the range and spread of sample rows. Its levels, and whether it may be missing, stay."""
        feature, tally = self.feature, Tally(self.feature.name, self.feature.kind)
        tally.add(sample)
        seen = tally.feature(sample)
        missing_share = feature.missing_share and (seen.missing_share or _RARELY)
        if feature.kind != "category":
            return replace(self, feature=replace(seen, missing_share=missing_share))
        share_of = defaultdict(float, zip(map(level_key, seen.levels), seen.shares, strict=True))
        levels = tuple(sorted(feature.levels, key=lambda level: -share_of[level_key(level)]))
        shares = tuple(share_of[level_key(level)] for level in levels)
        feature = replace(
            feature, missing_share=missing_share, typical=levels[0], levels=levels, shares=shares
        )
        return replace(self, feature=feature)

    def centred(self, sample: Column | None) -> tuple[float, Curve]:
        """What the baseline takes of the table, and the term. A value that would be refused has no effect."""
        axis, table = self.axis, self.table.copy()
        if sample is not None:
            touches = axis.touches({self.feature.name: sample})
            effects = np.sum([weights * table[slots] for slots, weights in touches], axis=0)
            if np.isnan(effects).all():
                raise InvalidInput(f"the sample has no {self.feature.name} that the model knows")
            centre = np.nanmean(effects)
        else:
            # A line's value at zero, or an unseen level's; failing that, the average level's.
            centre = table[OTHER + 1 :].mean() if np.isnan(table[OTHER]) else table[OTHER]
        table[: None if isinstance(axis, Levels) else -1] -= centre
        return float(centre), Curve(axis, np.nan_to_num(table))


def tabulate(name: str, signals: list[Signal]) -> Input:
    encodings = {signal.encoding for signal in signals if signal.encoding or signal.slope}
    if len(encodings) > 1:
        raise ModelFileError(f"it reads {name} both as a category and in another way")
    encoding = encodings.pop() if encodings else None
    missing = sum(signal.missing for signal in signals)
    missing_share = 0.0 if np.isnan(missing) else _RARELY
    offset = sum(signal.offset for signal in signals)
    if encoding is None:
        table = np.array([missing, offset, sum(signal.slope for signal in signals)])
        return Input(Feature(name, "number", missing_share=missing_share, typical=0.0), table, None)

    effects: defaultdict[Any, float] = defaultdict(lambda: offset)
    for signal in signals:
        for level in signal.levels or ():
            effects[level] += signal.slope
    if set(map(repr, encoding.levels)) == {"False", "True"}:
        table = np.array([missing, effects[False], effects[True] - effects[False]])
        return Input(Feature(name, "boolean", missing_share=missing_share, typical=False), table, encoding)

    levels = _distinct_levels(name, encoding)
    table = np.array([missing, effects[UNSEEN], *(effects[level] for level in encoding.levels)])
    if not encoding.takes_unseen:
        table[OTHER] = np.nan
    return Input(
        Feature(name, "category", "request", missing_share, levels[0], levels=levels), table, encoding
    )


def level_text(level: object) -> str:
    return level_key(level) if isinstance(level, float) else str(level)


def _distinct_levels(name: str, encoding: Encoding) -> tuple[str, ...]:
    spelt = {"": ""}
    for level in map(level_text, encoding.levels):
        if (key := level_key(level)) in spelt:
            other = repr(spelt[key]) if key else "a missing value"
            raise ModelFileError(
                f"it tells {level!r} from {other} in {name}, and Plainscore reads them as one"
            )
        spelt[key] = level
    if len(spelt) == 1:
        raise ModelFileError(f"it knows no level of {name}")
    return tuple(spelt.values())[1:]
