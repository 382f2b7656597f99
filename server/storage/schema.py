"""The database schema. No foreign key cascades, because Alembic's batch mode on SQLite would empty child tables."""

from datetime import UTC, datetime

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
)

metadata = MetaData()

# One row, written when the database is created: whether it holds simulated data.
marks = Table("marks", metadata, Column("simulated", Boolean, primary_key=True))

versions = Table(
    "versions",
    metadata,
    Column("version", Text, primary_key=True),
    Column("design", Text, nullable=False),
    Column("stored_at", DateTime, nullable=False),
)

files = Table(
    "files",
    metadata,
    Column("version", Text, ForeignKey("versions.version"), primary_key=True),
    Column("path", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("version", Text, ForeignKey("versions.version"), nullable=False),
    Column("design", Text, nullable=False),
    Column("cell", Text, nullable=False),
    Column("holds_place", Boolean, nullable=False),  # occupies a slot: in progress, not idle, not excluded
    Column("status", Text, nullable=False),
    Column("position", Integer, nullable=False),  # index into the plan's trials
    Column("started_at", DateTime, nullable=False),
    Column("seen_at", DateTime, nullable=False),
    Column("bot", Text),
    Column("step", Text),  # the furthest step reached
    Column("by_hand", Text),  # the experimenter's private note, possibly empty; NULL unless manually excluded
    Column("by_rule", Text),  # the violated exclusion rules of the active analysis plan
    Column("exclusion_category", Text),  # the publishable reason for a manual exclusion
    Column("timer_position", Integer),  # position of the latest trial whose deadline timer was started
    Column("timer_started_at", DateTime),
    Column("timer_key", Text),  # random idempotency key of the request that started that timer
    Column("accuracy_cents", Integer),  # the accuracy bonus, fixed at completion; NULL if the study has none
    Index("participants_by_place", "holds_place", "design"),
)

# One row per device: a participant who resumes by recruiter ID gets an additional token.
# The hashes outlive an erasure: tokens are random, so they identify nobody.
tokens = Table(
    "tokens",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("participant", Integer, ForeignKey("participants.id"), nullable=False),
    Column("device", Integer, nullable=False),  # zero-based index among the participant's tokens
    Index("tokens_by_participant", "participant"),
    sqlite_with_rowid=False,
)

# An erasure deletes the row, since a short ID can be recovered from its hash by enumeration.
recruits = Table(
    "recruits",
    metadata,
    Column("id_hash", Text, primary_key=True),
    Column("participant", Integer, ForeignKey("participants.id")),
    Column("recruiter_id", Text),
    Column("parameters", Text),
    Index("recruits_by_participant", "participant", unique=True),
    sqlite_with_rowid=False,
)

# Separate from participants, so that storing an answer does not rewrite the large plan column.
plans = Table(
    "plans",
    metadata,
    Column("participant", Integer, ForeignKey("participants.id"), primary_key=True),
    Column("plan", Text, nullable=False),
)

answers = Table(
    "answers",
    metadata,
    Column("participant", Integer, ForeignKey("participants.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("record", Text, nullable=False),
    Column("rt_ms", Integer, nullable=False),
    Column("hidden_ms", Integer, nullable=False),
    Column("reloads", Integer, nullable=False),
    Column("stored_at", DateTime, nullable=False),
    Column("signs", Text),
    Column("device", Integer, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)

# Cached quality metrics per participant, so that the dashboard and exclusion rules need not read answers.
reviews = Table(
    "reviews",
    metadata,
    Column("participant", Integer, ForeignKey("participants.id"), primary_key=True),
    Column("minutes", Double, nullable=False),
    Column("flags", Text, nullable=False),
    Column("failed_checks", Integer, nullable=False),
    Column("quiz_attempts", Integer, nullable=False),
    Column("missed", Text, nullable=False),
    Column("seconds_by_step", Text, nullable=False),
)

# Running totals of usable completions, so that assignment does not slow down as a study grows.
completions = Table(
    "completions",
    metadata,
    Column("design", Text, primary_key=True),
    Column("cell", Text, primary_key=True),
    Column("count", Integer, nullable=False),
)

# One row: the state shared by all replicas.
state = Table(
    "state",
    metadata,
    Column("identity", Text, primary_key=True),  # random; distinguishes studies served at one URL
    Column("version", Text, ForeignKey("versions.version")),  # the active version
    Column("intake", Text, nullable=False),  # open, paused or closed
    Column("target", Integer),
    Column("password", Text, nullable=False),
    Column("signing_key", Text, nullable=False),  # signs login cookies
    Column("changes", Integer, nullable=False),  # invalidations of results, other than completions
    Column("erasures", Integer, nullable=False),
    Column("overwritten", Integer, nullable=False),  # erasures already purged from the database files
    Column("study_directory", Text),  # resolved path of the study directory that owns this database
)

# The audit log of the experimenter's actions.
events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", DateTime, nullable=False),
    Column("what", Text, nullable=False),
    Column("backup", Text),  # the backup's path, if the event concerns one
)

# One row: the latest automatic fit. In the database, so that every replica can serve it.
results = Table(
    "results",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("stamp", Text),  # fingerprint of the data at the last attempt
    Column("trouble", Text),  # error message of the last attempt
    Column("made_at", DateTime),
    Column("people", Integer),
    Column("report", LargeBinary),
    Column("archive", LargeBinary),
)

# The payment ledger. A batch is an immutable list for one of the recruiter's studies. Only its status changes.
payment_batches = Table(
    "payment_batches",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),  # approve or bonus
    Column("study_id", Text, nullable=False),  # the recruiter's, such as Prolific's STUDY_ID
    Column("status", Text, nullable=False),  # pending, paid or discarded; unknown or sent if paid through an API
    Column("created_at", DateTime, nullable=False),
    Column("updated_at", DateTime, nullable=False),
    Column("external_id", Text),  # the recruiter's ID for the batch, if it has issued one
)

# Refers to participants by number, so that an erasure leaves the totals and no recruiter's ID.
payment_items = Table(
    "payment_items",
    metadata,
    Column("batch", Integer, ForeignKey("payment_batches.id"), primary_key=True),
    Column("participant", Integer, ForeignKey("participants.id"), primary_key=True),
    Column("cents", Integer, nullable=False),  # hundredths of the currency unit; 0 in an approval
    sqlite_with_rowid=False,
)

# At most one row: the study on Prolific, as last read. The API token is never stored in the database.
prolific_studies = Table(
    "prolific_studies",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("study_id", Text, nullable=False),
    Column("workspace_id", Text, nullable=False),
    Column("currency", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("total_places", Integer, nullable=False),
    Column("taken_places", Integer, nullable=False),
    Column("reward_cents", Integer, nullable=False),
    Column("cost_cents", Integer, nullable=False),
    Column("codes", Text, nullable=False),  # JSON array of the completion codes
    Column("is_auto_paused", Boolean, nullable=False),  # a pause made on Prolific itself is never undone
    Column("active_count", Integer, nullable=False),  # submissions in progress
    Column("unmatched_count", Integer, nullable=False),  # finished submissions without a participant
    Column("synced_at", DateTime),  # start of the last complete read
    Column("next_sync_at", DateTime, nullable=False),  # claimed by one replica at a time
    Column("error", Text),  # of the last synchronization
)

# Each participant's submission on Prolific, as last read. It holds none of Prolific's IDs.
prolific_submissions = Table(
    "prolific_submissions",
    metadata,
    Column("participant", Integer, ForeignKey("participants.id"), primary_key=True, autoincrement=False),
    Column("status", Text, nullable=False),
    Column("bonus_cents", Integer, nullable=False),  # the sum of all bonuses that Prolific reports
    Column("unrelated_cents", Integer, nullable=False),  # the part that the experimenter declared outside the ledger
)

# The publishable reason, or NULL. It never contains the experimenter's note.
EXCLUSION = func.coalesce("By the experimenter: " + participants.c.exclusion_category, participants.c.by_rule)


def get_utc_now() -> datetime:
    """Return the current time as a naive UTC datetime, the form in which times are stored."""
    return datetime.now(UTC).replace(tzinfo=None)
