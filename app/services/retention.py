"""Deletes the answers and outcomes that are older than the retention period. Events and models stay."""

import time

from app.core import clock
from app.services.runtime import Runtime
from app.storage import expiry, outcomes
from app.storage.database import lock_administration
from app.storage.expiry import Expiry
from app.storage.search import Search, find

# Each expiry is an event, so there is at most one in this time.
_BETWEEN_EXPIRIES = clock.HOUR
# Decisions wait while rows are deleted, so a transaction takes few and is followed by a pause.
_ROWS_A_TRANSACTION = 500
_PAUSE_SECONDS = 0.02
_SECONDS_A_STEP = 2


def delete_expired(runtime: Runtime) -> None:
    """A blocking background step, which any number of workers may run at once."""
    if runtime.settings.retention_days is None:
        return
    before = max(clock.now() - round(min(runtime.settings.retention_days, 1e6) * clock.DAY), 0)
    announced = _announced(runtime, before)
    deadline = time.monotonic() + _SECONDS_A_STEP
    while _delete_some(runtime, announced, before) and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)


def _announced(runtime: Runtime, before: int) -> Expiry | None:
    """The expiry that is being carried out. A new one covers whatever an older one left undone."""
    recently = clock.now() - _BETWEEN_EXPIRIES
    with runtime.database.read() as connection:
        if event := expiry.latest_event(connection, recently):
            return Expiry.of(event)
        if not find(connection, Search(until=before), 1).records:
            return None
        planned = expiry.plan(connection, before)
    with runtime.database.write() as connection:
        lock_administration(connection)
        if not planned.through or expiry.latest_event(connection, recently):
            return None
        expiry.announce(connection, planned)
    return planned


def _delete_some(runtime: Runtime, announced: Expiry | None, before: int) -> bool:
    with runtime.database.write() as connection:
        if announced and (ids := expiry.due(connection, announced, _ROWS_A_TRANSACTION)):
            expiry.delete(connection, ids)
            return True
        return outcomes.delete_outcomes_before(connection, before, _ROWS_A_TRANSACTION) > 0
