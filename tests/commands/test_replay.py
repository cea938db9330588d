import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from app.storage import model_files
from tests import handmade
from tests.servers import plainscore

PERCENTILES = ["p50", "p80", "p90", "p95"]


def run(*arguments):
    result = plainscore(*arguments)
    assert result.returncode == 0, result.stderr
    return pl.read_csv(io.StringIO(result.stdout)) if result.stdout else None


@pytest.fixture
def model_path(tmp_path):
    model_files.save(replace(handmade.delivery_model(), time_column="ordered"), tmp_path / "model.joblib")
    return tmp_path / "model.joblib"


def test_replay_learns_in_order_of_time_and_answers_in_the_order_of_the_file(tmp_path, model_path):
    random = np.random.default_rng(0)
    seconds = random.integers(0, 60 * 86_400, 1500)
    taken = (10 * 86_400 * random.uniform(0.7, 1.5, 1500)).astype(int)
    ordered = np.datetime64("2026-01-01T00:00:00", "ms") + seconds.astype("timedelta64[s]")
    rows = pl.DataFrame(
        {"ordered": ordered, "days": taken / 86_400, "delivered": ordered + taken.astype("timedelta64[s]")}
    ).with_columns(distance_km=450, weight_kg=6)
    rows.write_csv(path := tmp_path / "history.csv")

    scored, replayed = run("score", model_path, path), run("replay", model_path, path)
    early, late = seconds < 7 * 86_400, seconds > 30 * 86_400
    assert replayed.columns == ["estimate", *PERCENTILES]
    assert replayed.filter(early).equals(scored.filter(early))
    assert (rows["days"] <= replayed["p90"]).filter(late).mean() == pytest.approx(0.9, abs=0.04)
    from_timestamps = run("replay", model_path, path, "--target", "delivered")
    assert from_timestamps.to_numpy() == pytest.approx(replayed.to_numpy(), rel=1e-6)


def test_what_cannot_be_replayed_is_named(tmp_path):
    (path := tmp_path / "history.csv").write_text("distance_km,weight_kg,days\n450,6,7\n")
    for model, cause in [
        (handmade.delivery_model(), "--time"),
        (handmade.fraud_model(), "only a delivery model"),
    ]:
        model_files.save(model, tmp_path / "model.joblib")
        result = plainscore("replay", tmp_path / "model.joblib", path)
        assert (result.returncode != 0, result.stdout) == (True, "")
        assert cause in result.stderr
