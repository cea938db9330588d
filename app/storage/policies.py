"""Every version of the policy. The newest is in force, so a rollback is a new version too.

A version's rules never change. Its lists hold personal identifiers, so their entries have a table of
their own, from which an erasure can delete: each entry names the versions that it belongs to.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core import clock
from app.core.policy import DecidedBy, Entry, Policy
from app.core.stored import from_plain, to_plain
from app.errors import Conflict, NotFound
from app.storage import pointers
from app.storage.database import Int64, lock_administration, metadata
from app.storage.records import record_event

POINTER = "policy"
# The policy of a new service, which has no row.
FIRST = 1

versions = sa.Table(
    "policy_versions",
    metadata,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("created_at", Int64, nullable=False),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("copy_of", sa.Integer),
    sa.Column("rules", sa.JSON, nullable=False),
    sa.Column("allow_entries", sa.Integer, nullable=False),
    sa.Column("block_entries", sa.Integer, nullable=False),
)

list_entries = sa.Table(
    "list_entries",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, primary_key=True),
    sa.Column("list", sa.Text, primary_key=True),
    sa.Column("added_in", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("removed_in", sa.Integer),
)
_SAME_ENTRY = (list_entries.c.kind == sa.bindparam("of_kind")) & (
    list_entries.c.value == sa.bindparam("of_value")
)


@dataclass(frozen=True)
class PolicyVersion:
    version: int
    # Without its lists.
    rules: Policy
    created_at: datetime | None = None
    created_by: str | None = None
    # The version that a rollback or an erasure copied.
    copy_of: int | None = None
    # How long the lists were when the version was made.
    allow_entries: int = 0
    block_entries: int = 0


def newest(connection: Connection) -> int:
    return pointers.read(connection, POINTER) or FIRST


def describe(connection: Connection, version: int) -> PolicyVersion:
    found = history(connection, before=version + 1, limit=1)
    if not found or found[0].version != version:
        raise NotFound("The policy has no such version.")
    return found[0]


def history(connection: Connection, before: int | None, limit: int) -> list[PolicyVersion]:
    """Newest first."""
    query = sa.select(versions).order_by(versions.c.version.desc()).limit(limit)
    rows = connection.execute(query if before is None else query.where(versions.c.version < before))
    found = [
        PolicyVersion(version, _rules(rules), clock.to_datetime(at), actor, copy_of, allow, block)
        for version, at, actor, copy_of, rules, allow, block in rows
    ]
    return [*found, PolicyVersion(FIRST, Policy())][:limit] if before is None or before > FIRST else []


def load(connection: Connection, version: int) -> Policy:
    about = describe(connection, version)
    allow, block = _entries(connection, "allow_list", version), _entries(connection, "block_list", version)
    lost: dict[DecidedBy, int] = {
        "allow_list": about.allow_entries - len(allow),
        "block_list": about.block_entries - len(block),
    }
    return replace(
        about.rules, allow=allow, block=block, erased_from=tuple(name for name in lost if lost[name])
    )


def add(
    connection: Connection,
    policy: Policy,
    actor: str,
    action: str = "policy.changed",
    copy_of: int | None = None,
) -> int:
    """Put a policy in force."""
    lock_administration(connection)
    version = newest(connection) + 1
    rules = to_plain(replace(policy, allow=(), block=(), erased_from=()))
    sizes = {"allow_entries": len(set(policy.allow)), "block_entries": len(set(policy.block))}
    row = {"version": version, "copy_of": copy_of, "rules": rules, **sizes}
    connection.execute(versions.insert().values(created_at=clock.now(), created_by=actor, **row))
    _change_list(connection, "allow_list", version, set(policy.allow))
    _change_list(connection, "block_list", version, set(policy.block))
    pointers.point(connection, POINTER, version)
    record_event(connection, actor, action, **row)
    return version


def roll_back(connection: Connection, actor: str, version: int | None = None) -> int:
    """Bring back a version, lists and all. By default each call goes one change further back."""
    lock_administration(connection)
    if version is None:
        version = _original(connection, newest(connection)) - 1
        if version < FIRST:
            raise Conflict("No policy was in force before this one.")
    return add(connection, load(connection, version), actor, "policy.rolled_back", copy_of=version)


def erase_entries(connection: Connection, entries: Iterable[Entry], actor: str) -> int:
    """Take identifiers off the lists of every version, and return how many were on one."""
    lock_administration(connection)
    erased = sum(
        connection.execute(list_entries.delete().where(_SAME_ENTRY), bound).rowcount > 0
        for bound in _bound(set(entries))
    )
    version = newest(connection)
    if erased and (policy := load(connection, version)).erased_from:
        # Workers hold the lists in memory, and only a new version makes them read those again.
        add(connection, policy, actor, "policy.entries_erased", copy_of=version)
    return erased


def _original(connection: Connection, version: int) -> int:
    while (copied := describe(connection, version).copy_of) is not None:
        version = copied
    return version


def _rules(plain: object) -> Policy:
    """JSON turns the empty tuples into lists."""
    policy: Policy = from_plain(plain)
    return replace(policy, allow=(), block=(), erased_from=())


def _entries(connection: Connection, name: DecidedBy, version: int) -> tuple[Entry, ...]:
    entry = list_entries.c
    held = (entry.added_in <= version) & (entry.removed_in.is_(None) | (entry.removed_in > version))
    rows = connection.execute(sa.select(entry.kind, entry.value).where(entry.list == name, held))
    return tuple(sorted((kind, value) for kind, value in rows))


def _change_list(connection: Connection, name: DecidedBy, version: int, wanted: set[Entry]) -> None:
    held = set(_entries(connection, name, version - 1))
    if removed := held - wanted:
        still_held = (list_entries.c.list == name) & list_entries.c.removed_in.is_(None)
        removal = list_entries.update().where(_SAME_ENTRY, still_held).values(removed_in=version)
        connection.execute(removal, _bound(removed))
    if added := wanted - held:
        rows = [{"kind": kind, "value": value, "list": name, "added_in": version} for kind, value in added]
        connection.execute(list_entries.insert(), rows)


def _bound(entries: set[Entry]) -> list[dict[str, str]]:
    return [{"of_kind": kind, "of_value": value} for kind, value in entries]
