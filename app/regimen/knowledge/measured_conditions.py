"""What a patient's measurements show: thresholds such as `potassium >= 5.5`, and kidney function."""

import operator
import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import inf, nextafter
from typing import NamedTuple

from regimen.knowledge.conditions import known_conditions
from regimen.knowledge.measurements import ADULT_AGE
from regimen.knowledge.table_files import shipped_rows

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_THRESHOLD = re.compile(r"(\w[\w ]*?)\s*([<>]=?)\s*(\d+(?:\.\d+|,\d\d?)?)")


@dataclass(frozen=True)
class Threshold:
    measurement: str
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Threshold | None":
        match = _THRESHOLD.fullmatch(text.replace("≥", ">=").replace("≤", "<="))
        return cls(match[1], match[2], float(match[3].replace(",", "."))) if match else None

    def is_passed_by(self, value: float) -> bool:
        passed: bool = _COMPARISONS[self.comparison](value, self.limit)
        return passed

    def __str__(self) -> str:
        return f"{self.measurement} {self.comparison} {self.limit:g}"


class Band(NamedTuple):
    """What every value in one range of a measurement shows."""

    conditions: frozenset[str]
    facts: dict[str, str]  # those conditions and the thresholds passed, each with the measurement


Bands = tuple[list[float], list[Band | None]]
"""Rising edges, and what holds below the first and from each one on."""


def bands_of(conditions_past: Mapping[str, frozenset[str]]) -> dict[str, Bands]:
    """By measurement, from the conditions that each threshold shows. Other texts are passed over."""
    thresholds: dict[str, dict[str, Threshold]] = {}
    for text in conditions_past:
        if threshold := Threshold.parse(text):
            thresholds.setdefault(threshold.measurement, {})[text] = threshold

    def band_at(measurement: str, value: float) -> Band | None:
        passed = [text for text, each in thresholds[measurement].items() if each.is_passed_by(value)]
        conditions = frozenset[str]().union(*map(conditions_past.__getitem__, passed))
        return Band(conditions, dict.fromkeys([*passed, *conditions], measurement)) if passed else None

    bands = {}
    for measurement, own in thresholds.items():
        edges = sorted({edge for each in own.values() for edge in (each.limit, nextafter(each.limit, inf))})
        bands[measurement] = edges, [band_at(measurement, value) for value in (-inf, *edges)]
    return bands


@cache
def shipped_thresholds() -> Mapping[str, frozenset[str]]:
    """Each threshold, and the conditions that hold when it is passed."""
    rows = shipped_rows("condition_thresholds.csv")
    return {row["measured"]: known_conditions()[row["condition"]].holding for row in rows}


def conditions_shown(measurement: str, value: float) -> frozenset[str]:
    """By the shipped thresholds alone."""
    edges, shown = _shipped_bands().get(measurement, ([], [None]))
    band = shown[bisect_right(edges, value)]
    return band.conditions if band else frozenset()


@cache
def _shipped_bands() -> dict[str, Bands]:
    return bands_of(shipped_thresholds())


def estimated_gfr(creatinine: float, age: float, sex: str | None) -> float:
    """CKD-EPI 2021, from creatinine in mg/dL. With sex unknown it takes the lower estimate, a woman's."""
    knee, low_power, factor = (0.9, -0.302, 1.0) if sex == "male" else (0.7, -0.241, 1.012)
    ratio = creatinine / knee
    return float(142 * ratio ** (low_power if ratio < 1 else -1.2) * 0.9938**age * factor)


def with_kidney_function(values: Mapping[str, float], sex: str | None) -> tuple[Mapping[str, float], bool]:
    """The measurements with the lower of the given and estimated eGFR, and whether creatinine was judged.

    The equation needs an adult's age. Without one, a young adult's estimate still shows the worst cases.
    """
    creatinine = values.get("creatinine")
    if creatinine is None or not creatinine > 0:
        return values, True
    age = values.get("age", 0)
    estimate = estimated_gfr(creatinine, max(ADULT_AGE, age), sex)
    egfr = min(estimate, values.get("egfr", estimate))
    return {**values, "egfr": egfr}, age >= ADULT_AGE or "egfr" in values
