"""A file of patients to be scored: shaped like stays.csv or visits.csv, and read as requests."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regimen.errors import DataError
from regimen.records import values, visits
from regimen.records.columns import Columns, is_blank, read_list
from regimen.records.database import open_database
from regimen.records.flow import Flow
from regimen.records.own_features import NOT_FEATURES, doubt_of_name, kind_of
from regimen.records.rules import ReadingRules
from regimen.records.table import load_table

ID_COLUMNS = {"inpatient": "stay_id", "hypertension": "patient_id"}

_LISTS = ("symptoms", "conditions", "allergies", "current_drugs", "home_drugs", "concomitant_drugs")
_TEXTS = ("site", "note")
_BESIDE_FEATURES = (*_LISTS, *_TEXTS)


@dataclass(frozen=True)
class Patients:
    """Some rows of a file, by column, in which form they are quick to send to another process."""

    id_column: str
    ids: list[str]
    fields: dict[str, NDArray[np.object_]]  # None for a blank cell
    features: dict[str, NDArray[np.object_]] | None  # an inpatient's, which a request keeps apart

    def __getitem__(self, rows: slice) -> "Patients":
        fields, features = (
            columns and {name: column[rows] for name, column in columns.items()}
            for columns in (self.fields, self.features)
        )
        return Patients(self.id_column, self.ids[rows], fields or {}, features)

    def as_requested(self) -> list[dict[str, Any]]:
        """The `patient` fields of requests, not yet validated. Those with equal lists share them."""
        patients = _rows(self.fields, len(self.ids))
        if self.features is not None:
            for patient, features in zip(patients, _rows(self.features, len(self.ids)), strict=True):
                patient["features"] = features
        return patients


class PatientFile(NamedTuple):
    patients: Patients
    row: Callable[[int], int]  # a patient's index -> its row in the file


def read_patients(
    path: Path | str, kind: Literal["inpatient", "hypertension"], rules: ReadingRules
) -> PatientFile:
    """In the file's order. A cell that cannot be read stays text, so that its request is refused."""
    if not Path(path).is_file():
        raise DataError(f"{path} is not a file.")
    id_column = ID_COLUMNS[kind]
    expected = [*NOT_FEATURES, *_LISTS, *visits.FEATURES, *visits.NOT_FEATURES]
    unused = set(NOT_FEATURES if kind == "inpatient" else visits.NOT_FEATURES) - set(_BESIDE_FEATURES)
    unused |= {id_column, *map(values.feature_name, rules.ignore_columns)}
    kept = set(map(values.feature_name, rules.keep_columns))
    with open_database() as db:
        table = load_table(db, Path(path), "patients", [id_column], expected, rules.encoding)
        columns = Columns(table, rules, Flow())
        ids = columns.ids(id_column)
        # What could never be a feature, such as a name, stays out of the request and so of the audit log.
        names = [n for n in table.columns if n not in unused and (n in kept or not doubt_of_name(n))]
        if kind == "inpatient" and {"home_drugs", "current_drugs"} <= set(names):
            raise DataError(f"{table.file.path.name} has both `home_drugs` and `current_drugs`: keep one.")
        cells = {name: _values(columns, name) for name in names}
    if kind != "inpatient":
        return PatientFile(Patients(id_column, ids, cells, None), table.row_number)
    features = {name: cells.pop(name) for name in names if name not in _BESIDE_FEATURES}
    if "home_drugs" in cells:
        cells["current_drugs"] = cells.pop("home_drugs")
    return PatientFile(Patients(id_column, ids, cells, features), table.row_number)


def _rows(columns: dict[str, NDArray[np.object_]], n_rows: int) -> list[dict[str, Any]]:
    if not columns:
        return [{} for _ in range(n_rows)]
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    rows = list(map(dict, map(zip, repeat(list(columns)), cells)))
    for name, column in columns.items():
        for index in np.flatnonzero(np.equal(column, np.array(None))).tolist():
            del rows[index][name]
    return rows


def _values(columns: Columns, name: str) -> NDArray[np.object_]:
    texts, codes = columns.table.coded(name)
    counts = dict(zip(texts, np.bincount(codes).tolist(), strict=True))
    return np.fromiter(map(_read(columns, name, counts).get, texts), object, len(texts))[codes]


def _read(columns: Columns, name: str, counts: dict[str, int]) -> dict[str, Any]:
    """The value of each text that is not blank."""
    if name in _LISTS:
        return {text: list(items) for text in counts if (items := read_list(text)) is not None}
    kind = "level" if name in _TEXTS else "flag" if name in visits.FLAGS else kind_of(name, counts)
    read: dict[str, Any] = {text: text for text in counts if values.category(text)}
    if kind != "level":
        read = {text: text for text in read if not is_blank(text)}
        if kind == "number":
            read |= columns.parse_numbers(name, read)
        elif name in visits.FLAGS or not all(text[0].isdecimal() for text in read):
            read |= {text: flag for text in read if (flag := values.flag(text)) is not None}
        else:
            # A few rows of 0 and 1 may be a count, and a model reads either number as a flag.
            read |= columns.parse_numbers(name, read)
    return read
