import pytest
import sqlalchemy as sa

from app.storage import policies
from app.storage.records import records
from tests.servers import eventually, in_thread

COSTS = {"margin": 0.25, "chargeback_fee": 1000, "review_cost": 300, "lost_customer_cost": 5000}
# The model gives this 0.308.
DOUBTFUL = {"amount": 10000, "new_account": True}


def score(client, features=DOUBTFUL, **request):
    return client.post("/score/fraud", json={"features": features, **request}).raise_for_status().json()


def put(client, **change):
    return client.put("/policy", json=change).raise_for_status().json()


def test_a_new_service_has_the_first_policy(client):
    policy = client.get("/policy").json()
    assert (policy["version"], policy["review_at"], policy["decline_at"], policy["block"]) == (
        1,
        0.5,
        None,
        {},
    )
    assert client.post("/policy/rollback").status_code == 409
    assert client.get("/policy/versions/2").status_code == 404


def test_a_lower_threshold_flags_the_order_and_a_retry_keeps_its_first_answer(any_client):
    first = score(any_client, order_id="A")
    assert put(any_client, review_at=0.2)["version"] == 2
    reply = score(any_client)
    assert (reply["decision"], reply["flagged"], reply["threshold"]) == ("review", True, 0.2)
    assert reply["policy_version"] == 2 and reply["explanation"]["reasons"]
    assert score(any_client, order_id="A") == first


def test_by_cost_the_reply_says_so(client):
    put(client, costs=COSTS)
    small, large, unknown = score(client, order_value=0), score(client, order_value=90_000), score(client)
    assert small["decided_by"] == large["decided_by"] == "cost"
    assert (small["threshold"], large["threshold"]) == pytest.approx((300 / 1000, 300 / 68_500))
    assert unknown["decided_by"] == "threshold" and "order_value" in unknown["warnings"][0]


def test_lists_decide_and_the_probability_is_still_given(any_client):
    put(any_client, allow={"customer_id": ["vip"]}, block={"card": ["fp-1"]})
    blocked = score(any_client, identifiers={"card": "fp-1"})
    allowed = score(any_client, {"amount": 60000, "new_account": True}, customer_id="vip")
    assert (blocked["decision"], blocked["decided_by"]) == ("decline", "block_list")
    assert (allowed["decision"], allowed["decided_by"]) == ("approve", "allow_list")
    assert blocked["probability"] == pytest.approx(0.30845, abs=1e-4) and allowed["probability"] > 0.9


def test_a_field_left_out_keeps_its_value_and_a_stale_edit_is_refused(client):
    document = put(client, block={"card": ["b", "a", "a"]}, costs=COSTS, value_feature="amount")
    assert client.put("/policy", json=document).json() == document
    changed = put(client, review_at=0.4)
    assert (changed["block"], changed["costs"]) == ({"card": ["a", "b"]}, COSTS)
    assert client.put("/policy", json=document).status_code == 409


def test_every_version_keeps_its_lists_and_rollbacks_walk_back(any_client):
    lists = [{}, {"card": ["a", "b"]}, {"card": ["b", "c"]}, {"card": ["a"]}]
    for block in lists[1:]:
        put(any_client, block=block)
    assert [any_client.post("/policy/rollback").json()["block"] for _ in range(3)] == lists[2::-1]
    assert any_client.post("/policy/rollback").status_code == 409
    assert any_client.post("/policy/rollback", json={"version": 4}).json()["block"] == lists[3]
    assert [any_client.get(f"/policy/versions/{n}").json()["block"] for n in (1, 2, 3, 4)] == lists
    page = any_client.get("/policy/versions", params={"before": 6, "limit": 3}).json()["versions"]
    assert [(v["version"], v["copy_of"], v["block_entries"]) for v in page] == [
        (5, 3, 2),
        (4, None, 1),
        (3, None, 2),
    ]


def test_a_change_is_an_event_that_names_who_and_no_identifier(client):
    put(client.as_role("ops"), block={"customer_id": ["marker-123"]})
    with client.runtime.database.read() as connection:
        facts = connection.scalar(sa.select(records.c.facts).where(records.c.decision == "policy.changed"))
    assert '"actor":"ops' in facts and "marker-123" not in facts


def test_an_erased_entry_leaves_every_version_and_others_decisions_stand(make_settings, database_url):
    settings = make_settings(database_url=database_url)
    request = {"order_id": "B", "customer_id": "other", "identifiers": {"device": "shared"}}
    with in_thread(settings) as client:
        put(client, block={"device": ["shared", "kept"]})
        first = score(client, **request)
        with client.runtime.changing() as connection:
            assert policies.erase_entries(connection, [("device", "shared"), ("card", "kept")], "tests") == 1
        assert client.get("/policy/versions/2").json()["block"] == {"device": ["kept"]}
        assert score(client, identifiers={"device": "shared"})["decision"] == "approve"
    with in_thread(settings) as client:
        assert score(client, **request) == first


def test_another_replica_follows(make_settings, database_url):
    settings = make_settings(database_url=database_url)
    with in_thread(settings) as one, in_thread(settings) as other:
        put(one, review_at=0.1, decline_at=0.3)
        eventually(lambda: score(other)["decision"] == "decline")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"review_at": 1.5}, "review_at"),
        ({"review_at": None}, "review_at"),
        ({"decline_at": 0.4}, "decline_at"),
        ({"value_feature": "amout"}, "did you mean amount"),
        ({"costs": {"margin": 30, "chargeback_fee": 1, "review_cost": 1}}, "margin"),
        ({"block": {"card": ["4242 4242 4242 4242"]}}, "card number"),
        ({"block": {"card": ["a\0"]}}, "block.card"),
        ({"treshold": 0.3}, "treshold"),
    ],
)
def test_a_bad_policy_is_refused_by_name(client, change, named):
    response = client.put("/policy", json=change)
    assert response.status_code == 422 and named in response.text and "4242" not in response.text
    assert client.get("/policy").json()["version"] == 1
