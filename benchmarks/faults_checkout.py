"""The load of the fault run: a checkout that sends each order until a replica answers it."""

import itertools
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

import httpx

from tests.servers import ADMIN_KEY, Served

# One order in this many is sent again after its answer, as if the reply had been lost.
_RESENT = 10


@dataclass
class Replica:
    served: Served
    killed: bool = False


@dataclass(frozen=True)
class Answer:
    id: str
    version: int
    probability: float
    features: dict[str, float]


@dataclass
class Checkout:
    replicas: list[Replica]
    answers: dict[str, Answer] = field(default_factory=dict)
    # The errors that a fault may cause, and everything that none should.
    excused: Counter[str] = field(default_factory=Counter)
    violations: list[str] = field(default_factory=list)
    closing: threading.Event = field(default_factory=threading.Event)

    def keep_ordering(self, till: int) -> None:
        draws = random.Random(till)
        with httpx.Client(
            headers={"Authorization": f"Bearer {ADMIN_KEY}"}, timeout=30, trust_env=False
        ) as http:
            for number in itertools.takewhile(lambda _: not self.closing.is_set(), itertools.count()):
                features = {"amount": round(draws.uniform(1, 900), 2), "account_days": draws.randrange(2000)}
                order = {"order_id": f"{till}-{number}", "customer_id": f"c-{draws.randrange(5000)}"}
                for _ in range(1 if number % _RESENT else 2):
                    self._place(http, order | {"features": features}, draws)

    def _place(self, http: httpx.Client, order: dict, draws: random.Random) -> None:
        while not self.violations:
            if reply := self._send(http, draws.choice(self.replicas), order):
                answer = Answer(
                    reply["decision_id"], reply["model"]["version"], reply["probability"], order["features"]
                )
                if self.answers.setdefault(order["order_id"], answer) != answer:
                    self.violations.append(f"Order {order['order_id']} got two different answers.")
                return
            time.sleep(0.01)
        self.closing.set()

    def _send(self, http: httpx.Client, replica: Replica, order: dict) -> dict | None:
        try:
            response = http.post(f"{replica.served.client.url}/score/fraud", json=order)
        except httpx.TransportError as error:
            if replica.killed:
                self.excused["connections to a killed replica"] += 1
            else:
                self.violations.append(f"A live replica dropped a connection: {error!r}")
            return None
        if response.status_code == 200:
            return response.json()
        if (
            response.status_code == 503
            and "retry-after" in response.headers
            and "database" in response.json()["detail"]
        ):
            self.excused["503s"] += 1
        else:
            self.violations.append(f"Status {response.status_code}: {response.text}")
        return None
