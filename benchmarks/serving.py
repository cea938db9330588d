"""Plainscore beside other Python model servers: `python -m benchmarks.serving`. Needs wrk and two cores."""

import argparse
import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path
from statistics import median

import httpx

from app.core.terms import Cross
from app.storage import model_files
from benchmarks.load import NEW_ID, SOME_CUSTOMER, Load, Server, plainscore, wrk
from benchmarks.serving_models import NAMES, Models, build
from benchmarks.serving_peers import FASTAPI, MLSERVER, PEERS, tensor_body

FRAUD, DELIVERY, INFER = "/score/fraud", "/predict/delivery", "/v2/models/fraud/infer"
_BATCH = 1000
_CONNECTIONS = (32, 1)
# Some seconds after a large process ends, a virtual machine stalls while the host takes its memory back.
# That must not count against the next case.
_AFTERMATH = 4
# In seconds. Orders are coming by the time that a chore begins.
_HEAD_START = 0.1

Case = Callable[[], Load]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3, help="of each case in each round")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        models = build(folder)
        _describe(models)
        ready = _ready_ratio(models, folder, options.rounds)
        ours = stack.enter_context(plainscore(folder / "data", models.auto))
        linear = stack.enter_context(plainscore(folder / "linear-data", models.linear))
        peers = {peer.name: stack.enter_context(peer.start(models.peers_file)) for peer in PEERS}
        _check_answers(models, linear, peers)
        cases = _cases(models, ours, linear, peers, options.seconds)
        for name in (FRAUD, DELIVERY, *peers):
            cases[f"{name}, 32"]()
        memory = {name: server.mebibytes() for name, server in {"Plainscore": ours, **peers}.items()}
        figures = _interleave(cases, options.rounds)
        # In rounds of their own: chores leave a worker slower for a while, and no peer has any.
        figures |= _interleave(_beside_chores(models, ours, cases), options.rounds)
        memory["Plainscore after batches, exports and training"] = ours.mebibytes()
        _print_figures(figures, memory)
        _print_ratios(figures, memory, ready)


def orders_of(models: Models, **envelope: str) -> list[dict[str, object]]:
    features = (dict(zip(NAMES, row, strict=True)) for row in models.rows)
    return [{"order_id": NEW_ID, **envelope, "features": each} for each in features]


def _describe(models: Models) -> None:
    for name in ("fraud", "delivery"):
        terms = model_files.load(models.auto / f"{name}.joblib").terms
        print(f"{name}: {len(terms)} terms, {sum(isinstance(term, Cross) for term in terms)} of them crosses")


def _check_answers(models: Models, linear: Server, peers: dict[str, Server]) -> None:
    with linear.client() as client:
        answers = {
            "Plainscore": client.post(INFER, json=tensor_body(models.rows)).json()["outputs"][0]["data"]
        }
    for peer in PEERS:
        with peers[peer.name].client() as client:
            answers[peer.name] = peer.probabilities(
                client.post(peer.path, json=peer.body(models.rows)).json()
            )
    for name, given in answers.items():
        if len(given) != len(models.rows) or not all(
            map(math.isclose, given, models.probabilities, strict=True)
        ):
            raise SystemExit(f"{name} does not give scikit-learn's probabilities")


def _cases(
    models: Models, ours: Server, linear: Server, peers: dict[str, Server], seconds: int
) -> dict[str, Case]:
    load, orders = partial(wrk, seconds=seconds), orders_of(models)
    cases: dict[str, Case] = {}
    for connections in _CONNECTIONS:
        for path in (FRAUD, DELIVERY):
            cases[f"{path}, {connections}"] = partial(load, ours.url + path, orders, connections)
        for peer in PEERS:
            bodies = [peer.body([row]) for row in models.rows]
            cases[f"{peer.name}, {connections}"] = partial(
                load, peers[peer.name].url + peer.path, bodies, connections
            )
    of_customers = orders_of(models, customer_id=SOME_CUSTOMER)
    cases[f"{FRAUD} with a customer id, 32"] = partial(load, ours.url + FRAUD, of_customers, 32)
    cases["V2 rows, 4"] = partial(load, linear.url + INFER, [tensor_body(models.rows)], 4)
    cases["MLServer rows, 4"] = partial(
        load, peers[MLSERVER.name].url + INFER, [MLSERVER.body(models.rows)], 4
    )
    for path in (FRAUD, DELIVERY):
        cases[f"{path}/batch, 2"] = partial(load, f"{ours.url}{path}/batch", [{"items": orders[:_BATCH]}], 2)
    return cases


def _beside_chores(models: Models, ours: Server, cases: dict[str, Case]) -> dict[str, Case]:
    beside = {}
    for connections in _CONNECTIONS:
        case = beside[f"{FRAUD} between chores, {connections}"] = cases[f"{FRAUD}, {connections}"]
        for name, chore in _chores(models).items():
            beside[f"{FRAUD} beside {name}, {connections}"] = partial(_beside, ours, chore, case)
    return beside


Chore = Callable[[httpx.Client, threading.Event], None]


def _chores(models: Models) -> dict[str, Chore]:
    file = models.training_file.read_bytes()
    items = [{"features": order["features"]} for order in orders_of(models)] * 10
    batch = httpx.Request("POST", "/", json={"items": items}).content

    def train(client: httpx.Client, done: threading.Event) -> None:
        client.headers.pop("Content-Type", None)
        fields = {"model": "fraud", "target": "target", "activate": "never"}
        job = client.post("/train?wait=true", data=fields, files={"file": file}).raise_for_status().json()
        if job["status"] != "succeeded":
            raise SystemExit(f"The training job failed: {job}")

    def export(client: httpx.Client, done: threading.Event) -> None:
        with client.stream("GET", "/decisions/export") as reply:
            next((None for _ in reply.raise_for_status().iter_raw() if done.is_set()), None)

    def large_batch(client: httpx.Client, done: threading.Event) -> None:
        client.post(f"{FRAUD}/batch", content=batch).raise_for_status()

    return {"training": train, "an export": export, "a batch of 10,000": large_batch}


def _beside(server: Server, chore: Chore, case: Case) -> Load:
    with _repeating(server, chore):
        load = case()
    time.sleep(_AFTERMATH)
    return load


@contextmanager
def _repeating(server: Server, chore: Chore) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        with server.client() as client:
            done.wait(_HEAD_START)
            while not done.is_set():
                chore(client, done)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
            running.result()


def _interleave(cases: dict[str, Case], rounds: int) -> dict[str, Load]:
    """Each figure's median over the rounds."""
    runs = [{name: astuple(case()) for name, case in cases.items()} for _ in range(rounds)]
    return {name: Load(*map(median, zip(*(run[name] for run in runs), strict=True))) for name in cases}


def _ready_ratio(models: Models, folder: Path, rounds: int) -> float:
    """Restarts, in turn, after a first start that creates the database."""
    with plainscore(folder / "data", models.auto) as first:
        print(f"First start: ready in {first.ready_seconds:.2f} s, with {first.mebibytes():.0f} MiB")
    ratios = []
    for _ in range(rounds):
        with plainscore(folder / "data", models.auto) as ours:
            pass
        with FASTAPI.start(models.peers_file) as peer:
            ratios.append((ours.ready_seconds / peer.ready_seconds, ours.ready_seconds, peer.ready_seconds))
    ratio, *seconds = sorted(ratios)[rounds // 2]
    print("Ready in {:.2f} s, against {:.2f} s".format(*seconds))
    return ratio


def _print_figures(figures: dict[str, Load], memory: dict[str, float]) -> None:
    print("\n| Case, connections | Requests a second | p50, ms | p99, ms |\n| --- | --- | --- | --- |")
    for name, load in figures.items():
        print(f"| {name} | {load.per_second:,.0f} | {load.p50_ms:.2f} | {load.p99_ms:.2f} |")
    print("\nMemory, MiB: " + ", ".join(f"{name} {size:.0f}" for name, size in memory.items()))


def _print_ratios(figures: dict[str, Load], memory: dict[str, float], ready: float) -> None:
    busy = max((figures[f"{peer.name}, 32"] for peer in PEERS), key=lambda load: load.per_second)
    alone = min(figures[f"{peer.name}, 1"].p50_ms for peer in PEERS)
    ratios = {}
    for path in (FRAUD, DELIVERY):
        ours = figures[f"{path}, 32"]
        ratios[f"{path}: requests a second, against the fastest peer"] = ours.per_second / busy.per_second
        ratios[f"{path}: p99, against that peer"] = ours.p99_ms / busy.p99_ms
        ratios[f"{path}: p50 on one connection, against the fastest peer"] = (
            figures[f"{path}, 1"].p50_ms / alone
        )
        ratios[f"{path}/batch: rows a second, against one by one"] = (
            _BATCH * figures[f"{path}/batch, 2"].of_slow_requests(2) / ours.per_second
        )
    ratios[f"{FRAUD} with a customer id: requests a second, against the fastest peer"] = (
        figures[f"{FRAUD} with a customer id, 32"].per_second / busy.per_second
    )
    ratios["V2: rows a second, against MLServer"] = (
        figures["V2 rows, 4"].per_second / figures["MLServer rows, 4"].per_second
    )
    ratios[f"Memory, against {FASTAPI.name}"] = memory["Plainscore"] / memory[FASTAPI.name]
    ratios[f"Time to ready, against {FASTAPI.name}"] = ready
    for name, load in figures.items():
        if "beside" in name:
            quiet = figures[f"{FRAUD} between chores, {name.split()[-1]}"]
            ratios[f"{name}: p99, against quiet"] = load.p99_ms / quiet.p99_ms
    print("\n| Measure | Ratio |\n| --- | --- |")
    for name, ratio in ratios.items():
        print(f"| {name} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
