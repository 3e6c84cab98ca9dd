"""A private DuckDB that lives for one reading, and reaches no network."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from regimen.errors import DataError

MEMORY_LIMIT = "1500MB"
# Each thread needs its own share of the limit, so more of them would only run out of memory.
MOST_THREADS = 4
NOT_A_TIME = np.iinfo(np.int64).min
"""The integer that NumPy reads as NaT."""


class Database:
    """Users' text reaches SQL only as a parameter. `scratch` is readable by its owner alone."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self.connection = connection
        self.scratch = scratch

    def execute(self, sql: str, *parameters: object) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, parameters or None)

    def run(self, script: str) -> None:
        """Run one of the files in `sql/`."""
        self.execute(files(__package__).joinpath(f"sql/{script}.sql").read_text(encoding="utf-8"))

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self.execute(sql, *parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        return self.rows(sql, *parameters)[0][0]

    def values(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def arrays(self, sql: str, *parameters: object) -> dict[str, NDArray[Any]]:
        """The query must replace its NULLs."""
        return {
            name: np.asarray(column) for name, column in self.execute(sql, *parameters).fetchnumpy().items()
        }

    def create(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
        """A table of Python rows, with `columns` as in CREATE TABLE."""
        self.execute(f"CREATE OR REPLACE TABLE {table} ({columns})")
        self.insert(table, rows)

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        names = self.values(f"SELECT column_name FROM (DESCRIBE {table})")
        self.insert_named(table, [dict(zip(names, row, strict=True)) for row in rows])

    def insert_named(self, table: str, rows: list[dict[str, object]]) -> None:
        """A column that a row does not name is NULL."""
        # One JSON parameter is far quicker than a statement for each row.
        types = {name: kind for name, kind, *_ in self.rows(f"DESCRIBE {table}")}
        self.execute(
            f"INSERT INTO {table} SELECT unnest(from_json(?, ?), recursive := true)",
            json.dumps(rows, default=str),
            json.dumps([types]),
        )


@contextmanager
def open_database() -> Iterator[Database]:
    """DuckDB's own messages quote the row at fault, so none of them leaves this block."""
    with TemporaryDirectory(prefix="regimen-") as scratch:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(Path(scratch, "spill")),
        }
        try:
            with closing(duckdb.connect(config=settings)) as connection:
                database = Database(connection, Path(scratch))
                threads = min(MOST_THREADS, database.value("SELECT current_setting('threads')"))
                database.execute(f"SET threads = {threads}; SET TimeZone = 'UTC'")
                database.execute("SET enable_progress_bar = false")
                yield database
        except (duckdb.OutOfMemoryException, duckdb.IOException, OSError) as error:
            cause = getattr(error, "strerror", None) or "out of memory or disk space"
            raise DataError(
                f"The records could not be read: {cause}. TMPDIR holds the scratch files."
            ) from None
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except RuntimeError as error:
            # What DuckDB raises in place of the exception of a signal's handler.
            raise KeyboardInterrupt if str(error) == "Query interrupted" else error from None
        except duckdb.Error as error:
            kind = re.sub(r"(?<!^)(?=[A-Z])", " ", type(error).__name__.removesuffix("Exception")).lower()
            raise DataError(f"The records could not be read: {kind} error.") from None
