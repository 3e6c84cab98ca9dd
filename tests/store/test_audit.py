from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import Engine, event, insert, select, text

from regimen.errors import UnavailableError
from regimen.store import audit
from regimen.store.audit import AuditLog, AuditRecord, new_stamps
from regimen.store.database import ROWS_A_STATEMENT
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


def test_long_writes_of_different_lengths_leave_no_long_statements_in_the_drivers_cache(database):
    lengths = set()

    def note(statement, **_):
        lengths.add(statement.count("),(") + 1)

    event.listen(Engine, "before_cursor_execute", note, named=True)
    try:
        for count in (1000, 1001):
            AuditLog(database).write(records(count))
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert max(lengths) == ROWS_A_STATEMENT


@pytest.mark.parametrize("count", [2, 2500])
def test_a_failed_write_stores_nothing_and_the_next_one_works(database, count):
    log = AuditLog(database)
    with pytest.raises(UnavailableError):
        log.write(records(count) + records(1, caller=None))
    log.write(records(1))
    with database.transaction() as connection:
        assert connection.scalar(text("SELECT count(*) FROM audit_records")) == 1
