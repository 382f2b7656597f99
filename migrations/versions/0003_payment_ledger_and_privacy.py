"""Adds the ledger, Prolific's state and exclusion categories, normalises ID hashes, and destroys erased ones."""

import hashlib
import re
import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("state", sa.Column("study_directory", sa.Text))
    op.add_column("participants", sa.Column("timer_position", sa.Integer))
    op.add_column("participants", sa.Column("timer_started_at", sa.DateTime))
    op.add_column("participants", sa.Column("timer_key", sa.Text))
    op.add_column("participants", sa.Column("accuracy_cents", sa.Integer))
    _create_ledger()
    _create_prolific_tables()
    _make_exclusion_notes_private()
    _destroy_erased_hashes()
    _rehash_normalized_ids()


def _create_ledger() -> None:
    op.create_table(
        "payment_batches",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("study_id", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.Column("external_id", sa.Text),
    )
    op.create_table(
        "payment_items",
        sa.Column("batch", sa.Integer, sa.ForeignKey("payment_batches.id"), primary_key=True),
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("cents", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )


def _create_prolific_tables() -> None:
    op.create_table(
        "prolific_studies",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("study_id", sa.Text, nullable=False),
        sa.Column("workspace_id", sa.Text, nullable=False),
        sa.Column("currency", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("total_places", sa.Integer, nullable=False),
        sa.Column("taken_places", sa.Integer, nullable=False),
        sa.Column("reward_cents", sa.Integer, nullable=False),
        sa.Column("cost_cents", sa.Integer, nullable=False),
        sa.Column("codes", sa.Text, nullable=False),
        sa.Column("is_auto_paused", sa.Boolean, nullable=False),
        sa.Column("active_count", sa.Integer, nullable=False),
        sa.Column("unmatched_count", sa.Integer, nullable=False),
        sa.Column("synced_at", sa.DateTime),
        sa.Column("next_sync_at", sa.DateTime, nullable=False),
        sa.Column("error", sa.Text),
    )
    op.create_table(
        "prolific_submissions",
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True, autoincrement=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("bonus_cents", sa.Integer, nullable=False),
        sa.Column("unrelated_cents", sa.Integer, nullable=False),
    )


def _make_exclusion_notes_private() -> None:
    op.add_column("participants", sa.Column("exclusion_category", sa.Text))
    op.execute("UPDATE participants SET exclusion_category = 'other reason' WHERE by_hand IS NOT NULL")
    # The stored report quotes the notes, including those of an exclusion that was undone after the last fit.
    op.execute(
        "UPDATE results SET stamp = NULL, trouble = NULL, made_at = NULL, people = NULL, report = NULL, archive = NULL"
    )


def _destroy_erased_hashes() -> None:
    """Overwrites them with random values: a migration that reduces a table's row count is rolled back."""
    connection = op.get_bind()
    for old_hash in connection.scalars(sa.text("SELECT id_hash FROM recruits WHERE participant IS NULL")).all():
        _replace_hash(old_hash, secrets.token_hex(32))
    # Makes the server rewrite the database files, which removes the old values from free pages.
    op.execute("UPDATE state SET overwritten = 0")


def _rehash_normalized_ids() -> None:
    """Where two stored IDs normalise to one, the second keeps its hash, and is found by its exact spelling."""
    connection = op.get_bind()
    identity = connection.scalar(sa.text("SELECT identity FROM state"))
    query = "SELECT id_hash, recruiter_id FROM recruits WHERE participant IS NOT NULL ORDER BY participant"
    rows = connection.execute(sa.text(query)).all()
    used_hashes = {old_hash for old_hash, _ in rows}
    for old_hash, recruiter_id in rows:
        # recruiting.normalize_id as of this revision, for the characters that format 0002 accepted.
        normalized = re.sub(r"@email\.prolific\.com?$", "", recruiter_id.lower().rstrip("."))
        new_hash = hashlib.sha256(f"{identity} {normalized}".encode()).hexdigest()
        if new_hash not in used_hashes:
            used_hashes.add(new_hash)
            _replace_hash(old_hash, new_hash)


def _replace_hash(old_hash: str, new_hash: str) -> None:
    statement = sa.text("UPDATE recruits SET id_hash = :new_hash WHERE id_hash = :old_hash")
    op.get_bind().execute(statement, {"old_hash": old_hash, "new_hash": new_hash})
