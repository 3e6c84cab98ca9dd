from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import insert, select, text

from regimen.errors import UnavailableError
from regimen.store import audit
from regimen.store.audit import AuditLog, AuditRecord, new_stamps
from regimen.store.schema import audit_records


def records(count, **changes):
    blank = dict.fromkeys(AuditRecord.__annotations__) | {"input": "{}", "output": "{}", "knowledge": "k"}
    return [
        blank | {"id": record_id, "at": at, "caller": "ehr", "question": "q", "patient": f"p{n}"} | changes
        for n, (record_id, at) in enumerate(new_stamps(count))
    ]


def test_more_records_than_one_statement_holds_come_back_in_order(database, monkeypatch):
    log = AuditLog(database)
    written = records(2500) + records(3, caller="100% ? '", version=2, card_shown=True)
    monkeypatch.setattr(audit, "PAGE_ROWS", 1000)
    log.write(written)
    log.write([])
    assert list(log.records()) == written
    assert len({record["id"][16:] for record in written}) == len(written)


@pytest.mark.parametrize(
    "at", [datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 3, 1, 1, 2, 3, 45, timezone(timedelta(hours=5)))]
)
def test_a_time_is_stored_as_sqlalchemy_stores_it(database, at):
    ours, theirs = records(2, at=at)
    AuditLog(database).write([ours])
    with database.transaction() as connection:
        connection.execute(insert(audit_records), theirs)
        assert len(connection.execute(select(audit_records).filter_by(at=at)).all()) == 2


def test_a_failed_write_stores_nothing_and_the_next_one_works(database):
    log = AuditLog(database)
    with pytest.raises(UnavailableError):
        log.write(records(2) + records(1, caller=None))
    log.write(records(1))
    with database.transaction() as connection:
        assert connection.scalar(text("SELECT count(*) FROM audit_records")) == 1
