import pytest
from pydantic import ValidationError

from regimen.hypertension.intake import MEASUREMENTS
from tests.hypertension.builders import alone, question, recipe, typical


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("age", 130),
        ("sbp", 16),
        ("sbp", float("nan")),
        ("dbp", 165),
        ("bmi", 2),
        ("potassium", 45),
        ("ckd_stage", 6),
        ("sex", "x"),
        ("diabetes", "maybe"),
        ("allergies", ["a"] * 501),
    ],
)
def test_an_impossible_value_is_refused_by_field(field, value):
    with pytest.raises(ValidationError) as refusal:
        question(**{field: value})
    assert [error["loc"] for error in refusal.value.errors()] == [("patient", field)]


def test_unknown_fields_are_listed_and_missing_lists_are_unchecked():
    asked = question(sex="F", shoe_size=41, allergies=None, concomitant_drugs=None, conditions=["zorbitis"])
    assert alone(typical().model.drug_counts, asked)["inputs"] == {
        "ignored": ["shoe_size"],
        "unchecked": ["allergies", "zorbitis", "concomitant_drugs"],
    }


def test_too_many_unknown_fields_are_refused():
    with pytest.raises(ValidationError, match="at most 200 unknown fields"):
        question(**{f"field_{n}": n for n in range(201)})


def test_a_follow_up_window_must_be_a_range():
    with pytest.raises(ValidationError, match="must not exceed"):
        recipe(min_follow_up_weeks=13)


def test_another_name_for_a_field_is_read_unless_ours_is_given_too():
    assert question(**{"Heart Rate": 42}).patient.pulse == 42
    patient = question(heart_rate=42, pulse=70).patient
    assert (patient.pulse, patient.model_extra) == (70, {"heart_rate": 42})


@pytest.mark.parametrize("field", [{"pregnancy": True}, {"isPregnant": "yes"}])
def test_a_pregnancy_under_another_name_gets_no_advice(field):
    assert "abstained" in alone(typical().model.therapies, question(sex="F", age=30, **field))


@pytest.mark.parametrize(
    "field", [{"gout": True}, {"calcium": 13}, {"crcl": 12}, {"drug_allergies": ["thiazides"]}]
)
def test_an_unknown_field_reaches_the_screen(field):
    asked = question(current_drugs=["hydrochlorothiazide 25 mg daily"], conditions=None, **field)
    answer = alone(typical().model.therapies, asked)
    assert [each["drug"] for each in answer["stop"]] == ["hydrochlorothiazide"]
    assert answer["inputs"] == {"ignored": [*field], "unchecked": ["conditions"]}


def test_a_unit_in_a_field_s_name_is_converted():
    assert question(creatinine_umol_l=442).patient.creatinine == pytest.approx(5, rel=0.01)


@pytest.mark.parametrize("name", MEASUREMENTS[1:])
def test_true_is_no_measurement(name):
    with pytest.raises(ValidationError, match=name):
        question(**{name: True})
