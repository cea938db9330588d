"""Holds the figures of docs/by-hand.md true."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

PAGE = (Path(__file__).parents[1] / "docs" / "by-hand.md").read_text(encoding="utf-8")


def test_the_page_the_card_and_the_score_agree(client):
    rows = re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1]
    fields = dict(re.findall(r"-F (\w+)=(\w+)", PAGE))
    assert client.post("/train?wait=true", files={"file": ("orders.csv", rows)}, data=fields).json()[
        "activated"
    ]
    card = client.get("/models/fraud").json()
    assert re.findall(r"^> (.*)", PAGE, re.MULTILINE) == card["sentences"]

    amount, new = card["terms"]
    steps = [
        card["baseline"],
        np.interp(35_000, amount["axes"][0]["points"], amount["effects"]),
        new["effects"][1],
    ]
    steps += [sum(steps), 1 / (1 + math.exp(-sum(steps)))]
    shown = re.findall(r"\| (-?\d\.\d{5}) \|$", PAGE, re.MULTILINE)
    assert shown == [f"{value:.5f}" for value in (*amount["effects"], *new["effects"], *steps)]
    weights = card["weights"]
    assert (
        f"{card['intercept']:.5f} + {weights['amount']:.10f} × 35,000 + {weights['new_account']:.5f} × 1"
        in PAGE
    )

    reply = client.post("/score/fraud", json={"features": {"amount": 35_000, "new_account": True}}).json()
    parts = {part["feature"]: part["log_odds"] for part in reply["explanation"]["contributions"]}
    served = [reply["explanation"]["baseline_log_odds"], parts["amount"], parts["new_account"]]
    assert [*served, reply["log_odds"], reply["probability"]] == pytest.approx(steps, abs=1e-12)
