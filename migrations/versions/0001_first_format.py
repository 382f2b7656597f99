"""The first storage format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("marks", sa.Column("simulated", sa.Boolean, primary_key=True))
    op.create_table(
        "versions",
        sa.Column("version", sa.Text, primary_key=True),
        sa.Column("design", sa.Text, nullable=False),
        sa.Column("stored_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "files",
        sa.Column("version", sa.Text, sa.ForeignKey("versions.version"), primary_key=True),
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("token_hash", sa.Text, nullable=False),
        sa.Column("version", sa.Text, sa.ForeignKey("versions.version"), nullable=False),
        sa.Column("design", sa.Text, nullable=False),
        sa.Column("cell", sa.Text, nullable=False),
        sa.Column("holds_place", sa.Boolean, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("seen_at", sa.DateTime, nullable=False),
        sa.Column("bot", sa.Text),
    )
    op.create_index("participants_by_token", "participants", ["token_hash"], unique=True)
    op.create_index("participants_by_place", "participants", ["holds_place", "design"])
    op.create_table(
        "plans",
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("plan", sa.Text, nullable=False),
    )
    op.create_table(
        "answers",
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("record", sa.Text, nullable=False),
        sa.Column("rt_ms", sa.Integer, nullable=False),
        sa.Column("hidden_ms", sa.Integer, nullable=False),
        sa.Column("reloads", sa.Integer, nullable=False),
        sa.Column("stored_at", sa.DateTime, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "completions",
        sa.Column("design", sa.Text, primary_key=True),
        sa.Column("cell", sa.Text, primary_key=True),
        sa.Column("count", sa.Integer, nullable=False),
    )
