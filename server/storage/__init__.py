"""Storage, with one code path for SQLite and PostgreSQL."""
