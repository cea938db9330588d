import numpy as np
import pytest

from app.core.columns import Coded
from app.training.tables import ReadOptions, open_table, parquet, source, table


@pytest.fixture
def opened(tmp_path):
    """A table of the given content, in a file whose name says nothing of its format."""

    def open_content(content, most_bytes=None, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table([path], ReadOptions(**options), most_bytes)

    return open_content


@pytest.fixture
def values():
    """Every column of a table by its inferred kind, as Python values."""

    def plain(column):
        if isinstance(column, Coded):
            return [None if code < 0 else column.labels[code] for code in column.codes]
        return [None if np.isnan(value) else value for value in column.tolist()]

    def read(opened_table):
        rows = opened_table.read({name: opened_table.kind(name) for name in opened_table.names})
        times = {name: column.local.tolist() for name, column in rows.times.items()}
        return {name: plain(column) for name, column in rows.columns.items()} | times

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    """A few hundred rows then behave as millions do."""
    monkeypatch.setattr(source, "BLOCK_CHARACTERS", 64)
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 64)
    monkeypatch.setattr(table, "SURVEYED_ROWS", 10)
