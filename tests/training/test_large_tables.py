import os
import signal

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster

from app.core.sources import Relative
from app.training import cluster, intake, spool
from app.training.train import train
from app.training_options import TrainingOptions
from tests.training.learning.fitting import columns_from
from tests.training.runs import findings, fit, orders, parcels, weights_of

COUNT = 6_000


def shop(table):
    """With a bend for auto mode to find, and rarities in the last row."""
    first = pl.col(table.columns[0])
    last = pl.int_range(COUNT) == COUNT - 1
    carrier = pl.when(last).then(pl.lit("drone")).otherwise(pl.Series(["post", "van", "bike"] * (COUNT // 3)))
    return table.with_columns(
        first.sqrt(), carrier=carrier, items=pl.when(last).then(99).otherwise(first % 3 // 1)
    )


def in_parts(folder, table, scheduler=None, **options):
    for number, part in enumerate(table.iter_slices(1_000)):
        part.write_csv(folder / f"part-{number}.csv")
    usual = (
        {"model": "fraud", "target": "fraud"} if "fraud" in table else {"model": "delivery", "target": "days"}
    )
    return train([folder / "part-*.csv"], TrainingOptions(**usual | options), scheduler=scheduler).model


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(intake, "SAMPLE_ROWS", 2_000)
    monkeypatch.setattr(spool, "MOST_RUNS", 4)


@pytest.fixture(scope="module")
def workers():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def test_weights_ranges_and_levels_come_from_every_row(tmp_path, request):
    table = shop(parcels(COUNT))
    table[4_500, "days"] = None
    whole = fit(tmp_path, table)
    request.getfixturevalue("small_sample")
    streamed = in_parts(tmp_path, table, mode="linear")
    assert streamed.provenance.report["rows"]["held_out"] < 500
    assert streamed.provenance.rows == COUNT - 1
    assert weights_of(streamed) == pytest.approx(weights_of(whole), abs=1e-8)
    assert [(f.low, f.high, f.levels) for f in streamed.features] == [
        (f.low, f.high, f.levels) for f in whole.features
    ]
    assert np.array_equal(streamed.provenance.row_hashes, whole.provenance.row_hashes)
    assert "part-4.csv line 502" in findings(streamed, "rows dropped")[0]["noticed"]


def test_a_file_sorted_by_its_label_trains(tmp_path, request):
    table = orders(COUNT).sort("fraud")
    whole = fit(tmp_path, table)
    request.getfixturevalue("small_sample")
    assert weights_of(in_parts(tmp_path, table, mode="linear")) == pytest.approx(weights_of(whole), abs=1e-6)


def test_rows_outside_the_sample_are_set_against_the_whole_usual(tmp_path, small_sample):
    """Were they left out of a median that never held them, only frauds would have a usual price."""
    rng = np.random.default_rng(0)
    list_price = rng.lognormal(3, 1.5, 1_500)

    def sales():
        product, fraud = rng.integers(0, 1_500, COUNT), rng.random(COUNT) < 0.2
        markup = np.where(fraud, 2.0, 1) * rng.lognormal(0, 0.3, COUNT)
        return {"product": product.astype(str), "price": list_price[product] * markup}, fraud

    (old, fraud), (new, truth) = sales(), sales()
    table = pl.DataFrame(old | {"fraud": fraud})
    model = in_parts(tmp_path, table, mode="auto", categorical=["product"])
    (source,) = {a.source for term in model.terms for a in term.axes if isinstance(a.source, Relative)}
    known = np.isin(new["product"], source.levels)
    predicted = model.predict(columns_from(new))
    for rows in (known, ~known):
        assert predicted[rows].mean() == pytest.approx(truth[rows].mean(), abs=0.03)


@pytest.mark.parametrize("mode", ["auto", "linear"])
@pytest.mark.parametrize("table", [orders, parcels])
def test_a_cluster_gives_the_same_model(tmp_path, small_sample, workers, table, mode):
    here, there = (
        in_parts(tmp_path, shop(table(COUNT)), at, mode=mode) for at in (None, workers.scheduler.address)
    )
    assert here.provenance.mode == mode
    assert weights_of(there) == pytest.approx(weights_of(here), abs=1e-8, rel=0)


@pytest.mark.parametrize("count", [500, COUNT])
def test_a_cluster_gives_the_same_model_of_a_table_that_fits_in_memory(tmp_path, workers, count):
    table = shop(parcels(COUNT))[:count]
    here, there = (
        fit(tmp_path, table, mode="auto", scheduler=at) for at in (None, workers.scheduler.address)
    )
    assert weights_of(there) == pytest.approx(weights_of(here), abs=1e-8, rel=0)


def test_a_worker_killed_during_the_fit_changes_nothing(tmp_path, small_sample, workers, monkeypatch):
    table, collect, place = shop(orders(COUNT)), cluster.ClusterChunks._collect, cluster.ClusterChunks._place
    collected, placed = [], []

    def collect_and_kill(self, *arguments):
        collected.append(None)
        if len(collected) == 5:  # Part of the way through the second step.
            holder = next(address for address, keys in workers.has_what().items() if keys)
            os.kill(workers.run(os.getpid)[holder], signal.SIGKILL)
        return collect(self, *arguments)

    def place_and_count(self, index):
        placed.append(index)
        return place(self, index)

    monkeypatch.setattr(cluster.ClusterChunks, "_collect", collect_and_kill)
    monkeypatch.setattr(cluster.ClusterChunks, "_place", place_and_count)
    there = in_parts(tmp_path, table, workers.scheduler.address)
    assert len(placed) > 3, "the dead worker's chunks are sent again"
    assert weights_of(there) == pytest.approx(weights_of(in_parts(tmp_path, table)), abs=1e-8, rel=0)
