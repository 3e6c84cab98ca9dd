import pytest

from regimen.knowledge.conditions import recognise
from regimen.records.field_names import conditions_stated, gauge_of


@pytest.mark.parametrize(
    ("key", "value", "name", "number"),
    [
        ("Blood Pressure", "80 / 40 mmHg", "sbp", 80),
        ("systolicBP", 80, "sbp", 80),
        ("admission_pulse_bpm", "38", "pulse", 38),
        ("Creatinine (µmol/L)", 442, "creatinine", 5),
        ("glucose_mmol_l", 3, "glucose", 54),
        ("potassium_meq_l", ">6.5", "potassium", 6.5),
        ("eGFR (mL/min/1.73m2)", 12, "egfr", 12),
        ("cr", 600, "creatinine", None),
        ("bp", True, "sbp", None),
    ],
)
def test_a_measurement_is_read_in_the_unit_of_its_name(key, value, name, number):
    gauge = gauge_of(key)
    assert (gauge.measurement.name, gauge.read(value)) == (name, number and pytest.approx(number, rel=0.01))


@pytest.mark.parametrize(
    "key", ["pulse_pressure", "urine_sodium", "potassium_dose", "bp_diastolic", "pulse_kg"]
)
def test_a_look_alike_is_no_measurement(key):
    assert gauge_of(key) is None


@pytest.mark.parametrize(
    ("key", "value", "condition"),
    [
        ("isPregnant", True, "pregnancy"),
        ("pregnancy_test", "positive", "pregnancy"),
        ("asthma", "severe", "asthma"),
        ("rhythm", "complete heart block", "heart block"),
        ("pregnancy_status", "not pregnant", None),
        ("pregnancy_test", "negative", None),
        ("asthma", "unknown", None),
        ("smoking_status", "former", None),
        ("bleeding_score", "low", None),
        ("family_history", "stroke", None),
        ("service", "stroke", None),
    ],
)
def test_a_condition_is_read_from_name_and_value(key, value, condition):
    found = frozenset().union(*map(recognise, conditions_stated(key, value)))
    assert found == ({condition} if condition else set())
