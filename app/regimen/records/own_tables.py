"""stays.csv and prescriptions.csv: their cells are read here, and sql/own.sql stages them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from regimen.errors import DataError
from regimen.knowledge.formulary import Formulary
from regimen.records import values
from regimen.records.columns import Columns, Numbers, read_list
from regimen.records.database import Database
from regimen.records.dates import read_offsets, read_times
from regimen.records.files import find_table
from regimen.records.flow import Flow
from regimen.records.own_features import LISTS, NOT_FEATURES, feature_columns
from regimen.records.rules import CohortRules
from regimen.records.table import Table, load_table

ORDER_COLUMNS = ("stay_id", "drug", "start", "end", "dose", "route", "prn", "status")
NEVER_GIVEN = ("cancelled", "canceled", "entered in error", "error", "void", "voided", "deleted", "draft")
"""A stopped or discontinued order was given until then."""

_SURVIVAL = {
    "alive": True,
    "survived": True,
    "dead": False,
    "died": False,
    "deceased": False,
    "expired": False,
}


@contextmanager
def stage_own_tables(
    db: Database, folder: Path, rules: CohortRules, _formulary: Formulary, flow: Flow
) -> Iterator[None]:
    stays = _load(db, folder, "stays", ["stay_id"], list(NOT_FEATURES), rules)
    orders = _load(db, folder, "prescriptions", ["stay_id", "drug", "start"], ["end"], rules)
    # `End Date` would otherwise be lost without a word.
    unread = sorted(orders.columns.keys() - ORDER_COLUMNS)
    flow.note("dropped", len(unread), "columns", f"of the prescriptions are not read: {', '.join(unread)}")
    db.create("unknown_words", "word VARCHAR", ([word] for word in values.UNKNOWN_WORDS))
    db.execute("CREATE MACRO known(cell) AS if(lower(cell) IN (FROM unknown_words), NULL, cell)")
    columns = Columns(stays, rules, flow)
    columns.ignore(keep=("stay_id", "diagnosis"))
    survived = columns.flags("survived", lambda text: _SURVIVAL.get(text.lower(), values.flag(text)))
    _stage_stays(columns, survived)
    _drop_never_given(orders, flow)
    _stage_prescriptions(orders, stays, rules)
    if rules.start_unit:
        read_times([(stays, "admitted_at")], rules)
        read_offsets(orders, "start", rules.start_unit)
        read_offsets(orders, "end", rules.start_unit)
    else:
        read_times([(stays, "admitted_at"), (orders, "start"), (orders, "end")], rules)
    db.execute("SET VARIABLE starts_are_dates = ?", rules.start_unit is None)
    _stage_features(columns, survived)
    _stage_lists(stays)
    db.run("own")
    if "diagnosis" not in stays.columns:
        db.execute("DROP VIEW diagnoses")
    yield


def _load(
    db: Database, folder: Path, name: str, required: list[str], optional: list[str], rules: CohortRules
) -> Table:
    path = find_table(folder, name)
    if path is None:
        raise DataError(f"{folder} has no {name}.csv.")
    return load_table(db, path, f"{name}_file", required, optional, rules.encoding)


def _stage_stays(columns: Columns, survived: Numbers) -> None:
    stays = columns.table
    first: dict[str, int] = {}
    for index, stay_id in enumerate(columns.ids("stay_id")):
        if first.setdefault(stay_id, index) != index:
            row = stays.row_number(first[stay_id])
            raise stays.error(index, f"`stay_id` is the same as in row {row}.")
    texts = ", ".join(
        f"known({stays.sql(name)}) AS {name}" for name in ("patient_id", "site", "diagnosis", "note")
    )
    stays.db.connection.register(
        "survival", {"record": stays.records, "survived": np.nan_to_num(survived, nan=-1)}
    )
    stays.db.execute(
        f"""CREATE TABLE own_stays AS
        SELECT record, {stays.sql("stay_id")} AS stay_id, {texts}, nullif(survived, -1) = 1 AS survived
        FROM {stays.name} JOIN survival USING (record)"""
    )


def _drop_never_given(orders: Table, flow: Flow) -> None:
    status = f"translate(lower({orders.sql('status')}), '-_', '  ')"
    count = orders.db.value(f"DELETE FROM {orders.name} WHERE {status} IN (SELECT unnest(?))", NEVER_GIVEN)
    flow.note("dropped", count, "orders", "were never given, by their `status`")


def _stage_prescriptions(orders: Table, stays: Table, rules: CohortRules) -> None:
    """A spreadsheet turns 007 into 7, and pandas into 7.0. Such an id finds its stay if only one fits."""
    db = orders.db
    db.create("flag_words", "word VARCHAR, prn BOOLEAN", [*values.FLAGS.items(), ("prn", True)])
    db.execute(
        rf"""CREATE MACRO bare(id) AS regexp_replace(ltrim(id, '0'), '\.0+$', '');
        CREATE TABLE stay_ids AS
        SELECT written, coalesce(exact.stay_id, loose.stay_id) AS stay_id
        FROM (SELECT DISTINCT {orders.sql("stay_id")} AS written FROM {orders.name})
        LEFT JOIN own_stays AS exact ON exact.stay_id = written
        LEFT JOIN (
            SELECT bare(stay_id) AS key, min(stay_id) AS stay_id FROM own_stays
            GROUP BY key HAVING count(*) = 1
        ) AS loose ON key = bare(written);

        CREATE VIEW own_prescriptions AS
        SELECT record, stay_id, known({orders.sql("drug")}) AS drug, known({orders.sql("dose")}) AS dose,
            known({orders.sql("route")}) AS route, prn
        FROM {orders.name}
        LEFT JOIN stay_ids ON written = {orders.sql("stay_id")}
        LEFT JOIN flag_words ON word = lower({orders.sql("prn")})"""
    )
    [(count, record)] = db.rows("SELECT count(*), min(record) FROM own_prescriptions WHERE stay_id IS NULL")
    if count and not rules.skip_unknown_stays:
        raise orders.file.error(
            record,
            f"{stays.file.path.name} has no such `stay_id` (rows like this: {count:,}). "
            "To leave them out, set `skip_unknown_stays` to true.",
        )


def _stage_features(columns: Columns, survived: Numbers) -> None:
    db = columns.table.db
    db.create("own_features", "record BIGINT, name VARCHAR, number DOUBLE, flag BOOLEAN, level VARCHAR", [])
    for name, (kind, cells) in feature_columns(columns, survived).items():
        known = cells != "" if kind == "level" else ~np.isnan(cells)
        if known.any():
            db.connection.register("feature", {"record": columns.table.records[known], "cell": cells[known]})
            db.execute(
                f"INSERT INTO own_features (record, name, {kind}) SELECT record, ?, cell FROM feature", name
            )


def _stage_lists(stays: Table) -> None:
    rows = (
        (int(record), name, item)
        for name in LISTS
        if name in stays.columns
        for record, items in zip(stays.records, map(read_list, stays.cells(name)), strict=True)
        if items is not None
        for item in items or [None]
    )
    stays.db.create("own_lists", "record BIGINT, list VARCHAR, text VARCHAR", rows)
