"""An index of the orders that were reported as fraud."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    fraud = sa.column("fraud", sa.Boolean).is_(True)
    op.create_index(
        "order_outcomes_of_fraud", "order_outcomes", ["order_id"], sqlite_where=fraud, postgresql_where=fraud
    )
