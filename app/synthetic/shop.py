"""The synthetic shop's tables as files, and the demo models that are trained on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from app.core.model import Model
from app.core.provenance import ModelName
from app.core.router import Router
from app.synthetic.draws import Period
from app.synthetic.messages import messages
from app.synthetic.orders import orders
from app.synthetic.parcels import parcels
from app.training_options import TrainingOptions

_ROWS_AT_ONCE = 500_000
_TABLES: dict[ModelName, Callable[[int, int, Period], pl.DataFrame]] = {
    "fraud": orders,
    "delivery": parcels,
    "support": lambda count, seed, _: pl.DataFrame(messages(count, seed)),
}

DEMO_ROWS: dict[ModelName, int] = {"fraud": 80_000, "delivery": 20_000, "support": 3_000}
# The demo models pass over the time, so that a newcomer's request gets one answer at any hour.
DEMO_OPTIONS: dict[ModelName, TrainingOptions] = {
    "fraud": TrainingOptions(model="fraud", target="fraud", ignore=("order_id", "customer_id", "ordered_at")),
    "delivery": TrainingOptions(model="delivery", target="days", ignore=("order_id", "ordered_at")),
    "support": TrainingOptions(model="support", target="queue", text="text"),
}


def csv_pieces(model: ModelName, count: int, seed: int) -> Iterator[bytes]:
    """The table that trains `model`. A large one is drawn a piece at a time, each later than the last."""
    starts, whole = range(0, count, _ROWS_AT_ONCE), Period()
    days = max(1, whole.days // len(starts))
    for index, start in enumerate(starts):
        period = Period(whole.start + timedelta(days * index), days, whole.first_number + start)
        rows = _TABLES[model](min(_ROWS_AT_ONCE, count - start), seed + (index << 32), period)
        yield rows.write_csv(include_header=index == 0, datetime_format="%Y-%m-%dT%H:%M:%SZ").encode()


def demo_model(name: ModelName, count: int, seed: int, options: TrainingOptions) -> Model | Router:
    from app.training.train import train

    with TemporaryDirectory() as folder:
        path = Path(folder, f"synthetic_{name}.csv")
        path.write_bytes(b"".join(csv_pieces(name, count, seed)))
        model = train([path], options).model
    # Any trained model replaces a demo model, so the hashes of its rows would never be used.
    return replace(model, provenance=replace(model.provenance, demo=True, row_hashes=None))
