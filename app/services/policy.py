"""Reads, changes and rolls back the policy."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection

from app.core.phrases import nearest_name
from app.core.policy import Policy
from app.errors import Conflict, FieldFault, InvalidInput
from app.services.deployed import FRAUD
from app.services.runtime import Followed, Runtime
from app.storage import policies
from app.storage.database import lock_administration
from app.storage.policies import PolicyVersion


class Versioned(NamedTuple):
    about: PolicyVersion
    policy: Policy


def _load(connection: Connection, version: int) -> Versioned:
    version = version or policies.FIRST
    return Versioned(policies.describe(connection, version), policies.load(connection, version))


POLICY = Followed(policies.POINTER, _load)


def read_policy(runtime: Runtime, version: int | None = None) -> Versioned:
    """From the database, since a copy in memory may still hold an entry that has been erased."""
    with runtime.database.read() as connection:
        return _load(connection, version or policies.newest(connection))


def change_policy(
    runtime: Runtime, changes: Mapping[str, Any], based_on: int | None, actor: str
) -> Versioned:
    """`changes` holds new values of Policy's fields. Where they change nothing, no version is made."""
    with runtime.changing() as connection:
        lock_administration(connection)
        version = policies.newest(connection)
        if based_on not in (None, version):
            raise Conflict(f"The policy has changed since it was read: version {version} is in force.")
        current = policies.load(connection, version)
        if (policy := amended(runtime, current, changes)) != current:
            version = policies.add(connection, policy, actor)
    return read_policy(runtime, version)


def roll_back_policy(runtime: Runtime, version: int | None, actor: str) -> Versioned:
    with runtime.changing() as connection:
        version = policies.roll_back(connection, actor, version)
    return read_policy(runtime, version)


def amended(runtime: Runtime, current: Policy, changes: Mapping[str, Any]) -> Policy:
    policy = replace(current, **changes)
    if policy.decline_at is not None and policy.decline_at < policy.review_at:
        raise InvalidInput.of(FieldFault("decline_at", "Input should not be below review_at"))
    if policy.value_feature not in (None, current.value_feature):
        _check_value_feature(runtime, policy.value_feature or "")
    return policy


def _check_value_feature(runtime: Runtime, name: str) -> None:
    numbers = [f.name for f in runtime.current(FRAUD).model.request_features if f.kind == "number"]
    if name not in numbers:
        nearest = nearest_name(name, numbers)
        hint = f"; did you mean {nearest}?" if nearest else ""
        raise InvalidInput.of(
            FieldFault("value_feature", f"The active model has no such numeric feature{hint}")
        )
