"""Alembic revisions. The server applies them at start, after a backup."""
