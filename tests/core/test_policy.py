import numpy as np
import pytest

from app.core.policy import DECISIONS, Costs, Policy, Verdict

COSTS = Costs(margin=0.25, chargeback_fee=15, review_cost=4)
LISTS = Policy(allow=(("customer_id", "vip"),), block=(("card", "stolen"),))


def test_a_new_service_reviews_at_a_half_and_declines_nothing():
    decisions = [Policy().decide(probability, {}).decision for probability in (0.499, 0.5, 1.0)]
    assert decisions == ["approve", "review", "review"]


def test_the_threshold_is_the_one_that_applied():
    policy = Policy(review_at=0.2, decline_at=0.8)
    assert policy.decide(0.3, {}) == Verdict("review", 0.2, "threshold")
    assert policy.decide(0.8, {}) == Verdict("decline", 0.8, "threshold")


def test_a_large_order_is_reviewed_at_a_lower_probability():
    policy = Policy(costs=COSTS, value_feature="amount")
    assert policy.decide(0.02, {"amount": 60}) == Verdict("approve", pytest.approx(4 / 60), "cost")
    assert policy.decide(0.02, {"amount": 1000}) == Verdict("review", pytest.approx(4 / 765), "cost")


def test_the_thresholds_serve_an_order_of_unknown_value():
    policy = Policy(costs=COSTS, value_feature="amount")
    assert policy.decide(0.4, {"amount": None}) == Verdict("approve", 0.5, "threshold")
    assert policy.decide(0.4, {"amount": None}, order_value=1000).decided_by == "cost"


def test_by_cost_the_cheapest_action_is_taken():
    rng = np.random.default_rng(0)
    for probability, value in zip(rng.random(2000) ** 3, rng.lognormal(3, 2, 2000), strict=True):
        prices = [probability * (0.75 * value + 15), 4, (1 - probability) * 0.25 * value]
        verdict = Policy(costs=COSTS).decide(probability, {}, order_value=value)
        assert verdict.decision == DECISIONS[np.argmin(prices)]


def test_the_block_list_outranks_the_allow_list():
    assert LISTS.decide(0.99, {}, "vip").decided_by == "allow_list"
    assert LISTS.decide(0.01, {}, "vip", {"card": "stolen"}) == Verdict("decline", 0.0, "block_list")
    assert LISTS.decide(0.01, {}, "stolen", {"device": "stolen"}).decided_by == "threshold"


def test_a_list_verdict_stands_only_if_that_list_has_lost_an_entry():
    blocked = Verdict("decline", 0.0, "block_list")
    assert Policy(erased_from=("block_list",)).may_have_listed(blocked)
    assert not Policy(erased_from=("allow_list",)).may_have_listed(blocked)


@pytest.mark.parametrize("costs", [None, COSTS, Costs(0, 0, 0), Costs(1, 0, 4, 50)])
def test_one_row_and_many_rows_agree_and_the_threshold_with_them(costs):
    rng = np.random.default_rng(1)
    policy = Policy(0.3, 0.9, costs, None, LISTS.allow, LISTS.block)
    probabilities = rng.choice([0.0, 0.3, 0.9, 1.0, *rng.random(20)], 1000)
    values = rng.choice([0.0, np.nan, 1e100, *rng.lognormal(3, 2, 20)], 1000)
    allowed, blocked = rng.random((2, 1000)) < 0.1
    many = policy.decisions(probabilities, values, allowed, blocked)
    for row, (probability, value) in enumerate(zip(probabilities.tolist(), values.tolist(), strict=True)):
        customer, card = "vip" if allowed[row] else None, "stolen" if blocked[row] else "own"
        verdict = policy.decide(probability, {}, customer, {"card": card}, None if np.isnan(value) else value)
        assert verdict.decision == DECISIONS[many[row]]
        assert (verdict.decision != "approve") == (probability >= verdict.threshold)
