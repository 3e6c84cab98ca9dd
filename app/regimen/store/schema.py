"""The tables. A change here needs a migration in `migrations/versions`, and a new `REVISION`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

REVISION = "2"


class UtcTime(TypeDecorator[datetime]):
    """Stored as UTC without a zone, since SQLite keeps none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def stored_time(moment: datetime) -> str:
    """A `UtcTime` as SQLAlchemy writes it to SQLite. PostgreSQL reads this text too."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")


def _index_where(name: str, column: str, condition: str) -> Index:
    """Other rows cost such an index nothing to write."""
    return Index(name, column, sqlite_where=text(condition), postgresql_where=text(condition))


metadata = MetaData()

# Rows are inserted and never changed.
model_versions = Table(
    "model_versions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("synthetic", Boolean, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("checksum", Text, nullable=False),
    Column("data_fingerprint", Text, nullable=False),
    Column("knowledge", Text, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("recipe", JSON, nullable=False),
    Column("metrics", JSON, nullable=False),
    Column("card", JSON, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# What is live, and what is approved, follows from this history.
model_events = Table(
    "model_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("action", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    ForeignKeyConstraint(["name", "version"], ["model_versions.name", "model_versions.version"]),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
)

# A browser's sign-in, or a link that signs in once. Like a key, it is stored as a hash.
console_sessions = Table(
    "console_sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("key", Text, ForeignKey("api_keys.name"), nullable=False),
    Column("is_link", Boolean, nullable=False),
    Column("expires_at", UtcTime, nullable=False),
)

knowledge_imports = Table(
    "knowledge_imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("part", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("removed_at", UtcTime),
    Column("removed_by", Text),
    Column("additions", JSON, nullable=False),
)

audit_records = Table(
    "audit_records",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("caller", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("patient", Text),
    Column("encounter", Text),
    Column("clinician", Text),
    Column("model", Text),
    Column("version", Integer),
    Column("knowledge", Text, nullable=False),
    Column("input", Text, nullable=False),
    Column("output", Text, nullable=False),
    # Both are null unless the question came by CDS Hooks.
    Column("card_shown", Boolean),
    Column("delivery", Text),
    _index_where("audit_records_by_patient", "patient", "patient IS NOT NULL"),
    _index_where("audit_records_by_hook", "id", "card_shown IS NOT NULL"),
)

card_feedback = Table(
    "card_feedback",
    metadata,
    Column("record", Text, ForeignKey("audit_records.id", ondelete="CASCADE"), primary_key=True),
    Column("at", UtcTime, primary_key=True),
    Column("outcome", Text, primary_key=True),
    Column("caller", Text, nullable=False),
    Column("suggestions", JSON, nullable=False),
    Column("reason", Text),
    Column("comment", Text),
    Column("fingerprint", Text, nullable=False),
    Index("card_feedback_by_fingerprint", "fingerprint"),
)

ehr_issuers = Table(
    "ehr_issuers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("issuer", Text, nullable=False, unique=True),
    Column("audience", Text, nullable=False),
    Column("keys", JSON, nullable=False),
    Column("keys_url", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("created_by", Text, nullable=False),
)

used_tokens = Table(
    "used_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", UtcTime, nullable=False),
    Index("used_tokens_by_expiry", "expires_at"),
)

fhir_servers = Table(
    "fhir_servers",
    metadata,
    Column("url", Text, primary_key=True),
    Column("created_at", UtcTime, nullable=False),
    Column("created_by", Text, nullable=False),
)

rule_reviews = Table(
    "rule_reviews",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("knowledge", Text, nullable=False),
    Column("reviewer", Text, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("created_by", Text, nullable=False),
)
