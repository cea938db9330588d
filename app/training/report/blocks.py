"""What a report is made of. Its JSON form is stored with the model, so fields keep their names."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from app.training.findings import Finding


@dataclass(frozen=True)
class Paragraph:
    text: str
    type: Literal["paragraph"] = "paragraph"


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    type: Literal["table"] = "table"


@dataclass(frozen=True)
class Series:
    name: str
    # A reference is a dashed guide, such as the diagonal of perfect calibration.
    style: Literal["line", "points", "bars", "reference"]
    x: Sequence[float]
    y: Sequence[float]

    @classmethod
    def of(
        cls,
        name: str,
        style: Literal["line", "points", "bars", "reference"],
        x: Iterable[float],
        y: Iterable[float],
    ) -> Series:
        """Rounded to what a plot can show, which keeps the stored report small."""
        return cls(name, style, [float(f"{at:.5g}") for at in x], [float(f"{at:.5g}") for at in y])


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    type: Literal["plot"] = "plot"


Block = Paragraph | Table | Plot


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Metric:
    """A figure on held-out rows, its 95% interval, and the same figure for the two baselines."""

    label: str
    value: float
    low: float | None = None
    high: float | None = None
    constant: float | None = None
    linear: float | None = None


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    held_out: int


@dataclass(frozen=True)
class Report:
    """`sections` is all that a reader sees. The other fields repeat parts of it for programs."""

    title: str
    model: str
    mode: str
    target: str
    rows: RowCounts
    metrics: dict[str, Metric]
    findings: Sequence[Finding]
    sections: Sequence[Section]

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(json.dumps(asdict(self), allow_nan=False))
        return document


def findings_section(findings: Sequence[Finding]) -> Section:
    if not findings:
        return Section("Findings", [Paragraph("Nothing in the data needed attention.")])
    rows = [(finding.kind, finding.noticed, finding.done) for finding in findings]
    return Section("Findings", [Table(("Finding", "What was noticed", "What was done"), rows)])
