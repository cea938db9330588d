"""Versions: listed, activated and rolled back, while every worker follows."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests import handmade
from tests.servers import Client, as_process, eventually, in_thread

ORDER = {"features": {"amount": 35000, "new_account": True}}


def with_versions(make_settings, count, **changes):
    """Version n adds n - 1 to the log-odds."""
    for shift in range(count):
        settings = make_settings(handmade.fraud_model(shift), **changes)
        with in_thread(settings):
            pass
    return settings


def test_rolling_back_retraces_the_activations(make_settings, database_url):
    with in_thread(with_versions(make_settings, 3, database_url=database_url)) as client:
        assert client.post("/models/fraud/activate", json={"version": 1}).json()["version"] == 1
        listed = client.get("/models/fraud/versions").json()
        assert [(each["version"], each["active"]) for each in listed] == [(3, False), (2, False), (1, True)]
        for version in (3, 2, 1):
            assert client.post("/models/fraud/rollback").json()["version"] == version
            assert client.post("/score/fraud", json=ORDER).json()["model"]["version"] == version
        assert client.post("/models/fraud/rollback").status_code == 409
        assert client.post("/models/fraud/activate", json={"version": 4}).status_code == 404
        assert client.get("/models/fraud/versions/4").status_code == 404


def test_all_workers_follow_an_activation_and_drop_no_request(make_settings):
    with as_process(with_versions(make_settings, 2, workers=2)) as served, ThreadPoolExecutor(4) as pool:
        done, replies = threading.Event(), []

        def keep_asking():
            with Client(served.client.url) as client:
                while not done.is_set():
                    replies.append(client.post("/score/fraud", json=ORDER, headers={"Connection": "close"}))

        asking = [pool.submit(keep_asking) for _ in range(4)]
        try:
            eventually(lambda: served.log().count('"event":"ready"') == 2 and len(replies) > 20)
            served.client.post("/models/fraud/rollback").raise_for_status()
            eventually(lambda: {reply.json()["model"]["version"] for reply in replies[-100:]} == {1})
        finally:
            done.set()
        for each in asking:
            each.result()
        answers = {
            (body["model"]["version"], round(body["log_odds"], 2)) for body in (r.json() for r in replies)
        }
        assert answers == {(1, 1.29), (2, 2.29)}
        counted = f'plainscore_requests_total{{route="/score/fraud",status="200"}} {len(replies)}.0'
        eventually(lambda: counted in served.client.get("/metrics").text)
