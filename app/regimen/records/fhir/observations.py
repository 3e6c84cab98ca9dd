"""Observations as measurements: which one a code or a name means, and its value in Regimen's unit."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from regimen.knowledge.measurements import Measurement, measurements
from regimen.records.fhir.codes import coded_names, codes_in, mapped
from regimen.records.fhir.elements import Concept, Quantity
from regimen.records.fhir.resources import Component, Observation
from regimen.records.fhir.tables import loinc_rows
from regimen.records.fhir.units import in_our_unit
from regimen.records.numbers import PRESSURE
from regimen.records.values import column_name, feature_name

SMOKING_STATUS = "72166-2"
# How old an inpatient's value may be, by how it changes. Training and a hook must agree.
OLDEST_QUICK, OLDEST_SLOW = timedelta(days=3), timedelta(days=30)

# Where LOINC is not in use, as in British general practice.
_BY_SNOMED = {
    code: name
    for name, codes in {
        "sbp": ("271649006", "72313002", "407554009"),
        "dbp": ("271650006", "1091811000000102", "407555005"),
        "pulse": ("364075005", "78564009"),
        "weight": ("27113001",),
        "height": ("50373000",),
        "bmi": ("60621009",),
    }.items()
    for code in codes
}
_PRESSURE_PANELS = frozenset({"85354-9", "55284-4", "35094-2", "75367002", "163020007"})
_BLOOD = re.compile(r"serum|plasma|blood", re.IGNORECASE)
# As in "Potassium [Moles/volume] in Serum or Plasma".
_LOINC_BLOOD_TEST = re.compile(
    r"([^\[]+) \[[^\]]+\] in (?:Serum|Plasma|Blood|(?:Venous|Arterial|Capillary) blood)", re.IGNORECASE
)
_NOT_SMOKING = re.compile(r"\b(?:never|former|ex|non|not)(?:\b|smok)", re.IGNORECASE)
_SMOKING = re.compile(r"^(?:current\b.*|heavy .*|light .*|)smoker$|^smokes\b|^occasional", re.IGNORECASE)


@dataclass(frozen=True)
class Measured:
    """`value` is None if it cannot be used, and `fault` then says why."""

    name: str
    at: datetime | None
    value: float | None
    fault: str | None = None


class ObservationReader:
    def __init__(
        self, mappings: Mapping[str, str] | None = None, features: Mapping[str, str | None] | None = None
    ) -> None:
        """`mappings` are a recipe's, from `system|code` or a bare code to a feature.

        `features` are a model's own numbers, with their units where it knows them.
        """
        self._mappings = {code: feature_name(name) for code, name in (mappings or {}).items()}
        self._features = features or {}

    def read(self, observation: Observation) -> Iterator[Measured]:
        """Its own value, and those of its components, as in a blood pressure panel."""
        if observation.is_void:
            return
        pair = observation.value_string and PRESSURE.fullmatch(observation.value_string)
        if pair and not observation.component and _is_pressure(observation.code):
            for side, number in zip(("sbp", "dbp"), pair.groups(), strict=True):
                half = Component.model_validate({"valueQuantity": {"value": int(number), "code": "mm[Hg]"}})
                yield self._measured(side, half, observation.at)
            return
        specimen = observation.specimen and observation.specimen.display
        may_be_blood = not specimen or bool(_BLOOD.search(specimen))
        for part in (observation, *observation.component):
            has_value = part.value_quantity or part.value_integer is not None or part.value_string
            if has_value and part.code and (name := self._name(part.code, by_text=may_be_blood)):
                yield self._measured(name, part, observation.at)

    def _name(self, concept: Concept, *, by_text: bool) -> str | None:
        if self._mappings and (names := mapped(concept, self._mappings)):
            return names[0]
        loinc = codes_in(concept, "loinc")
        for code in loinc:
            if code in _by_loinc():
                return _by_loinc()[code]
        for code in codes_in(concept, "snomed"):
            if code in _BY_SNOMED:
                return _BY_SNOMED[code]
        texts = concept.names if by_text else []
        if loinc:
            # A code that we lack may be of urine or another fluid, under the same short name.
            texts = [match[1] for match in map(_LOINC_BLOOD_TEST.match, texts) if match]
        for text in texts:
            name = _by_name().get(column_name(text)) or feature_name(text)
            if name in loinc_rows() or name in self._features:
                return name
        return None

    def _measured(self, name: str, part: Component, at: datetime | None) -> Measured:
        quantity = part.value_quantity or Quantity(value=part.value_integer)
        if quantity.value is None:
            return Measured(name, at, None, "it is not a number")
        known = measurements().get(name)
        if known is None and (unit := self._features.get(name)):
            known = Measurement(name, unit, -math.inf, math.inf)
        if known is None:
            return Measured(name, at, quantity.value)
        value = in_our_unit(quantity, known)
        if value is None:
            unit = quantity.unit or quantity.code
            return Measured(
                name, at, None, f"its unit, {unit[:40]}, is unknown" if unit else "it has no unit"
            )
        if not known.is_possible(value):
            return Measured(name, at, None, f"it is not {known.possible_range}")
        return Measured(name, at, float(f"{value:.12g}"))


def _is_pressure(code: Concept | None) -> bool:
    """Both halves in one, as a flowsheet holds them."""
    return code is not None and (
        not _PRESSURE_PANELS.isdisjoint(code.codes)
        or any(column_name(name) in ("bp", "blood_pressure") for name in code.names)
    )


def smokes(observation: Observation) -> bool | None:
    """None if it is no smoking status, or does not say."""
    value, code = observation.value_concept, observation.code
    if observation.is_void or not value or not code or SMOKING_STATUS not in codes_in(code, "loinc"):
        return None
    for name in (*coded_names(value), *value.names):
        if _NOT_SMOKING.search(name):
            return False
        if _SMOKING.search(name):
            return True
    return None


def changes_quickly(name: str) -> bool:
    """A feature of which nothing is known is taken to."""
    return loinc_rows().get(name, {}).get("changes") != "slowly"


@cache
def _by_loinc() -> Mapping[str, str]:
    return {code: name for name, row in loinc_rows().items() for code in row["loinc"].split("|")}


@cache
def _by_name() -> Mapping[str, str]:
    return {
        column_name(other): name
        for name, row in loinc_rows().items()
        for other in filter(None, row["names"].split("|"))
    }
