"""Scores a file, a chunk at a time: one row of CSV for each of its rows, in order."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

import numpy as np
import polars as pl

from app.core.columns import Bools, Coded, Column, Columns, Floats, coded
from app.core.features import Feature
from app.core.model import Model
from app.core.percentiles import STANDARD, Calibration
from app.core.phrases import figure
from app.core.router import LONGEST_MESSAGE, Router
from app.core.spreadsheet import as_text
from app.training.model_columns import absent_features, model_chunks
from app.training.tables import Chunk, Table

Scores = Mapping[str, Column]

# Chunks that are scored while the next is read. NumPy and Polars both release the interpreter's lock.
_AHEAD = 2


def score_file(model: Model | Router, table: Table, out: BinaryIO) -> list[str]:
    """Writes the scores to `out`, and returns what the user should be told."""
    table.keep_empty_rows = _blank_row_is_an_order(model, table)
    if isinstance(model, Router):
        write_csv((_route(model, chunk) for chunk in table.chunks({model.text_column: "text"})), out)
        warnings = []
    else:
        oddities = Oddities(model, table)
        chunks = map(oddities.count, model_chunks(model, table))
        write_csv(_overlapped(lambda chunk: _predict(model, chunk.columns), chunks), out)
        warnings = oddities.warnings()
    return [f"{note.noticed} {note.done}" for note in table.notes] + warnings


def delivery_columns(
    estimates: Floats, columns: Columns, calibration: Calibration | None
) -> dict[str, Floats]:
    """A percentile that too few parcels support is NaN, which is written as a blank."""
    return {"estimate": estimates} | {
        name: calibration.percentiles(estimates, columns, coverage)
        if calibration
        else np.full(len(estimates), np.nan)
        for name, coverage in STANDARD.items()
    }


def write_csv(parts: Iterable[Scores], out: BinaryIO) -> None:
    for index, scores in enumerate(parts):
        frame = pl.DataFrame({name: _series(column) for name, column in scores.items()})
        out.write(frame.write_csv(include_header=index == 0).encode())


def _blank_row_is_an_order(model: Model | Router, table: Table) -> bool:
    """It is where the file has no cell that must be filled, or only one cell in a row."""
    features = () if isinstance(model, Router) else model.request_features
    optional = {table.find(feature.name) for feature in features if not feature.required}
    return len(table.names) == 1 or optional.issuperset(table.names)


def _series(column: Column) -> pl.Series:
    if isinstance(column, Coded):
        return pl.Series(list(map(as_text, column.labels)), dtype=pl.String).gather(column.codes)
    return pl.Series(column, nan_to_null=True)


def _predict(model: Model, columns: Columns) -> Scores:
    answers = model.predict(columns)
    return (
        {"probability": answers}
        if model.name == "fraud"
        else delivery_columns(answers, columns, model.calibration)
    )


def _route(router: Router, chunk: Chunk) -> Scores:
    """Each distinct message is routed once. The code of a blank cell, -1, picks the empty message."""
    messages = coded(chunk.columns[router.text_column])
    routings = router.route_all([text[:LONGEST_MESSAGE] for text in (*messages.labels, "")])
    return {
        "label": Coded.of(routings.labels)[messages.codes],
        "probability": routings.probabilities[messages.codes],
    }


def _overlapped(score: Callable[[Chunk], Scores], chunks: Iterable[Chunk]) -> Iterator[Scores]:
    with ThreadPoolExecutor(_AHEAD) as threads:
        pending: deque[Future[Scores]] = deque()
        for chunk in chunks:
            pending.append(threads.submit(score, chunk))
            if len(pending) > _AHEAD:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


class Oddities:
    """Counts the cells that a request would be warned of or refused for."""

    def __init__(self, model: Model, table: Table) -> None:
        self._absent = absent_features(model, table)
        self._features = [feature for feature in model.request_features if feature not in self._absent]
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def count(self, chunk: Chunk) -> Chunk:
        for feature in self._features:
            for oddity, rows in _oddities(feature, chunk.columns[feature.name]):
                self._add(oddity, rows, chunk)
        for name, times in chunk.times.items():
            self._add(f"{name} is blank, so the hour and weekday are missing.", np.isnat(times.local), chunk)
        return chunk

    def _add(self, oddity: str, rows: Bools, chunk: Chunk) -> None:
        if found := np.count_nonzero(rows):
            self._counts[oddity] += int(found)
            self._first.setdefault(oddity, chunk.place(int(rows.argmax())))

    def warnings(self) -> list[str]:
        absent = ", ".join(feature.name for feature in self._absent)
        return [f"The file has no column for {absent}: scored as missing."] * bool(absent) + [
            f"{self._first[oddity]}{f' and {count - 1:,} more' if count > 1 else ''}: {oddity}"
            for oddity, count in self._counts.items()
        ]


def _oddities(feature: Feature, column: Column) -> Iterator[tuple[str, Bools]]:
    name = feature.name
    if feature.required:
        blank = column.codes < 0 if isinstance(column, Coded) else np.isnan(column)
        yield f"{name} is blank, as it never was in training. Given no effect.", blank
    if isinstance(column, Coded):
        unseen = column.spread((not feature.knows(label) for label in column.labels), False)
        yield f"{name} has a value that was not seen in training. Given no effect.", unseen
    elif feature.low is not None and feature.high is not None:
        seen = f"{figure(feature.low)} to {figure(feature.high)}"
        yield (
            f"{name} lies outside the range seen in training, {seen}.",
            (column < feature.low) | (column > feature.high),
        )
