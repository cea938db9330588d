"""Traffic and training files for the console to show, with markup wherever a user's text can go."""

import csv
import io
import random

from tests.console.tabs import MARKUP

COLUMN = f"{MARKUP} size"


def score(client, order_id, amount, customer_id="c-1", **features):
    """With the handmade model, a new account's order is held from 19,612."""
    features = {"amount": amount, "new_account": True} | features
    order = {"order_id": order_id, "customer_id": customer_id, "order_value": amount, "features": features}
    return client.post("/score/fraud", json=order).raise_for_status().json()


def report(client, *outcomes):
    client.post("/outcomes", json={"outcomes": outcomes}).raise_for_status()


def history():
    """A CSV file in which fraud is likelier for large orders, and for those with markup as their country."""
    chance, file = random.Random(0), io.StringIO()
    rows = csv.writer(file)
    rows.writerow([COLUMN, "country", "noise", "fraud"])
    for _ in range(400):
        size, country = round(chance.uniform(1, 100), 1), chance.choice([MARKUP, "DE"])
        fraud = chance.random() < size / 250 + 0.4 * (country == MARKUP)
        rows.writerow([size, country, chance.randrange(9), int(fraud)])
    return file.getvalue().encode()


def train(client, **options):
    fields = {"model": "fraud", "target": "fraud", "mode": "linear", "activate": "never"} | options
    job = client.post("/train?wait=true", data=fields, files={"file": history()}).json()
    assert job["status"] == "succeeded", job
    return job
