"""Ways for a test to put answers on record."""

from app.services import answering
from app.services.stored_answers import QUESTIONS
from app.storage.chain import Chain
from app.storage.records import public_id

HELD, PASSED = 35000, 6000
PARCEL = {"distance_km": 450, "weight_kg": 6}


def order(order_id=None, customer_id=None, amount=HELD, country=None, **more):
    features = {"amount": amount, "new_account": True, "country": country}
    return {"order_id": order_id, "customer_id": customer_id, "features": features, **more}


def ok(response):
    assert response.is_success, response.text
    return response.json()


def score(client, *arguments, **more):
    return ok(client.post("/score/fraud", json=order(*arguments, **more)))


def score_all(client, orders):
    return ok(client.post("/score/fraud/batch", json={"items": orders}))["results"]


def predict(client, order_id=None, customer_id=None):
    body = {"order_id": order_id, "customer_id": customer_id, "features": PARCEL}
    return ok(client.post("/predict/delivery", json=body))


def report(client, order_id, **outcome):
    return ok(client.post("/outcomes", json={"outcomes": [{"order_id": order_id, **outcome}]}))


def record_at(runtime, timed_orders):
    """Decides each order as if at its instant, in a new chain, and returns the ids."""
    question = QUESTIONS["fraud"]
    deployed, schema = answering.in_force(runtime, question)
    entries = [question.decide(runtime, deployed, schema.check(item), at) for at, item in timed_orders]
    Chain(runtime.database).append(entries)
    return [public_id(entry.record.id) for entry in entries]


def all_pages(client, path="/decisions", key="decisions", **filters):
    page = ok(client.get(path, params=filters))
    found = page[key]
    while page["next_cursor"]:
        page = ok(client.get(path, params=filters | {"cursor": page["next_cursor"]}))
        found += page[key]
    return found


def ids(client, path="/decisions", **filters):
    return [found["id"] for found in all_pages(client, path, **filters)]
