"""The handmade fraud model with counters, and a way to put any model into a running service."""

from dataclasses import replace

from app.core.counter_text import parse_counters
from app.core.features import Feature
from app.storage import model_files, registry
from tests import handmade

DECLARED = ("cards=distinct card by customer_id in 7d", "on_device=orders by device in 1h")


def counting_model():
    model, counters = handmade.fraud_model(), parse_counters(DECLARED)
    features = tuple(Feature(counter.name, "number", "counter", whole=True) for counter in counters)
    terms = tuple(handmade.line(counter.name, 0.5, 0) for counter in counters)
    return replace(model, features=model.features + features, terms=model.terms + terms, counters=counters)


def register(client, model):
    with client.runtime.database.write() as connection:
        return registry.add(connection, model, model_files.encode(model), "tests")
