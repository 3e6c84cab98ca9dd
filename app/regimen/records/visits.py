"""visits.csv: one row for each hypertension visit."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from regimen.errors import DataError
from regimen.knowledge.bundle import Knowledge
from regimen.knowledge.formulary import Formulary
from regimen.records import values
from regimen.records.columns import NONE_WORDS, Columns, Numbers, read_list
from regimen.records.database import NOT_A_TIME, open_database
from regimen.records.dates import read_times
from regimen.records.files import find_table
from regimen.records.flow import Flow
from regimen.records.rules import ReadingRules
from regimen.records.table import Table, load_table
from regimen.records.tables import Medication, Medications, Visits
from regimen.text.prescriptions import treatment

NUMBERS = ("age", "bmi", "sbp", "dbp", "ckd_stage")
FLAGS = ("smoking", "igt", "lvh", "chf", "ihd", "dyslipidemia", "diabetes", "microalbuminuria", "family_cvd")
FEATURES = (*NUMBERS, *FLAGS, "sex", "concomitant_drugs")
NOT_FEATURES = (
    *("date", "date_after", "drugs", "daily_doses_mg", "prescription", "current_drugs"),
    *("sbp_after", "dbp_after", "controlled"),
)


def read_visits(path: Path | str, rules: ReadingRules, knowledge: Knowledge) -> Visits:
    """Read visits.csv, or the folder that holds it."""
    flow = Flow()
    with open_database() as db:
        table = load_table(
            db, _locate(Path(path)), "visits", ["patient_id"], FEATURES + NOT_FEATURES, rules.encoding
        )
        flow.add("read", len(table.records), "visits", "in the table of visits")
        columns = Columns(table, rules, flow)
        columns.ignore(keep=["patient_id"])
        _check_columns(table, flow)
        ids = columns.ids("patient_id")
        read_times([(table, "date"), (table, "date_after")], rules)
        dates, dates_after = _days(table, "date"), _days(table, "date_after")
        numbers = _numbers(columns)
        ingredients = cache(lambda names: _ingredients(names, knowledge.formulary))
        concomitant = [names and ingredients(names) for names in columns.lists("concomitant_drugs")]
        medications = cache(lambda names: _merged(_stated(names, knowledge.formulary)))
        current = [names and medications(names) for names in columns.lists("current_drugs")]
        treatments = _treatments(columns, knowledge.formulary)

    backwards = dates_after < dates
    dates_after[backwards] = np.datetime64("NaT", "D")
    flow.note("dropped", int(backwards.sum()), "values", "`date_after` is before `date`")
    flow.note("kept", treatments.count(None), "visits", "the treatment is unknown")

    codes = {patient: code for code, patient in enumerate(sorted(set(ids), key=_id_order))}
    patient = np.array([codes[text] for text in ids], dtype=np.int32)
    content = [dates_after, *numbers.values(), _ranks(concomitant), _ranks(current), _ranks(treatments)]
    order = _row_order(patient, dates, content, flow)
    flow.add("kept", len(order), "visits", f"of {len(codes):,} patients")
    ordered = {name: column[order].astype(np.float32) for name, column in numbers.items()}
    return Visits(
        patient=patient[order],
        date=dates[order],
        date_after=dates_after[order],
        features={name: ordered[name] for name in (*NUMBERS, *FLAGS, "sex")},
        concomitant_drugs=[concomitant[row] for row in order],
        current_drugs=[current[row] for row in order],
        treatment=[treatments[row] for row in order],
        sbp_after=ordered["sbp_after"],
        dbp_after=ordered["dbp_after"],
        controlled=ordered["controlled"],
        flow=flow,
    )


def _locate(path: Path) -> Path:
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    found = find_table(path, "visits") if path.is_dir() else path
    if found is None:
        raise DataError(f"{path} holds no visits.csv, which a hypertension recipe learns from.")
    return found


def _check_columns(table: Table, flow: Flow) -> None:
    name = table.file.path.name
    present = table.columns.keys()
    if not present & {"drugs", "prescription"}:
        raise DataError(f"{name} has no treatment: it needs the column `drugs` or `prescription`.")
    if "controlled" not in present and not present >= {"sbp_after", "dbp_after"}:
        raise DataError(f"{name} has no outcome: it needs `sbp_after` and `dbp_after`, or `controlled`.")
    unused = sorted(present - {"patient_id", *FEATURES, *NOT_FEATURES})
    flow.note("dropped", len(unused), "columns", f"not among the features: {', '.join(unused)}")
    absent = [feature for feature in FEATURES if feature not in present]
    flow.note("kept", len(absent), "features", f"absent, so unknown: {', '.join(absent)}")


def _days(table: Table, name: str) -> NDArray[np.datetime64]:
    query = f"""SELECT coalesce(time::DATE - DATE '1970-01-01', {NOT_A_TIME}) AS day
        FROM {table.name} LEFT JOIN {name}_times USING (record) ORDER BY record"""
    return table.db.arrays(query)["day"].astype(np.int64).view("datetime64[D]")


def _numbers(columns: Columns) -> dict[str, Numbers]:
    numbers = {name: columns.numbers(name) for name in (*NUMBERS, "sbp_after", "dbp_after")}
    numbers |= {name: columns.flags(name) for name in (*FLAGS, "controlled")}
    numbers["sex"] = columns.males()
    for upper, lower in (("sbp", "dbp"), ("sbp_after", "dbp_after")):
        inverted = numbers[upper] <= numbers[lower]
        columns.table.report(
            columns.flow, np.flatnonzero(inverted).tolist(), upper, f"is not above `{lower}`"
        )
        numbers[upper][inverted] = numbers[lower][inverted] = np.nan
    return numbers


def _ingredients(names: tuple[str, ...], formulary: Formulary) -> tuple[str, ...]:
    return tuple(sorted({drug for name in names for drug in formulary.resolve(name).drugs}))


def _stated(names: tuple[str, ...], formulary: Formulary) -> list[tuple[str, float | None]]:
    """Each name's ingredients, with a dose where the name gives one, as in `amlodipine 5 mg daily`."""
    stated = []
    for name in names:
        doses = dict(treatment(name, formulary)) if re.search(r"\d", name) else {}
        stated += [(drug, doses.get(drug)) for drug in formulary.resolve(name).drugs]
    return stated


def _merged(stated: list[tuple[str, float | None]]) -> Medications:
    """By name. An ingredient of two products is taken in both."""
    doses: dict[str, float | None] = {}
    for drug, dose in stated:
        earlier = doses.get(drug, 0.0)
        doses[drug] = None if dose is None or earlier is None else earlier + dose
    return tuple(Medication(drug, doses[drug]) for drug in sorted(doses))


def _treatments(columns: Columns, formulary: Formulary) -> list[Medications | None]:
    """`drugs` where it is filled in, and otherwise `prescription`."""
    table = columns.table
    rows = list(zip(*map(table.cells, ("drugs", "daily_doses_mg", "prescription")), strict=True))
    parts = {part for _, doses, _ in set(rows) for dose in _doses(doses) for part in dose}
    milligrams = {text: mg for text, mg in columns.parse_numbers("daily_doses_mg", parts).items() if mg > 0}
    read: dict[tuple[str, str, str], Medications | None] = {}
    unmatched = set()
    for row in set(rows):
        drugs, doses, text = row
        if read_list(drugs) is None:
            read[row] = () if text.lower() in NONE_WORDS else _merged(treatment(text, formulary)) or None
        elif drugs.lower() in NONE_WORDS:
            read[row] = ()
        else:
            dosed = _dosed(
                re.split(r"[|;]" if ";" in doses else r"\|", drugs), _doses(doses), milligrams.get, formulary
            )
            if dosed is None and read_list(doses):
                unmatched.add(row)
            read[row] = _merged(dosed or _stated(read_list(drugs) or (), formulary))
    indexes = [index for index, row in enumerate(rows) if row in unmatched]
    table.report(columns.flow, indexes, "daily_doses_mg", "is not one dose in mg for each of `drugs`")
    partial = {row for row in read if not read_list(row[0]) and _has_unknown_drug(row[2], formulary)}
    rule = "`prescription` has a strength beside a name that the formulary lacks"
    columns.flow.note("kept", sum(row in partial for row in rows), "visits", rule)
    return [read[row] for row in rows]


def _has_unknown_drug(prescription: str, formulary: Formulary) -> bool:
    lines = re.split(r"[\n;|]|\.\s+(?=[A-ZА-Я])", prescription)
    return any(re.search(r"(?i)\d ?(?:mg|мг)", line) and not formulary.find(line) for line in lines)


def _doses(text: str) -> list[list[str]]:
    """`20/12.5|5` is a combination of two ingredients, then a single drug."""
    doses = re.split(r"[|;]", text) if read_list(text) else []
    return [[part.strip() for part in re.split(r"[/+]", d)] if values.category(d) else [] for d in doses]


def _dosed(
    names: list[str], doses: list[list[str]], milligrams: Callable[[str], float | None], formulary: Formulary
) -> list[tuple[str, float | None]] | None:
    """None if the doses cannot be paired with the drugs."""
    if len(names) != len(doses):
        return None
    dosed: list[tuple[str, float | None]] = []
    for name, parts in zip(names, doses, strict=True):
        drugs = formulary.resolve(name).drugs if values.category(name) else ()
        amounts = [milligrams(part) for part in parts]
        if None in amounts:
            return None
        paired = len(amounts) == len(drugs)
        dosed += [(drug, amounts[position] if paired else None) for position, drug in enumerate(drugs)]
    return dosed


def _id_order(text: str) -> tuple[int, str, str]:
    bare = text.lstrip("0")
    return len(bare), bare, text


def _ranks(items: Sequence[object]) -> NDArray[np.int64]:
    ranks = {item: rank for rank, item in enumerate(sorted(set(items), key=repr))}
    return np.array([ranks[item] for item in items], dtype=np.int64)


def _row_order(
    patient: NDArray[np.int32], dates: NDArray[np.datetime64], content: list[NDArray[np.generic]], flow: Flow
) -> NDArray[np.intp]:
    """By patient, date and then content. Without a date, two equal rows may be two visits."""
    keys = np.array([np.unique(column, return_inverse=True)[1] for column in (patient, dates, *content)])
    order = np.lexsort(keys[::-1])
    repeats = np.zeros(len(order), dtype=np.bool_)
    repeats[1:] = (np.diff(keys[:, order]) == 0).all(axis=0) & ~np.isnat(dates[order[1:]])
    flow.note("dropped", int(repeats.sum()), "visits", "exact repeats of another row")
    return order[~repeats]
