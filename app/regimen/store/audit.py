"""The audit log: one record for each answer, made durable before the answer is sent."""

import json
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from operator import itemgetter
from typing import cast

from sqlalchemy import ColumnElement, delete, select
from typing_extensions import TypedDict

from regimen.errors import NotFoundError
from regimen.store.database import Database
from regimen.store.schema import audit_records, stored_time

PAGE_ROWS = 100
PRUNED_AT_ONCE = 1000
ID_PATTERN = r"^[0-9a-f]{32}$"

_COLUMNS = audit_records.columns.keys()
_AT = _COLUMNS.index("at")
_values_of = itemgetter(*_COLUMNS)


class AuditHeading(TypedDict):
    """Who asked what, when, and what answered."""

    id: str
    at: datetime
    caller: str
    question: str
    patient: str | None
    encounter: str | None
    clinician: str | None
    model: str | None
    version: int | None
    knowledge: str


class AuditRecord(AuditHeading):
    input: str  # JSON
    output: str  # JSON, exactly as sent
    card_shown: bool | None  # None unless the question came by CDS Hooks
    delivery: str | None  # JSON: the hook call, and its card or why it had none


Stamp = tuple[str, datetime]
"""A record's id and time."""


def new_stamps(count: int) -> list[Stamp]:
    """An id sorts by time, so the index grows at its end, and cannot be guessed."""
    now, secret = time.time_ns(), secrets.token_hex(8 * count)
    at = datetime.fromtimestamp(now / 1e9, UTC)
    return [(f"{now + place:016x}{secret[16 * place : 16 * place + 16]}", at) for place in range(count)]


def stored_values(records: Sequence[AuditRecord]) -> list[object]:
    """As `AuditLog.write_values` takes them. Another process can make these, and they are quick to send."""
    values = list(chain.from_iterable(map(_values_of, records)))
    times = values[_AT :: len(_COLUMNS)]
    values[_AT :: len(_COLUMNS)] = map({at: stored_time(at) for at in set(times)}.get, times)
    return values


def _first_id_at(moment: datetime) -> str:
    return f"{min(max(int(moment.timestamp() * 1e9), 0), 2**64 - 1):016x}"


@dataclass(frozen=True)
class AuditFilter:
    """A record must fit every field that is set."""

    patient: str | None = None
    model: str | None = None
    version: int | None = None
    drugs: tuple[str, ...] = ()  # each is named in the answer, whether advised or withheld
    since: datetime | None = None
    until: datetime | None = None

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        columns = audit_records.c
        for name in ("patient", "model", "version"):
            if (value := getattr(self, name)) is not None:
                yield columns[name] == value
        for drug in self.drugs:
            yield columns.output.contains(json.dumps(drug, ensure_ascii=False), autoescape=True)
        if self.since:
            yield columns.id >= _first_id_at(self.since)
        if self.until:
            yield columns.id < _first_id_at(self.until)


EVERYTHING = AuditFilter()


class AuditLog:
    def __init__(self, database: Database) -> None:
        self.database = database

    def write(self, records: Sequence[AuditRecord]) -> None:
        """Durable once it returns."""
        self.write_values(stored_values(records))

    def write_values(self, values: Sequence[object]) -> None:
        self.database.append(audit_records, values)

    def records(
        self, wanted: AuditFilter = EVERYTHING, *, newest_first: bool = False
    ) -> Iterator[AuditRecord]:
        """A page to a transaction, so that a slow reader holds nothing open."""
        record_id = audit_records.c.id
        query = select(audit_records).where(*wanted.conditions()).limit(PAGE_ROWS)
        rest = query = query.order_by(record_id.desc() if newest_first else record_id)
        while True:
            with self.database.transaction() as connection:
                page = [cast(AuditRecord, row._asdict()) for row in connection.execute(rest)]
            yield from page
            if len(page) < PAGE_ROWS:
                return
            last = page[-1]["id"]
            rest = query.where(record_id < last if newest_first else record_id > last)

    def find(self, record_id: str) -> AuditRecord:
        row = None
        if re.fullmatch(ID_PATTERN, record_id):
            with self.database.transaction() as connection:
                row = connection.execute(select(audit_records).filter_by(id=record_id)).first()
        if row is None:
            raise NotFoundError("no audit record has that id")
        return cast(AuditRecord, row._asdict())

    def prune(self, before: datetime) -> int:
        """Deletes older records, a few at a time so that answers are not held up, and counts them."""
        old = (
            select(audit_records.c.id).where(audit_records.c.id < _first_id_at(before)).limit(PRUNED_AT_ONCE)
        )
        total = 0
        while True:
            with self.database.transaction() as connection:
                pruned = connection.execute(delete(audit_records).where(audit_records.c.id.in_(old))).rowcount
            if not pruned:
                return total
            total += pruned
            # SQLite's waiting writers poll for the lock, and would not find it free without a pause.
            time.sleep(0.02)
