"""Every search does about the same work, however many records it passes over. Work is counted, not timed."""

from itertools import product

import sqlalchemy as sa

from app.storage import review_queue
from app.storage.search import ANSWERS, Place, Search, find

ROWS = 60_000
# One customer has a third of all orders. Nearly every review is settled, and few orders are declined.
FILL = f"""
    INSERT INTO records (id, at, kind, model_version, rule_version, score, decision, facts, previous_id,
        order_id, customer_id, digest, hash, settled)
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {ROWS})
    SELECT 1000 + n, n, CASE WHEN n % 500 = 1 THEN 'delivery' ELSE 'fraud' END, 1, 1, 0,
        CASE WHEN n % 500 = 1 THEN '' WHEN n % 500 = 2 THEN 'decline' WHEN n % 5 = 0 THEN 'review'
            ELSE 'approve' END,
        :padding, 0, 'o' || n, CASE WHEN n % 3 = 0 THEN 'guest' ELSE 'c' || n / 4 END,
        :none, :none, n % 1000 > 0
    FROM numbers"""


def most_work(connection, action):
    """The costliest statement's steps (SQLite) or pages (PostgreSQL), as a share of a whole scan's."""
    statements = []

    def note(_connection, _cursor, statement, parameters, *_):
        statements.append((statement, parameters))

    def work(statement, parameters=()):
        if connection.dialect.name == "postgresql":
            explain = f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement}"
            plan = connection.exec_driver_sql(explain, parameters).scalar()[0]["Plan"]
            return plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 100)
        connection.exec_driver_sql(statement, parameters).all()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    if "scan" not in connection.info:
        connection.info["scan"] = work("SELECT sum(score) FROM records")
    sa.event.listen(connection, "before_cursor_execute", note)
    action(connection)
    sa.event.remove(connection, "before_cursor_execute", note)
    return max((work(*statement) for statement in statements), default=0) / connection.info["scan"]


def test_no_search_reads_more_than_its_page_needs(any_client):
    database = any_client.runtime.database
    with database.write() as connection:
        connection.execute(sa.text(FILL), {"padding": "x" * 300, "none": b""})
        if not database.is_sqlite:
            connection.exec_driver_sql("ANALYZE records")
    people = [(None, None), ("o30000", None), ("o30000", "guest"), (None, "c7000"), (None, "nobody")]
    filters = product([ANSWERS, ("fraud",), ("delivery",)], people, [None, "approve", "review", "decline"])
    searches = [Search(kinds, *person, decision) for kinds, person, decision in filters]
    searches += [
        Search(customer_id="guest"),
        Search(since=20_000, until=40_000),
        Search(("event",), decision="x"),
    ]
    with database.read() as connection:
        for search, after, oldest_first in product(searches, [None, Place(ROWS // 2, 0)], [False, True]):
            share = most_work(connection, lambda c: find(c, search, 10, after, oldest_first))  # noqa: B023
            assert share < 0.05, (search, after, oldest_first)
        assert most_work(connection, lambda c: review_queue.oldest(c, 10, None)) < 0.05
        assert most_work(connection, review_queue.length) < 0.1
