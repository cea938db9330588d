"""Times training, scoring a file and each endpoint on synthetic tables of unusual shapes.

PLAINSCORE_TEST_POSTGRESQL_BIN=/usr/lib/postgresql/15/bin python -m benchmarks.shapes
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from app.synthetic.messages import messages
from benchmarks.load import NEW_ID, SOME_CUSTOMER, plainscore, wrk
from benchmarks.scale import measure
from tests.cluster import BINARIES, own_cluster

_COMMAND = (sys.executable, "-m", "app")
_SECONDS, _BATCH = 4, 1000


@dataclass(frozen=True)
class Shape:
    name: str
    rows: int
    numbers: int
    levels: int = 0
    counters: bool = False
    env: dict[str, str] = field(default_factory=dict)


def table(shape: Shape) -> pl.DataFrame:
    random = np.random.default_rng(1)
    values = random.normal(size=(shape.rows, shape.numbers)).round(3)
    total = np.tanh(values) @ random.normal(size=shape.numbers) * 2 / shape.numbers**0.5
    total += 0.5 * values[:, 0] * values[:, 1]
    columns = {f"x{number}": column for number, column in enumerate(values.T)}
    if shape.levels:
        shops = random.integers(0, shape.levels, shape.rows)
        total += random.normal(size=shape.levels)[shops]
        columns["shop"] = np.char.add("shop-", shops.astype(str))
    if shape.counters:
        customers = random.integers(0, shape.rows // 10, shape.rows)
        columns["customer_id"] = np.char.add("c-", customers.astype(str))
        columns["card"] = np.char.add("k-", (3 * customers + random.integers(0, 3, shape.rows)).astype(str))
        columns["ordered_at"] = np.datetime64("2026-01-01", "ms") + np.arange(shape.rows).astype("m8[m]")
    fraud = random.random(shape.rows) < 1 / (1 + np.exp(3 - total))
    return pl.DataFrame(columns | {"fraud": fraud.astype(int)})


def milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        began = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - began))
    return median(times)


def time_shape(shape: Shape, folder: Path) -> str:
    rows, file, model = table(shape), folder / "orders.csv", folder / "fraud.joblib"
    rows.write_csv(file)
    counters = "cards_7d=distinct card by customer_id in 7d, orders_1h=orders by card in 1h"
    flags = ("--time", "ordered_at", "--counters", counters) if shape.counters else ()
    train = (*_COMMAND, "train", "fraud", file, "--target", "fraud", "--out", model, *flags)
    training, scoring = (
        measure(*command, stdout=subprocess.DEVNULL)[0]
        for command in (train, (*_COMMAND, "score", model, file))
    )
    features = rows.head(_BATCH).select("^(x.*|shop)$").to_dicts()
    known = {"customer_id": SOME_CUSTOMER, "identifiers": {"card": SOME_CUSTOMER}} if shape.counters else {}
    orders = [{"order_id": NEW_ID, **known, "features": each} for each in features]
    with plainscore(folder / "data", folder, **shape.env) as server, server.client() as client:
        batch = wrk(f"{server.url}/score/fraud/batch", [{"items": orders}], 1, _SECONDS)
        one = wrk(f"{server.url}/score/fraud", orders, 32, _SECONDS)
        reads = [
            milliseconds(lambda path=path: client.get(path).raise_for_status())
            for path in ("/models/fraud", "/decisions", "/monitoring/fraud/drift")
        ]
    figures = (one.per_second, _BATCH * batch.of_slow_requests(1), *reads)
    return f"| {shape.name} | {training:.1f} | {scoring:.1f} | {' | '.join(f'{it:,.0f}' for it in figures)} |"


def time_messages(folder: Path) -> None:
    texts = messages(200, seed=1)["text"]
    with plainscore(folder) as server:
        for length in (100, 10_000):
            bodies = [{"text": " ".join(np.roll(texts, start))[:length]} for start in range(20)]
            speed = wrk(f"{server.url}/route/support", bodies, 32, _SECONDS).per_second
            print(f"Support messages of {length:,} characters: {speed:,.0f} a second")


def main() -> None:
    print(
        "| Table | Train, s | Score the file, s | Orders a second | In batches | Card, ms "
        "| 50 decisions, ms | Drift, ms |\n" + "| --- " * 8 + "|"
    )
    with own_cluster(os.environ[BINARIES]) as cluster:
        on_postgresql = {"PLAINSCORE_DATABASE_URL": cluster.url}
        for shape in (
            Shape("5,000 rows of 20 numbers", 5_000, 20),
            Shape("The same, on PostgreSQL", 5_000, 20, env=on_postgresql),
            Shape("50,000 rows of 200 numbers", 50_000, 200),
            Shape("500,000 rows, 10 numbers and 50,000 levels", 500_000, 10, levels=50_000),
            Shape("100,000 rows, 10 numbers and 2 counters", 100_000, 10, counters=True),
        ):
            with tempfile.TemporaryDirectory() as folder:
                print(time_shape(shape, Path(folder)), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        time_messages(Path(folder))


if __name__ == "__main__":
    main()
