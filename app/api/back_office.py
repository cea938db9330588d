"""Every route that checkout does not need. They are slow to import, so a worker serves while they load."""

from functools import cache

from app.api import (
    audit,
    console,
    decisions,
    keys,
    models,
    monitoring,
    openapi,
    outcomes,
    policy,
    training,
    v2,
)
from app.api.gateway import Gateway


def install(app: Gateway) -> None:
    for area in (outcomes, training, models, policy, decisions, audit, monitoring, keys, v2, console):
        app.include_router(area.router)
    routes = cache(lambda: openapi.describe_routes(app))
    app.openapi = lambda: openapi.with_active_models(app, routes())  # type: ignore[method-assign]
