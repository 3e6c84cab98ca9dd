"""The one way into DuckDB for a CSV or Parquet table. Every cell is read as text, and nothing is guessed."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import NDArray

from regimen.errors import DataError
from regimen.records import files
from regimen.records.database import Database, open_database
from regimen.records.files import CsvLayout
from regimen.records.flow import Flow
from regimen.records.values import feature_name

log = logging.getLogger(__name__)

_BLANK_LINE = re.compile(r'\n(?:[ \t,;|\x1a]|"")+(?=\n|\Z)')
_BLOCK = 1 << 22


@dataclass(frozen=True)
class TableFile:
    """`scan` is a query of the file. Its columns are c0, c1, ..., so that no user's name enters SQL."""

    path: Path
    names: tuple[str, ...]
    scan: str
    layout: CsvLayout | None

    def fault(self) -> DataError:
        return self.layout.fault() if self.layout else _not_parquet(self.path)

    def row_number(self, record: int) -> int:
        """The row in the file of the scan's nth record, counted from 1."""
        return self._row_numbers[record - 1] if self.layout else record

    def error(self, record: int, cause: str) -> DataError:
        return DataError(f"{self.path.name}, row {self.row_number(record)}: {cause}")

    @cached_property
    def _row_numbers(self) -> list[int]:
        assert self.layout
        # DuckDB skips an empty line, unless the table has one column.
        return [
            number
            for number, cells in self.layout.rows()
            if len(self.names) == 1 or not re.fullmatch(r"[ \t,;|\x1a]*", "".join(cells))
        ]


def has_column(path: Path, name: str) -> bool:
    try:
        if files.is_parquet(path):
            with open_database() as db:
                open_file(db, path, "probe", [name], "utf-8", tidy=False)
        else:
            files.find_header(path, [name], "latin-1")  # decodes any bytes, and the name is ASCII
    except DataError:
        return False
    return True


def open_file(
    db: Database, path: Path, name: str, required: Sequence[str], encoding: str, *, tidy: bool
) -> TableFile:
    """`tidy` reads through a copy with even line endings; a database's dump is streamed where it lies."""
    # DuckDB would expand * and ? in a path, so it is only ever given a name of ours.
    alias = db.scratch / f"{name}.table"
    db.execute(f"SET VARIABLE {name}_path = ?", str(alias))
    if files.is_parquet(path):
        alias.symlink_to(path.resolve())
        return _open_parquet(db, path, f"read_parquet(getvariable('{name}_path'))", required)

    layout = files.find_header(path, required, encoding)
    if tidy or not files.is_utf8(encoding):
        _copy_rows(layout, alias)
        skip, compression = 0, "none"
    else:
        alias.symlink_to(path.resolve())
        skip, compression = layout.header_row, "gzip" if files.is_gzipped(path) else "none"
    columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(layout.names)))
    scan = f"""read_csv(getvariable('{name}_path'), columns = {{{columns}}}, auto_detect = false,
        header = false, skip = {skip}, delim = '{layout.separator}', quote = '"', escape = '"', comment = '',
        strict_mode = true, hive_partitioning = false, nullstr = ['', 'NULL', 'NA', '\\N'],
        compression = '{compression}', max_line_size = {files.LONGEST_ROW})"""
    return TableFile(path, layout.names, scan, layout)


def _copy_rows(layout: CsvLayout, target: Path) -> None:
    with (
        files.open_text(layout.path, layout.encoding) as text,
        target.open("w", encoding="utf-8", newline="\n") as copy,
    ):
        for _ in range(layout.header_row):
            text.readline()
        while block := text.read(_BLOCK) + text.readline(files.LONGEST_ROW):
            copy.write(_BLANK_LINE.sub("\n", "\n" + block)[1:])


def _open_parquet(db: Database, path: Path, source: str, required: Sequence[str]) -> TableFile:
    try:
        described = db.rows(f"DESCRIBE FROM {source}")
    except duckdb.Error:
        raise _not_parquet(path) from None
    names = files.check_names(path, files.header_names([row[0] for row in described], required))
    if missing := [name for name in required if name not in names]:
        raise files.missing_columns(path, missing)
    cells = [
        f"if(len(#{n}) = 0, 'none', array_to_string(#{n}, '|'))" if kind.endswith("[]") else f"#{n}::VARCHAR"
        for n, (_, kind, *_) in enumerate(described, 1)
    ]
    columns = ", ".join(f"{cell} AS c{position}" for position, cell in enumerate(cells))
    return TableFile(path, names, f"(SELECT {columns} FROM {source})", None)


def _not_parquet(path: Path) -> DataError:
    return DataError(f"{path.name} cannot be read as Parquet.")


@dataclass(frozen=True)
class Table:
    """One of our own tables, held in DuckDB as `name`, with trimmed cells and each row's `record` number."""

    db: Database
    name: str
    file: TableFile
    columns: dict[str, str]  # a column's name -> what to call it in SQL
    records: NDArray[np.int64]

    def sql(self, column: str) -> str:
        return self.columns.get(column, "NULL::VARCHAR")

    def cells(self, column: str) -> list[str]:
        """In the file's order. An empty cell, like every cell of an absent column, is an empty text."""
        query = f"SELECT coalesce({self.sql(column)}, '') AS cell FROM {self.name} ORDER BY record"
        return list(self.db.arrays(query)["cell"])

    def coded(self, column: str) -> tuple[list[str], NDArray[np.int64]]:
        """The distinct `cells`, and each cell's place among them. For many rows this is far quicker."""
        cell = f"coalesce({self.sql(column)}, '')"
        self.db.execute(f"CREATE OR REPLACE TABLE coded AS SELECT DISTINCT {cell} AS cell FROM {self.name}")
        query = f"SELECT coded.rowid AS code FROM {self.name} JOIN coded ON {cell} = cell ORDER BY record"
        return self.db.values("SELECT cell FROM coded ORDER BY rowid"), self.db.arrays(query)["code"]

    def row_number(self, index: int) -> int:
        """The row in the file of what is at `index` in `cells`."""
        return self.file.row_number(int(self.records[index]))

    def error(self, index: int, cause: str) -> DataError:
        return self.file.error(int(self.records[index]), cause)

    def report(self, flow: Flow, indexes: Sequence[int], column: str, cause: str) -> None:
        """Count cells that are read as unknown. The flow is stored, so only the log has the row."""
        if indexes:
            flow.add("dropped", len(indexes), "values", f"`{column}` {cause}")
            row = self.row_number(indexes[0])
            log.info("%19s the first is in %s, row %d", "", self.file.path.name, row)


def _trimmed(cell: str) -> str:
    """Most cells are ASCII with no space at either end, and testing for that is far quicker than trimming."""
    trimmed = f"nullif(trim(nfc_normalize({cell}), ' \t\n\u00a0\ufeff'), '')"
    return f"if(regexp_full_match({cell}, '[!-~]([ -~]*[!-~])?'), {cell}, {trimmed})"


def load_table(
    db: Database, path: Path, name: str, required: Sequence[str], optional: Sequence[str], encoding: str
) -> Table:
    """Read one of our own tables, without empty rows, repeats of its header or a row of totals."""
    file = open_file(db, path, name, required, encoding, tidy=True)
    names = files.header_names([feature_name(text) for text in file.names], [*required, *optional])
    files.check_names(path, names)
    columns = {name: f"c{position}" for position, name in enumerate(names) if name}
    trimmed = ", ".join(f"{_trimmed(c)} AS {c}" for c in columns.values())
    key = columns[required[0]]
    try:
        db.execute(
            f"""CREATE TABLE {name} AS
            FROM (SELECT row_number() OVER () AS record, {trimmed} FROM {file.scan})
            WHERE coalesce({", ".join(columns.values())}) IS NOT NULL
              AND translate(lower(coalesce({key}, '')), '_ :', '')
                NOT IN (?, 'total', 'totals', 'grandtotal')""",
            required[0].replace("_", ""),
        )
    except duckdb.InvalidInputException:
        raise file.fault() from None
    records = db.arrays(f"SELECT record FROM {name} ORDER BY record")["record"]
    if not len(records):
        raise DataError(f"{path.name} has no rows below its header.")
    return Table(db, name, file, columns, records)
