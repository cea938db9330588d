import pytest

from app.api.v2 import parsing


@pytest.fixture
def as_a_long_body(monkeypatch):
    monkeypatch.setattr(parsing, "_SHORTEST_TEXT", 0)
