"""Opens SQLite or PostgreSQL, brings it up to date, and hands out transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby
from typing import Any, Self

from sqlalchemy import URL, Connection, Dialect, Engine, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from regimen.errors import RegimenError, UnavailableError
from regimen.store.schema import REVISION

WAIT_SECONDS = 10
ROWS_A_STATEMENT = 128
"""At most. A connection keeps a statement of each length that it has run, with the last values in it."""
ADVISORY_LOCK = int.from_bytes(b"regimen")


class Database:
    """An empty database is set up, and an older one migrated, as it is opened."""

    def __init__(self, url: str) -> None:
        self._engine = _engine_for(url)
        self._autocommitting = _engine_for(url, isolation_level="AUTOCOMMIT", skip_autocommit_rollback=True)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()
        self._autocommitting.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits when the block ends, and leaves nothing behind if it fails."""
        with _explained(), self._engine.begin() as connection:
            yield connection

    def append(self, table: Table, values: Sequence[object]) -> None:
        """Inserts and commits rows, given as one list of the values that the driver takes, in column order.

        A few rows are one statement that commits itself, since a thread waits for the interpreter after each.
        """
        width = len(table.columns)
        step = ROWS_A_STATEMENT * width
        parts = [tuple(values[start : start + step]) for start in range(0, len(values), step)]
        connect = self._engine.begin if len(parts) > 1 else self._autocommitting.connect
        with _explained(), connect() as connection:
            for length, alike in groupby(parts, len):
                connection.exec_driver_sql(_insertion(connection.dialect, table, length // width), [*alike])

    @contextmanager
    def exclusive(self) -> Iterator[Connection]:
        """A transaction that may read and then write, because no other exclusive one runs beside it."""
        with self.transaction() as connection:
            if self._engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({ADVISORY_LOCK})")
            yield connection

    def _migrate(self) -> None:
        with self.transaction() as connection:
            if _revision(connection) == REVISION:
                return
        # Alembic is slow to import, and most starts have nothing to migrate.
        from alembic import command
        from alembic.config import Config

        with self.exclusive() as connection:
            if int(_revision(connection)) > int(REVISION):
                raise RegimenError("the database was set up by a newer release of Regimen: upgrade this one")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "regimen.migrations:")
            command.upgrade(config, "head")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, PoolTimeoutError) as error:
        # Only the first line: PostgreSQL's detail lines can quote a row.
        cause = str(getattr(error, "orig", "no connection is free")).partition("\n")[0]
        raise UnavailableError(f"the database is unavailable: {cause}") from None


@lru_cache(maxsize=ROWS_A_STATEMENT)
def _insertion(dialect: Dialect, table: Table, rows: int) -> str:
    names = ", ".join(map(dialect.identifier_preparer.quote, table.columns.keys()))
    row = ",".join(["?" if dialect.paramstyle == "qmark" else "%s"] * len(table.columns))
    return f"INSERT INTO {table.name} ({names}) VALUES {','.join([f'({row})'] * rows)}"


def _revision(connection: Connection) -> str:
    if not inspect(connection).has_table("alembic_version"):
        return "0"
    return connection.scalar(text("SELECT version_num FROM alembic_version")) or "0"


def _engine_for(address: str, **options: Any) -> Engine:
    try:
        url = make_url(address)
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return _sqlite_engine(url, options)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return create_engine(
                url.set(drivername="postgresql+psycopg"),
                hide_parameters=True,
                pool_pre_ping=True,
                pool_timeout=WAIT_SECONDS,
                connect_args={"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": WAIT_SECONDS * 1000},
                **options,
            )
    except (ArgumentError, ValueError):
        pass  # Their messages can quote the password.
    raise RegimenError(
        "REGIMEN_DATABASE_URL must look like sqlite:///FILE or postgresql://USER@HOST/DATABASE"
    )


def _sqlite_engine(url: URL, options: dict[str, Any]) -> Engine:
    path = str(url.database)
    try:
        # SQLite gives its journal files the permissions of this one.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        pass
    except OSError as error:
        raise UnavailableError(f"cannot create the database {path}: {error.strerror}") from None
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": WAIT_SECONDS}, **options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # Long answers are written faster than with the default of 4096. Only a new file takes it.
    connection.execute("PRAGMA page_size=8192")
    _use_write_ahead_log(connection)
    # With that log, only FULL keeps a commit through a power cut.
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """When two processes switch a new file at once, SQLite fails one of them without its usual wait."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
