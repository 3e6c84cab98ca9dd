"""Reading a request's patient into the encoder's columns, with the spellings that the records readers use."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from regimen.errors import InvalidInputError
from regimen.inpatient.counting import Matrix
from regimen.inpatient.encoding import (
    CONDITIONS,
    DIAGNOSIS,
    HOME_DRUGS,
    SYMPTOMS,
    Encoder,
    Kind,
    diagnosis_words,
)
from regimen.inpatient.question import Inpatient
from regimen.knowledge.bundle import Knowledge
from regimen.knowledge.conditions import recognise
from regimen.knowledge.measured_conditions import conditions_shown
from regimen.knowledge.measurements import Measurement, measurements
from regimen.records import values
from regimen.records.field_names import Gauge, conditions_stated, gauge_of
from regimen.text.note_facts import NoteReader
from regimen.text.symptoms import SymptomExtractor

LARGEST = 1e15
"""Larger numbers would overflow the encoder's float32, and are as outlying as any."""

Value = bool | float | str

_category = lru_cache(maxsize=8192)(values.category)
_gauged = lru_cache(maxsize=8192, typed=True)(Gauge.read)
_diagnosis_words = lru_cache(maxsize=8192)(diagnosis_words)


class _Feature(NamedTuple):
    """What a key of `features` stands for."""

    name: str
    kind: Kind | None
    column: int  # of a number or a flag
    measurement: Measurement | None
    gauge: Gauge | None  # of a measurement under a name of the caller's own


@dataclass(slots=True)
class Reading:
    """What the model, and the safety screen, can use of a patient."""

    values: Matrix  # (columns,) not yet standardised
    used: set[str] = field(default_factory=set)  # the features and lists that reached `values`
    ignored: list[str] = field(default_factory=list)
    home_drugs: list[str] = field(default_factory=list)
    # The rest is read whether or not the model was trained on it.
    measurements: dict[str, float] = field(default_factory=dict)
    categories: dict[str, str] = field(default_factory=dict)
    other_conditions: list[str] = field(default_factory=list)  # from features and the note
    symptoms: list[str] = field(default_factory=list)


class PatientReader:
    def __init__(self, encoder: Encoder, drugs: frozenset[str], knowledge: Knowledge) -> None:
        self._encoder, self._drugs, self._knowledge = encoder, drugs, knowledge
        self._blank = encoder.blank(1)[0]
        self._feature = lru_cache(maxsize=8192)(self._find_feature)
        self._extractor = SymptomExtractor(knowledge.symptoms)
        self._notes = NoteReader(self._extractor, knowledge.formulary)

    def read(self, patient: Inpatient) -> Reading:
        reading = Reading(self._blank.copy())
        seen: dict[str, Value] = {}
        gauged: list[tuple[str, Gauge, Value]] = []
        for key, value in patient.features.items():
            if value is None or (isinstance(value, str) and _category(value) is None):
                continue
            feature = self._feature(key)
            if feature.name and seen.setdefault(feature.name, value) != value:
                raise _invalid(key, f"gives {feature.name} a second, different value")
            if self._read_feature(reading, key, feature, value):
                reading.used.add(feature.name)
            else:
                reading.ignored.append(key)
            if feature.gauge:
                gauged.append((key, feature.gauge, value))
        for each in gauged:
            _read_gauge(reading, *each)
        self._read_lists(reading, patient)
        return reading

    def _read_feature(self, reading: Reading, key: str, feature: _Feature, value: Value) -> bool:
        """Whether the model knows the feature and its value."""
        name, kind, column, measurement, gauge = feature
        if measurement:
            value = reading.measurements[name] = _number(key, value)
            if not measurement.is_possible(value):
                raise _invalid(key, f"must be {measurement.possible_range}")
        elif not gauge and name != DIAGNOSIS:
            reading.other_conditions += conditions_stated(key, value)

        if kind == "number":
            reading.values[column] = value if measurement else _number(key, value)
        elif kind == "flag":
            if (flag := _flag(value)) is None:
                raise _invalid(key, "must be true or false")
            reading.values[column] = flag
        else:
            return kind == "level" and self._read_category(reading, key, name, value)
        return True

    def _find_feature(self, key: str) -> _Feature:
        name = values.feature_name(key)
        kind = self._encoder.feature_kinds.get(name)
        if name in ("sex", DIAGNOSIS) and kind != "number":
            kind = "level"  # the screen reads these two, even if the model does not
        column = self._encoder.index[kind, name, ""] if kind in ("number", "flag") else -1
        measurement = measurements().get(name)
        gauge = None if measurement or kind == "flag" else gauge_of(key)
        return _Feature(name, kind, column, measurement, gauge)

    def _read_category(self, reading: Reading, key: str, name: str, value: Value) -> bool:
        if isinstance(value, str):
            level = (name == "sex" and values.sex(value)) or _category(value) or ""
        elif isinstance(value, bool) and name in ("sex", DIAGNOSIS):
            raise _invalid(key, "must be text")
        elif isinstance(value, bool):
            level = "yes" if value else "no"
        else:
            level = f"{value:.15g}"
        # The screen tells HIT and AS from plain words by their capitals.
        reading.categories[name] = value if name == DIAGNOSIS and isinstance(value, str) else level
        known = self._tick(reading, "level", name, [level])
        if name == DIAGNOSIS:
            known |= self._tick(reading, "word", name, _diagnosis_words(level))
        return known

    def _read_lists(self, reading: Reading, patient: Inpatient) -> None:
        findings = self._extractor.admission_findings(patient.note) if patient.note else {}
        noted = [concept for concept, present in findings.items() if present]
        if patient.symptoms is not None or findings:
            self._open_list(reading, SYMPTOMS, noted)
            reading.symptoms = noted
            for text in patient.symptoms or ():
                terms = self._symptoms_in(text)
                reading.symptoms += terms
                if not self._tick(reading, "term", SYMPTOMS, terms) and not recognise(text):
                    reading.ignored.append(text)
        if patient.note:
            self._read_note(reading, patient.note, patient.current_drugs or [])

        # The screen reads these two lists, and reports what it does not know of them.
        if patient.conditions is not None:
            stated = (recognise(text) or [_category(text) or ""] for text in patient.conditions)
            self._open_list(reading, CONDITIONS, [condition for each in stated for condition in each])
        if patient.current_drugs is not None:
            resolve = self._knowledge.formulary.resolve
            drugs = [drug for text in patient.current_drugs for drug in resolve(text).drugs]
            self._open_list(reading, HOME_DRUGS, drugs)
            reading.home_drugs = [drug for drug in drugs if drug in self._drugs]
            if reading.home_drugs:
                reading.used.add(HOME_DRUGS)

    def _read_note(self, reading: Reading, note: str, current_drugs: list[str]) -> None:
        entries, taken = self._notes.facts(note)
        reading.other_conditions += entries
        if taken:
            resolve = self._knowledge.formulary.resolve
            listed = {drug for text in current_drugs for drug in resolve(text).drugs}
            reading.other_conditions += [f"taking {drug}" for drug in taken if drug not in listed]

    def _symptoms_in(self, text: str) -> list[str]:
        if concepts := self._knowledge.symptoms.concepts(text):
            return list(concepts)
        findings = self._extractor.admission_findings(text)
        if not findings:
            return [_category(text) or ""]
        return [concept for concept, present in findings.items() if present]

    def _open_list(self, reading: Reading, name: str, terms: list[str]) -> None:
        """A list that was taken makes each term that it lacks a known absence."""
        if block := self._encoder.blocks.get(("term", name)):
            reading.values[block] = 0
            self._tick(reading, "term", name, terms)

    def _tick(self, reading: Reading, kind: Kind, name: str, texts: list[str]) -> bool:
        """Whether any of `texts` has a column."""
        index = self._encoder.index
        columns = [column for text in texts if (column := index.get((kind, name, text))) is not None]
        if not columns:
            return False
        if kind != "term":
            reading.values[self._encoder.blocks[kind, name]] = 0
        for column in columns:
            reading.values[column] = 1
        reading.used.add(name)
        return True


def _read_gauge(reading: Reading, key: str, gauge: Gauge, value: Value) -> None:
    """Our own name for a measurement outranks the caller's, but each value can show a condition."""
    name, number = gauge.measurement.name, _gauged(gauge, value)
    if number is None:
        reading.other_conditions.append(key)  # which the screen lists as unchecked
    elif reading.measurements.setdefault(name, number) != number:
        reading.other_conditions += sorted(conditions_shown(name, number))
        if name == "creatinine":  # it has no threshold of its own, but gives the eGFR
            reading.measurements[name] = max(number, reading.measurements[name])


def _number(key: str, value: Value) -> float:
    if isinstance(value, float) and -LARGEST < value < LARGEST:
        return value
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise _invalid(key, "must be a number")
    return min(max(number, -LARGEST), LARGEST)


def _flag(value: Value) -> bool | None:
    if isinstance(value, str):
        return values.flag(value)
    return bool(value) if value in (0, 1) else None


def _invalid(key: str, reason: str) -> InvalidInputError:
    return InvalidInputError(f"patient.features.{key}", reason)
