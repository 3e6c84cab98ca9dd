import pytest

from regimen.knowledge.measurements import measurements
from regimen.records.fhir.observations import ObservationReader, smokes
from regimen.records.fhir.resources import Observation
from regimen.records.fhir.tables import loinc_rows
from tests.ehr.charts import LOINC, SNOMED, concept, observation, pressure

LOCAL = "http://hospital.example/lab"


def read(resource, *reader):
    found = ObservationReader(*reader).read(Observation.model_validate(resource))
    return {each.name: each.fault or each.value for each in found}


@pytest.mark.parametrize(
    ("code", "value", "unit", "name", "expected"),
    [
        ("2160-0", 1.2, "mg/dL", "creatinine", 1.2),
        ("14682-9", 88.4, "umol/L", "creatinine", 1.0),
        ("14682-9", 176.8, "µmol/L", "creatinine", 2.0),
        ("14682-9", 176.8, "μmol/l", "creatinine", 2.0),
        ("29463-7", 220, "[lb_av]", "weight", 99.79),
        ("29463-7", 80_000, "g", "weight", 80),
        ("8302-2", 70, "[in_i]", "height", 177.8),
        ("8310-5", 98.6, "[degF]", "temperature", 37),
        ("8310-5", 104, "°F", "temperature", 40),
        ("8310-5", 38.5, "Cel", "temperature", 38.5),
        ("14749-6", 5.55, "mmol/L", "glucose", 100),
        ("14647-2", 5.17, "mmol/L", "cholesterol", 200),
        ("14631-6", 17.1, "umol/L", "bilirubin", 1),
        ("22664-7", 10, "mmol/L", "bun", 28),
        ("2601-3", 2, "mEq/L", "magnesium", 2.43),
        ("718-7", 135, "g/L", "hemoglobin", 13.5),
        ("4544-3", 0.42, "L/L", "hematocrit", 42),
        ("59261-8", 53, "mmol/mol", "hba1c", 7),
        ("67151-1", 52, "ng/L", "troponin_t", 0.052),
        ("777-3", 150, "10*3/uL", "platelets", 150),
        ("777-3", 40_000, "/uL", "platelets", 40),
        ("2823-3", 5.1, "meq/L", "potassium", 5.1),
        ("8867-4", 72, "{beats}/min", "pulse", 72),
        ("8480-6", 20, "kPa", "sbp", 150),
        ("33914-3", 55, "mL/min/{1.73_m2}", "egfr", 55),
        ("6301-6", 2.5, "{INR}", "inr", 2.5),
        ("6301-6", 2.5, None, "inr", 2.5),
        ("9269-2", 14, "{score}", "gcs", 14),
    ],
)
def test_values_come_in_our_units(code, value, unit, name, expected):
    assert read(observation(code, value, unit)) == {name: pytest.approx(expected, rel=1e-3)}


@pytest.mark.parametrize(
    ("code", "value", "unit", "fault"),
    [
        ("2160-0", 1.2, "furlongs", "its unit, furlongs, is unknown"),
        ("2160-0", 1.2, "kg", "its unit, kg, is unknown"),
        ("2160-0", 1.2, None, "it has no unit"),
        ("2160-0", 106, "mg/dL", "it is not between 0.05 and 40 mg/dL"),
        ("2160-0", None, "mg/dL", "it is not a number"),
    ],
)
def test_a_value_that_cannot_be_trusted_is_dropped_with_its_fault(code, value, unit, fault):
    assert read(observation(code, value, unit)) == {"creatinine": fault}


def test_blood_pressure_is_read_from_its_components_by_code():
    assert read(pressure(150, 90)) == {"sbp": 150, "dbp": 90}


@pytest.mark.parametrize("state", ["entered-in-error", "cancelled"])
def test_a_void_observation_gives_nothing(state):
    assert read(pressure(150, 90, status=state)) == {}


@pytest.mark.parametrize(
    ("code", "fields", "is_read"),
    [
        ((LOCAL, "K", "Potassium"), {}, True),
        ({"text": "Serum potassium"}, {}, True),
        ((LOINC, "0000-0", "Potassium [Moles/volume] in Venous blood"), {}, True),
        ((LOINC, "2828-2", "Potassium [Moles/volume] in Urine"), {}, False),
        ((LOINC, "2828-2", "Potassium"), {}, False),
        ((LOCAL, "K", "Potassium"), {"specimen": {"display": "Urine"}}, False),
    ],
)
def test_display_text_stands_in_for_a_code_unless_it_may_be_another_fluid(code, fields, is_read):
    assert read(observation(code, 5.0, "mmol/L", **fields)) == ({"potassium": 5.0} if is_read else {})


@pytest.mark.parametrize("key", [f"{LOCAL}|CR", "CR"])
def test_a_recipe_maps_a_local_code_and_the_unit_is_still_converted(key):
    local = observation((LOCAL, "CR"), 88.4, "umol/L")
    assert read(local) == {}
    assert read(local, {key: "Serum creatinine"}) == {"creatinine": pytest.approx(1, rel=1e-3)}


def test_a_models_own_feature_is_found_by_name_and_converted_if_its_unit_is_known():
    ferritin = observation((LOCAL, "F", "Ferritin"), 0.3, "mg/L")
    assert read(ferritin, {}, {"ferritin": "ng/mL"}) == {"ferritin": 300}
    assert read(ferritin, {}, {"ferritin": None}) == {"ferritin": 0.3}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ((SNOMED, "449868002"), True),
        ((SNOMED, "8517006"), False),
        ("Current every day smoker", True),
        ("Never smoker", False),
        ("Ex-smoker", False),
        ("Unknown if ever smoked", None),
        ("Smoker, current status unknown", None),
    ],
)
def test_smoking_status(answer, expected):
    fields = observation("72166-2", None, None, valueQuantity=None, valueCodeableConcept=concept(answer))
    assert smokes(Observation.model_validate(fields)) is expected


def test_each_loinc_code_is_of_one_known_measurement_and_passes_its_check_digit():
    codes = [code for row in loinc_rows().values() for code in row["loinc"].split("|")]
    assert len(codes) == len(set(codes))
    assert all(measurements()[name].name == name for name in loinc_rows())
    for code in codes:
        digits = [int(digit) for digit in reversed(code.replace("-", ""))]
        doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        assert (sum(digits[::2]) + sum(doubled)) % 10 == 0, code


def test_a_pressure_in_one_string_gives_both_halves():
    def written(code):
        return observation(code, None, None, valueQuantity=None, valueString="80/40")

    assert read(written("55284-4")) == {"sbp": 80, "dbp": 40}
    assert read(written((LOCAL, "17", "Visual acuity"))) == {}
