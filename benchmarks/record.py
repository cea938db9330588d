"""Scoring speed on a large record against an empty one, and the time that each look-up takes there.

    python -m benchmarks.record [--records 5000000] [--keep FOLDER] [--postgresql]

The record is filled by the service's own code, with synthetic orders for the shipped fraud model, so
it verifies. Filling takes minutes: with --keep, a later run on SQLite uses the same one again.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from hashlib import blake2s
from pathlib import Path

import sqlalchemy as sa

from app.core import clock
from app.services import answering
from app.services.runtime import Runtime
from app.services.score_fraud import FRAUD_QUESTION
from app.services.startup import prepare
from app.settings import Settings
from app.storage.chain import Chain
from app.storage.records import records
from app.synthetic.orders import orders
from benchmarks import load
from benchmarks.load import NEW_ID, SOME_CUSTOMER, Server
from tests.cluster import BINARIES, own_cluster

CONNECTIONS = 32
_ORDERS_A_CUSTOMER = 5
_YEAR = 365 * clock.DAY
_ORDERS_A_COMMIT = 20_000
_LOOK_UPS = 300


def order_id(number: int) -> str:
    """Scattered, as UUIDs are."""
    return blake2s(number.to_bytes(8), digest_size=12).hexdigest()


def fill(settings: Settings, count: int) -> list[dict]:
    """Brings the record up to `count` decisions, spread over the past year. Returns features to score."""
    with closing(Runtime(settings)) as runtime:
        prepare(settings, runtime.database)
        deployed, schema = answering.in_force(runtime, FRAUD_QUESTION)
        features = orders(5_000, 0).select(it.name for it in deployed.model.request_features).to_dicts()
        checked = [schema.check({"features": row}) for row in features]
        with runtime.database.read() as connection:
            present = connection.scalar(sa.select(sa.func.count()).where(records.c.kind == "fraud"))
        chain, draws, began = Chain(runtime.database), random.Random(0), clock.now() - _YEAR

        def entry(number: int) -> object:
            customer = f"c-{draws.randrange(count // _ORDERS_A_CUSTOMER)}"
            order = {"order_id": order_id(number), "customer_id": customer, **checked[number % len(checked)]}
            return FRAUD_QUESTION.decide(runtime, deployed, order, began + number * _YEAR // count)

        for start in range(present, count, _ORDERS_A_COMMIT):
            chain.append(list(map(entry, range(start, min(start + _ORDERS_A_COMMIT, count)))))
            print(f"\rFilled {start / count:.0%}", end="", file=sys.stderr)
        if not runtime.database.is_sqlite:
            with runtime.database.write() as connection:
                connection.exec_driver_sql("ANALYZE records")
    return features


def look_ups(server: Server, count: int) -> Iterator[tuple[str, list[float]]]:
    """Over HTTP, with every record's explanation. Each asks for something new."""
    draws = random.Random(1)

    def some_time() -> str:
        return clock.to_datetime(clock.now() - draws.randrange(_YEAR)).isoformat()

    queries: dict[str, Callable[[], tuple[str, dict]]] = {
        "order": lambda: ("/decisions", {"order_id": order_id(draws.randrange(count))}),
        "customer": lambda: (
            "/decisions",
            {"customer_id": f"c-{draws.randrange(count // _ORDERS_A_CUSTOMER)}"},
        ),
        "time, 50 a page": lambda: ("/decisions", {"until": some_time()}),
        "time and decision, 50 a page": lambda: ("/decisions", {"until": some_time(), "decision": "review"}),
        "review queue, 50 a page": lambda: ("/review-queue", {}),
    }
    with server.client() as client:
        for name, query in queries.items():
            milliseconds = []
            for _ in range(_LOOK_UPS):
                path, filters = query()
                began = time.perf_counter()
                client.get(path, params=filters).raise_for_status()
                milliseconds.append(1000 * (time.perf_counter() - began))
            yield name, milliseconds


def served(settings: Settings) -> AbstractContextManager[Server]:
    url = settings.database_url
    return load.plainscore(
        settings.data_dir, **({"PLAINSCORE_DATABASE_URL": url.get_secret_value()} if url else {})
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=5_000_000)
    parser.add_argument("--seconds", type=int, default=10, help="of load in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the large SQLite record")
    parser.add_argument("--postgresql", action="store_true", help=f"on servers started from {BINARIES}")
    asked = parser.parse_args()

    def installation(stack: ExitStack, folder: Path | None = None) -> Settings:
        url = stack.enter_context(own_cluster(os.environ[BINARIES])).url if asked.postgresql else None
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        return Settings(data_dir=folder, database_url=url, admin_key=load.KEY)

    with ExitStack() as stack:
        large = installation(stack, asked.keep)
        features = fill(large, asked.records)[:500]
        bodies = [{"order_id": NEW_ID, "customer_id": SOME_CUSTOMER, "features": row} for row in features]
        print("\n| Look-up by | Median, ms | p99, ms |\n| --- | --- | --- |")
        with served(large) as server:
            for name, times in look_ups(server, asked.records):
                cuts = statistics.quantiles(times, n=100)
                print(f"| {name} | {cuts[49]:.1f} | {cuts[98]:.1f} |")
        speeds: dict[str, list[float]] = {"empty": [], "large": []}
        for _ in range(asked.rounds):
            with ExitStack() as briefly:
                for name, settings in (("empty", installation(briefly)), ("large", large)):
                    with served(settings) as server:
                        speed = load.wrk(f"{server.url}/score/fraud", bodies, CONNECTIONS, asked.seconds)
                    speeds[name].append(speed.per_second)
    empty, full = map(statistics.median, speeds.values())
    print(
        f"\nDecisions a second: {empty:,.0f} on none, {full:,.0f} on {asked.records:,} ({full / empty:.0%})."
    )


if __name__ == "__main__":
    main()
