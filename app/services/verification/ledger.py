"""What the events account for: the models and policies that were stored, erasures, and expired records."""

from contextlib import suppress
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import Connection

from app.core import clock
from app.services.verification.findings import Findings
from app.storage.checkpoints import Link
from app.storage.erasures import ERASED
from app.storage.expiry import EXPIRED, Expiry
from app.storage.records import EVENT_CHAIN, Record, fetch, in_chain, records

_EVENTS_A_FETCH = 1_000


class Ledger:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._last_id = 0
        self.checksums: dict[tuple[str, int], str] = {}
        self.policies: dict[int, Any] = {}
        self.erased: set[int] = set()
        # By chain: the last record that has expired, and the time before which that one was made.
        self.expired: dict[int, Link] = {}
        self._expired_before: dict[int, datetime] = {}

    def catch_up(self, connection: Connection) -> None:
        """Called in each transaction that reads records, since a running service may erase or delete some."""
        newer = in_chain(EVENT_CHAIN)
        while events := fetch(connection, newer, records.c.id > self._last_id, most=_EVENTS_A_FETCH):
            self._last_id = events[-1].id
            for event in events:
                # One that cannot be read accounts for nothing, and the walk along its chain reports it.
                with suppress(ValueError, KeyError, TypeError):
                    self._take_in(event)

    def expired_through(self, chain: int) -> int:
        return self.expired[chain].record_id if chain in self.expired else 0

    def has_expired(self, link: Link) -> bool:
        """An expiry accounts only for records that were as old as it claims."""
        return (
            link.record_id <= self.expired_through(link.chain) and link.at < self._expired_before[link.chain]
        )

    def _take_in(self, event: Record) -> None:
        facts = orjson.loads(event.facts)
        if event.decision == "model.added":
            self.checksums.setdefault((facts["model"], facts["version"]), facts["checksum"])
        elif event.decision.startswith("policy."):
            self.policies.setdefault(facts["version"], facts["rules"])
        elif event.decision == ERASED:
            self.erased.update(int(record_id, 16) for record_id in facts["records"])
        elif event.decision == EXPIRED:
            self._take_in_expiry(event, Expiry.of(event))

    def _take_in_expiry(self, event: Record, expiry: Expiry) -> None:
        self._findings.expiries += 1
        too_young = clock.to_instant(expiry.before) > event.at - clock.DAY + clock.HOUR
        if too_young or any(link.chain == EVENT_CHAIN or link.at >= expiry.before for link in expiry.through):
            self._findings.fault_in(event.id, "expires records that no retention period could")
            return
        for link in expiry.through:
            if link.record_id > self.expired_through(link.chain):
                self.expired[link.chain] = link
            self._expired_before[link.chain] = max(
                expiry.before, self._expired_before.get(link.chain, expiry.before)
            )
