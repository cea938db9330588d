"""Each role can do exactly what the table in docs/keys.md says."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from app.core.roles import PERMISSIONS
from tests.recorded import score
from tests.servers import Client

MANUAL = (Path(__file__).parents[2] / "docs" / "keys.md").read_text(encoding="utf-8")
HEADER, _, *ROWS = (
    [cell.strip() for cell in line.strip("|").split("|")]
    for line in MANUAL.splitlines()
    if line.startswith("|")
)
ROLES = HEADER[2:]
OVERRIDE = "`POST /outcomes` with `override`"


def patterns(text):
    return re.findall(r"`([A-Z]+ /[^`]*)`", text)


def allowed(row):
    return {role for role, cell in zip(ROLES, row[2:], strict=True) if cell == "yes"}


def test_every_route_lets_in_exactly_the_roles_of_its_row(any_client, subtests):
    assert set(ROLES) == set(PERMISSIONS)
    callers = {role: any_client.as_role(role) for role in ROLES} | {"nobody": Client(any_client.url, None)}
    granted = {pattern: allowed(row) for row in ROWS if row[1] != OVERRIDE for pattern in patterns(row[1])}
    granted |= dict.fromkeys(patterns(MANUAL.partition("These need no key")[2]), frozenset(callers))
    paths = any_client.get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    assert [pattern for pattern in granted if not any(fnmatchcase(it, pattern) for it in routes)] == []

    for route in routes:
        with subtests.test(route):
            (expected,) = [roles for pattern, roles in granted.items() if fnmatchcase(route, pattern)]
            method, path = re.sub(r"\{\w+\}", "1", route.replace("{name}", "fraud")).split()
            statuses = {name: it.request(method, path, json={}).status_code for name, it in callers.items()}
            assert {name for name, status in statuses.items() if status not in (401, 403)} == expected
            assert max(statuses.values()) < 500


def test_only_reviewers_can_override(client):
    (row,) = [row for row in ROWS if row[1] == OVERRIDE]
    score(client, "A")
    body = {"outcomes": [{"order_id": "A", "override": "approve"}]}
    statuses = {role: client.as_role(role).post("/outcomes", json=body).status_code for role in ROLES}
    assert statuses == {role: 200 if role in allowed(row) else 403 for role in ROLES}
