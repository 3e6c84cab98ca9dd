"""Which columns of stays.csv become features, and of what kind."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from regimen.knowledge.measurements import measurements
from regimen.records import values
from regimen.records.columns import Columns, Numbers, is_blank
from regimen.records.dates import day_readings
from regimen.records.numbers import readings

Kind = Literal["number", "flag", "level"]

LISTS = ("symptoms", "conditions", "home_drugs")
NOT_FEATURES = ("stay_id", "patient_id", "site", "admitted_at", "survived", "note", *LISTS)

# With fewer stays than this, values that all differ or that match survival may do so by chance.
ENOUGH_STAYS = 20


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{pattern})(?:_|$)")


_EARLIER = _words("prior|previous|past|family|history|hx")
_OUTCOME = _words(
    r"died|dead|death\w*|deceased|expired?|alive|dod|mortality|surviv\w*|outcome|disch\w*|disposition|los"
    r"|length_?of_?stay|(?:icu|hospital|vent\w*|stay|bed|total)_days|days_in|stay_length|re_?admi\w*"
    r"|icd\w*_codes?|icd_?(?:9|10)\w*|drg|final|costs?|charges?|complications?|label|target|follow_?up"
)
_IDENTIFIER = _words(
    r"ids?|uuid|guid|mrn|ssn|csn|nhs|identifier|(?:patient|encounter|visit|record|account|case|admission)"
    r"_?(?:id|no|nr|num|number|key)|(?:first|last|full|patient|given)_?name|surname|phone|email|address"
    r"|zip\w*|post_?code|dob|birth_?date|date_of_birth|unnamed|^(?:name|index|row|row_number)$"
)
_CLOCK = re.compile(r"[ t]\d\d?:\d\d.*")
_PROTECTED = _words(r"race|ethnic\w*|religion|language|insurance|insurer|payer|payor")


def kind_of(name: str, counts: Mapping[str, int]) -> Kind:
    """From how often each text occurs. A few stray words do not change a column's kind."""
    if name in measurements():
        return "number"
    filled = {text: count for text, count in counts.items() if not is_blank(text)}
    if name in ("diagnosis", "sex") or not filled:
        return "level"
    numbers = {text for text in filled if readings(text)}
    flags = {text for text in filled if values.flag(text) is not None}
    total, flagged, numeric = (sum(filled[text] for text in texts) for texts in (filled, flags, numbers))
    if numbers <= flags and flagged > total / 2 and total - flagged <= max(1, total / 50):
        return "flag"
    many_numbers = len(numbers) > max(10, len(filled) - len(numbers))
    return "number" if numeric >= total / 2 or many_numbers else "level"


def feature_columns(columns: Columns, survived: Numbers) -> dict[str, tuple[Kind, NDArray[Any]]]:
    """Each column that is known at admission and says something about the patient."""
    table, rules = columns.table, columns.rules
    kept = {"diagnosis", "sex", *measurements(), *map(values.feature_name, rules.keep_columns)}
    patients = len(set(table.cells("patient_id"))) if "patient_id" in table.columns else len(table.records)
    features: dict[str, tuple[Kind, NDArray[Any]]] = {}
    for name in sorted(table.columns.keys() - NOT_FEATURES):
        cells = table.cells(name)
        kind = kind_of(name, Counter(cells))
        doubt = name not in kept and (doubt_of_name(name) or _doubt_of_cells(kind, cells, patients, survived))
        if doubt:
            rule = f"`{name}` {doubt}; to use it, name it in `keep_columns`"
            columns.flow.add("dropped", 1, "column", rule)
        elif name == "sex":
            males = columns.males()
            features[name] = kind, np.select([males == 1, males == 0], ["male", "female"], "").astype(object)
        elif kind == "level":
            features[name] = kind, np.array(cells, dtype=object)
        else:
            features[name] = kind, columns.flags(name) if kind == "flag" else columns.numbers(name)
    return features


def doubt_of_name(name: str) -> str | None:
    """Why a column of this name should not be a feature."""
    if _PROTECTED.search(name):
        return "is not a clinical fact"
    if _OUTCOME.search(name) and not _EARLIER.search(name):
        return "looks like an outcome"
    return "looks like an id" if _IDENTIFIER.search(name) else None


def _doubt_of_cells(kind: Kind, cells: list[str], patients: int, survived: Numbers) -> str | None:
    counts = {text: count for text, count in Counter(cells).items() if not is_blank(text)}
    if kind == "level":
        dates = sum(count for text, count in counts.items() if day_readings(_CLOCK.sub("", text.lower())))
        if dates > sum(counts.values()) / 2:
            return "holds dates"
    if _tells_patients_apart(kind, counts, patients):
        return "looks like an id or free text"
    return "gives away `survived`" if _reveals_survival(cells, survived) else None


def _tells_patients_apart(kind: Kind, counts: dict[str, int], patients: int) -> bool:
    distinct, filled = counts.keys(), sum(counts.values())
    if len(distinct) < max(ENOUGH_STAYS, 0.9 * min(patients, filled)):
        return False
    if kind != "number" or not all(text.isdecimal() and len(text) < 30 for text in distinct):
        return kind != "number"
    # Whole numbers that all differ may be measurements, unless they count up or are long.
    whole = [int(text) for text in distinct]
    return max(whole) - min(whole) < 1.2 * filled or min(map(len, distinct)) >= 6


def _reveals_survival(cells: list[str], survived: Numbers) -> bool:
    """Whether the few values of the column split the living from the dead exactly."""
    living = {cell.lower() for cell, alive in zip(cells, survived, strict=True) if alive == 1}
    dead = [cell.lower() for cell, alive in zip(cells, survived, strict=True) if alive == 0]
    few = len(living | set(dead)) <= len(cells) / 10
    return few and len(dead) >= 5 and len(cells) >= ENOUGH_STAYS and bool(living) and living.isdisjoint(dead)
