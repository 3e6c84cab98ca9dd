"""What a caller's own field, such as `BP`, `creatinine_umol_l` or `isPregnant`, tells the safety screen.

A model keeps such a field under the name that it was trained on. The names here are model-written.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from regimen.knowledge.allergies import speaks_of_allergy
from regimen.knowledge.conditions import read_condition, recognise
from regimen.knowledge.measurements import Measurement, measurements
from regimen.records import values
from regimen.records.fhir.elements import Quantity
from regimen.records.fhir.tables import table_rows
from regimen.records.fhir.units import in_our_unit
from regimen.records.numbers import PRESSURE, readings

_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_IDLE_WORDS = frozenset(
    {"admission", "admit", "adm", "triage", "initial", "first", "last", "latest", "current"}
    | {"serum", "plasma", "lab", "level", "value", "result", "status", "flag", "is", "has"}
)
_SHORT_NAMES = {
    **dict.fromkeys(["bp_systolic", "bp_sys", "sys_bp", "sysbp", "nibp_systolic"], "sbp"),
    **dict.fromkeys(["blood_pressure_systolic", "systolic_pressure", "bp", "blood_pressure", "nibp"], "sbp"),
    "cr": "creatinine",
    "na": "sodium",
    "platelet": "platelets",
    "blood_sugar": "glucose",
}
_DENIAL = re.compile(
    r"\s*(?:no|not|non|none|never|nil|neg|negative|absent|denie[sd]|normal)\b", re.IGNORECASE
)
_HOLDS_CONDITIONS = re.compile(r"comorbid|condition|diagnos|problem|history|\b(?:pmh|rhythm|e[ck]g)\b")


class Gauge(NamedTuple):
    """A measurement, in the unit that a field's name gives."""

    measurement: Measurement
    unit: str

    def read(self, value: object) -> float | None:
        """In our unit, or None if no patient can have it. `80/40` gives the systolic pressure."""
        if isinstance(value, str):
            pair = self.measurement.name == "sbp" and PRESSURE.fullmatch(value)
            numbers = set(readings(pair[1] if pair else value, self.unit).values())
            value = numbers.pop() if len(numbers) == 1 else None
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e15:
            return None
        number = in_our_unit(Quantity(value=value, unit=self.unit), self.measurement)
        return number if number is not None and self.measurement.is_possible(number) else None


@lru_cache(maxsize=8192)
def words_of(key: str) -> str:
    """`isPregnant` is `pregnant`, and `admission_heart_rate` is `heart rate`."""
    words = values.column_name(_HUMP.sub("_", key)).split("_")
    return " ".join(word for word in words if word not in _IDLE_WORDS)


@lru_cache(maxsize=8192)
def gauge_of(key: str) -> Gauge | None:
    """For a measurement's name with nothing after it but a unit: `pulse_pressure` is no pulse."""
    words = words_of(key).split()
    for end in range(len(words), 0, -1):
        name = "_".join(words[:end])
        if known := measurements().get(_SHORT_NAMES.get(name, name)):
            written = _letters("".join(words[end:]))
            if written in ("", _letters(known.unit)):
                return Gauge(known, known.unit)
            unit = _units().get(written)
            return Gauge(known, unit) if unit and in_our_unit(Quantity(value=1, unit=unit), known) else None
    return None


def _names_allergies(key: str) -> bool:
    return words_of(key).removeprefix("drug ").removeprefix("known ") in ("allergy", "allergies")


def conditions_stated(key: str, value: object) -> tuple[str, ...]:
    """Entries for the screen's list of conditions, which takes allergies and `on warfarin` too."""
    if isinstance(value, str):
        flag = values.flag(value)
        return _of_text(key, value) if flag is None else _of_flag(key) if flag else ()
    return _of_flag(key) if value == 1 else ()


@lru_cache(maxsize=8192)
def _of_flag(key: str) -> tuple[str, ...]:
    words = words_of(key)
    if speaks_of_allergy(words):
        return (words,)
    reading = read_condition(words)
    if reading.conditions:
        # `needs_pacemaker` must lift no rule.
        doubt = "" if reading.understood and not reading.doubted else "possible "
        return tuple(doubt + name for name in sorted(reading.conditions))
    return (words,) if words.startswith(("on ", "taking ")) else ()


@lru_cache(maxsize=8192)
def _of_text(key: str, text: str) -> tuple[str, ...]:
    if values.category(text) is None:
        return ()
    words = words_of(key)
    if _names_allergies(key):
        return () if _DENIAL.match(text) else (f"allergy: {text}",)
    entry = f"{words}: {text}"
    if _HOLDS_CONDITIONS.search(words) and not recognise(words):
        return (entry,) if recognise(entry) else ()
    # The name alone is no condition in `bleeding_score`, and the value alone is none in `service: stroke`.
    named = read_condition(words)
    if _DENIAL.match(text) or not named.conditions:
        return ()
    return (entry,) if named.understood or read_condition(entry).understood else ()


def _letters(unit: str) -> str:
    return values.column_name(unit).replace("_", "").replace("μ", "u").replace("per", "")


@cache
def _units() -> dict[str, str]:
    spellings = [each for row in table_rows("units.csv") for each in row["spellings"].split("|")]
    return {_letters(unit): unit for unit in (*spellings, "meq/l")}
