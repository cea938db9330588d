"""Keeps load on two replicas through one fault after another, and then checks the record against the answers.

    PLAINSCORE_TEST_POSTGRESQL_BIN=/usr/lib/postgresql/15/bin python -m benchmarks.faults --seconds 600

One replica is killed in every round. The other lives throughout, so that its memory can be watched.
"""

import argparse
import json
import math
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil

from app.settings import Settings
from benchmarks.faults_checkout import Checkout, Replica
from tests.cluster import BINARIES, Cluster, own_cluster
from tests.recorded import ok
from tests.servers import ADMIN_KEY, as_process, eventually, plainscore

TILLS = 4
MOST_CREEP_MIB = 16
# Each state of the service answers at least this many orders before the next fault.
_ORDERS_BETWEEN_FAULTS = 100


class Run:
    def __init__(self, cluster: Cluster, folder: Path, stack: ExitStack) -> None:
        self.cluster, self.folder, self.stack = cluster, folder, stack
        self.checkout = Checkout([self._start("survivor"), self._start("victim")])
        self.survivor = self.checkout.replicas[0].served
        self.admin = self.survivor.client
        self.faults: Counter[str] = Counter()
        self.mebibytes: list[float] = []
        self.interrupted_jobs: list[str] = []
        self.draws = random.Random(0)

    def under_load(self, seconds: float) -> None:
        self.activate_a_new_model()
        deadline = time.monotonic() + seconds
        with ThreadPoolExecutor(TILLS) as pool:
            tills = [pool.submit(self.checkout.keep_ordering, till) for till in range(TILLS)]
            try:
                while not self.mebibytes or (time.monotonic() < deadline and not self.checkout.violations):
                    self._round()
            finally:
                self.checkout.closing.set()
                if sys.exception():
                    self.checkout.violations.append("The run broke off.")
        for till in tills:
            till.result()

    def _round(self) -> None:
        faults = (
            self.kill_a_job,
            self.kill_a_replica,
            self.restart_postgresql,
            self.activate_a_new_model,
            self.roll_back,
        )
        for fault in faults:
            self._let_orders_pass()
            fault()
            self.faults[fault.__name__.replace("_", " ")] += 1
        self._let_orders_pass()
        self.mebibytes.append(psutil.Process(self.survivor.process.pid).memory_info().rss / 2**20)
        (self.folder / f"checkpoint-{len(self.mebibytes)}.json").write_text(
            self.admin.get("/audit/checkpoint").text
        )

    def kill_a_job(self) -> None:
        self._start_a_job(self.checkout.replicas[0]).kill()

    def kill_a_replica(self) -> None:
        """With SIGKILL, while it runs a training job."""
        victim = self.checkout.replicas[1]
        job = self._start_a_job(victim)
        victim.killed = True
        victim.served.kill()
        self.checkout.replicas[1] = self._start("victim")
        eventually(lambda: not job.is_running() or job.status() == psutil.STATUS_ZOMBIE)

    def restart_postgresql(self) -> None:
        """As a crash and as a clean stop, in turn."""
        self.cluster.stop("fast" if len(self.mebibytes) % 2 else "immediate")
        self.cluster.start()
        eventually(lambda: all(replica.served.client.is_ready() for replica in self.checkout.replicas))

    def activate_a_new_model(self) -> None:
        job = ok(self.admin.post("/train", params={"wait": True}, json=self._training()))
        if not job["activated"]:
            self.checkout.violations.append(f"A training job that nothing touched failed: {job['error']}")
        self._wait_for_version(job["version"])

    def roll_back(self) -> None:
        self._wait_for_version(
            ok(self.checkout.replicas[1].served.client.post("/models/fraud/rollback"))["version"]
        )

    def _wait_for_version(self, version: int) -> None:
        clients = [replica.served.client for replica in self.checkout.replicas]
        eventually(lambda: all(ok(client.get("/models"))[0]["version"] == version for client in clients))

    def _start(self, name: str) -> Replica:
        settings = Settings(data_dir=self.folder / name, database_url=self.cluster.url, admin_key=ADMIN_KEY)
        return Replica(self.stack.enter_context(as_process(settings)))

    def _start_a_job(self, replica: Replica) -> psutil.Process:
        self.interrupted_jobs.append(
            ok(replica.served.client.post("/train", json=self._training()))["job_id"]
        )
        return eventually(psutil.Process(replica.served.process.pid).children)[0]

    def _training(self) -> dict:
        """New synthetic rows each time, so that no two versions score alike."""
        drawn = [(self.draws.uniform(1, 900), self.draws.randrange(2000)) for _ in range(300)]
        rows = [
            {"amount": a, "account_days": d, "fraud": self.draws.random() < a / (a + d)} for a, d in drawn
        ]
        return {"model": "fraud", "target": "fraud", "mode": "linear", "activate": "always", "rows": rows}

    def _let_orders_pass(self) -> None:
        enough = len(self.checkout.answers) + _ORDERS_BETWEEN_FAULTS
        eventually(lambda: len(self.checkout.answers) >= enough or self.checkout.violations)


def violations(run: Run) -> Iterator[str]:
    yield from run.checkout.violations
    yield from _differences_from_the_record(run)
    yield from _differences_from_the_models(run)
    for job_id in run.interrupted_jobs:
        if (status := ok(run.admin.get(f"/train/{job_id}"))["status"]) != "failed":
            yield f"A job that was killed is {status}."
    if run.mebibytes[-1] - run.mebibytes[0] > MOST_CREEP_MIB:
        yield "Memory crept."
    checkpoints = [f"--checkpoint={path}" for path in run.folder.glob("checkpoint-*.json")]
    verified = plainscore("audit", "verify", "--database-url", run.cluster.url, *checkpoints)
    if verified.returncode:
        yield verified.stdout + verified.stderr


def _differences_from_the_record(run: Run) -> Iterator[str]:
    answered = {(name, it.id, it.version, it.probability) for name, it in run.checkout.answers.items()}
    with run.admin.stream("GET", "/decisions/export", params={"format": "jsonl"}) as export:
        stored = map(json.loads, export.iter_lines())
        recorded = {(it["order_id"], it["id"], it["model"]["version"], it["probability"]) for it in stored}
    if lost := answered - recorded:
        yield f"{len(lost)} answers are not on record as they were given."
    if extra := recorded - answered:
        yield f"{len(extra)} records are not the answer that their order got."


def _differences_from_the_models(run: Run) -> Iterator[str]:
    """Each probability is worked out here, from the weights on the card of the version that it names."""
    answers = run.checkout.answers
    versions = {answer.version for answer in answers.values()}
    cards = {version: ok(run.admin.get(f"/models/fraud/versions/{version}")) for version in versions}
    if len(cards) < 2:
        yield "Only one version ever answered."
    for order_id, answer in answers.items():
        card = cards[answer.version]
        log_odds = card["intercept"] + sum(
            weight * answer.features[name] for name, weight in card["weights"].items()
        )
        if not math.isclose(answer.probability, 1 / (1 + math.exp(-log_odds)), rel_tol=1e-9):
            yield f"Order {order_id} was not scored by version {answer.version}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600, help="no round of faults begins after this")
    seconds = parser.parse_args().seconds
    binaries = os.environ.get(BINARIES) or sys.exit(f"Set {BINARIES} to the folder that holds initdb.")
    with tempfile.TemporaryDirectory() as folder, own_cluster(binaries) as cluster, ExitStack() as stack:
        run = Run(cluster, Path(folder), stack)
        run.under_load(seconds)
        found = list(violations(run))
    figures = {"orders answered": len(run.checkout.answers), **run.faults, **run.checkout.excused}
    figures |= {"MiB after each round": [round(it, 1) for it in run.mebibytes], "violations": found[:20]}
    print(json.dumps(figures, indent=2))
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main()
