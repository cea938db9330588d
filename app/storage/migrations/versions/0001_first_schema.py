"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_FLAGGED = sa.column("decision").in_(["review", "decline"])
_WAITING = (
    (sa.column("decision") == "review")
    & sa.column("order_id").is_not(None)
    & ~sa.column("settled", sa.Boolean)
)


def _where(condition: object) -> dict[str, Any]:
    return {"sqlite_where": condition, "postgresql_where": condition}


def upgrade() -> None:
    op.create_table(
        "activations",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("depth", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", "depth"),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("revoked_at", Int64),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("hash"),
    )
    op.create_table(
        "calendars",
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("public_holidays", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table(
        "calibration_looks",
        sa.Column("model_version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", Int64, nullable=False),
        sa.Column("parcels", Int64, nullable=False),
        sa.PrimaryKeyConstraint("model_version"),
    )
    op.create_table(
        "calibrations",
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("model_version", sa.Integer(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table(
        "chains",
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("opened_at", Int64, nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("renewed_at", Int64, nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("activated", sa.Boolean()),
        sa.Column("why", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_jobs_status", "jobs", ["status"])
    op.create_table(
        "list_entries",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column("added_in", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("removed_in", sa.Integer()),
        sa.PrimaryKeyConstraint("kind", "value", "list", "added_in"),
    )
    op.create_table(
        "model_versions",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("demo", sa.Boolean(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("rows", Int64, nullable=False),
        sa.Column("metrics", sa.JSON(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("source_checksum", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", "version"),
    )
    op.create_table(
        "order_outcomes",
        sa.Column("order_id", sa.Text(), nullable=False),
        sa.Column("fraud", sa.Boolean()),
        sa.Column("shipped_at", Int64),
        sa.Column("delivered_at", Int64),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.Column("override", sa.Text()),
        sa.Column("updated_at", Int64, nullable=False),
        sa.PrimaryKeyConstraint("order_id"),
    )
    op.create_index("ix_order_outcomes_updated_at", "order_outcomes", ["updated_at"])
    op.create_table(
        "outcomes",
        sa.Column("id", Int64, nullable=False),
        sa.Column("order_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("reported_at", Int64, nullable=False),
        sa.Column("reported_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_outcomes_order_id", "outcomes", ["order_id"])
    op.create_table(
        "parcels",
        sa.Column("order_id", sa.Text(), nullable=False),
        sa.Column("lot", sa.Integer(), nullable=False),
        sa.Column("record_id", Int64, nullable=False),
        sa.Column("ordered_at", Int64, nullable=False),
        sa.Column("week", sa.Text(), nullable=False),
        sa.Column("levels", sa.JSON(), nullable=False),
        sa.Column("coverage", sa.Double(), nullable=False),
        sa.Column("promised", sa.Text()),
        sa.Column("due_at", Int64),
        sa.Column("p50", Int64),
        sa.Column("p80", Int64),
        sa.Column("p90", Int64),
        sa.Column("p95", Int64),
        sa.Column("shipped_at", Int64),
        sa.Column("delivered_at", Int64),
        sa.Column("updated_at", Int64, nullable=False),
        sa.PrimaryKeyConstraint("order_id"),
    )
    op.create_index("ix_parcels_updated_at", "parcels", ["updated_at"])
    op.create_index("parcels_by_lot", "parcels", ["lot", "ordered_at"])
    op.create_index("parcels_by_time", "parcels", ["ordered_at"])
    op.create_index("parcels_on_their_way", "parcels", ["due_at"], **_where(sa.text("delivered_at IS NULL")))
    op.create_table(
        "pointers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "policy_versions",
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("copy_of", sa.Integer()),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("allow_entries", sa.Integer(), nullable=False),
        sa.Column("block_entries", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table("probes", sa.Column("filler", sa.LargeBinary(), nullable=False))
    op.create_table(
        "records",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("at", Int64, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("model_version", sa.Integer(), nullable=False),
        sa.Column("rule_version", sa.Integer(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("facts", sa.Text(), nullable=False),
        sa.Column("previous_id", Int64, nullable=False),
        sa.Column("order_id", sa.Text()),
        sa.Column("customer_id", sa.Text()),
        sa.Column("request", sa.Text()),
        sa.Column("derived", sa.Text()),
        sa.Column("salt", sa.LargeBinary()),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("settled", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "records_by_customer", "records", ["customer_id", "at"], **_where(sa.text("customer_id IS NOT NULL"))
    )
    op.create_index("records_by_order", "records", ["order_id"], **_where(sa.text("order_id IS NOT NULL")))
    op.create_index("records_by_time", "records", ["kind", "at"])
    op.create_index("records_closed", "records", ["decision", "at"], **_where(_FLAGGED & ~_WAITING))
    op.create_index("records_waiting", "records", ["at"], **_where(_WAITING))
    op.create_table(
        "shadows",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("since", Int64, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
