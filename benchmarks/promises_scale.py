"""Times the dashboard, the overdue list and one recalibration over many delivered orders, on SQLite.

python -m benchmarks.promises_scale [--orders 1000000]
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

from app.core import clock
from app.services import promise_dashboard, recalibrate
from app.services.answering import in_force
from app.services.promise_delivery import DELIVERY_QUESTION
from app.services.report_outcomes import Receipt, report_outcomes
from app.services.runtime import Runtime
from app.services.startup import prepare
from app.settings import Settings
from app.storage.chain import Chain
from app.storage.outcomes import Report
from app.synthetic.parcels import parcels

_DAYS, _SLICE = 80, 5_000


def fill(runtime: Runtime, orders: int) -> None:
    """Synthetic orders, evenly over the last weeks, each predicted, shipped and (if it is time) delivered."""
    (deployed, _), chain, now = in_force(runtime, DELIVERY_QUESTION), Chain(runtime.database), clock.now()
    names = [feature.name for feature in deployed.model.request_features]
    rows = parcels(_SLICE, 1).to_dicts()
    for start in range(0, orders, _SLICE):
        entries, reports = [], []
        for number, row in zip(range(start, orders), rows, strict=False):
            at = now - _DAYS * clock.DAY * (orders - number) // orders
            order = {"order_id": f"order-{number}", "features": {name: row[name] for name in names}}
            entries.append(DELIVERY_QUESTION.decide(runtime, deployed, order, at))
            reports.append(Report(order["order_id"], "shipped_at", at))
            if (arrival := at + int(row["days"] * clock.DAY)) < now:
                reports.append(Report(order["order_id"], "delivered_at", arrival))
        chain.append(entries)
        report_outcomes(runtime, reports, "benchmark", Receipt())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=1_000_000)
    orders = parser.parse_args().orders
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None, admin_key="key-of-the-benchmark")
        with closing(Runtime(settings)) as runtime:
            prepare(settings, runtime.database)
            steps = {
                "Predict, record and report outcomes": lambda: fill(runtime, orders),
                "Dashboard, 12 weeks": lambda: promise_dashboard.dashboard(runtime, 12, None),
                "Overdue parcels": lambda: promise_dashboard.overdue(runtime, 100, 0),
                "One recalibration": lambda: recalibrate.refresh(runtime),
            }
            for label, step in steps.items():
                began = time.perf_counter()
                step()
                print(f"| {label} | {time.perf_counter() - began:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
