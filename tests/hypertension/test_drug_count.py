import numpy as np
import pytest
from pydantic import TypeAdapter

from regimen.hypertension import classifiers
from regimen.hypertension.answer import DrugCount
from regimen.hypertension.model import forest_inputs
from regimen.hypertension.profile import COUNTS, FIELD, FLAGS
from tests.hypertension.builders import (
    SCREEN,
    alone,
    clinic_rows,
    codes,
    cohort_of,
    question,
    survey,
    trained_on,
    typical,
)

FIVE = ["ramipril", "amlodipine", "indapamide", "bisoprolol", "doxazosin"]


def count(model=None, **patient):
    return TypeAdapter(DrugCount).validate_python(
        alone((model or typical().model).drug_counts, question(**patient)), strict=True
    )


@pytest.mark.parametrize(
    ("patient", "expected"),
    [
        ({}, 2),
        ({"sbp": 220, "dbp": 130}, 2),
        ({"age": 80}, 1),
        ({"sbp": 85, "dbp": 50, "current_drugs": FIVE[:2]}, 0),
        ({"frail": True}, 1),
        ({"conditions": ["frailty"]}, 1),
        ({"conditions": ["orthostatic hypotension"]}, 1),
        ({"sbp": 170, "dbp": 55}, 1),
        ({"sbp": 149, "dbp": 94}, 1),
        ({"sbp": 139, "dbp": 89}, 0),
        ({"sbp": 140, "dbp": 70}, 1),
        ({"sbp": 130, "dbp": 90}, 1),
        ({"current_drugs": FIVE[:1]}, 2),
        ({"current_drugs": FIVE[:2], "sbp": 200}, 3),
        ({"current_drugs": FIVE[:2], "sbp": 130, "dbp": 80}, 2),
        ({"current_drugs": FIVE[:4]}, 4),
        ({"current_drugs": FIVE}, 5),
        ({"current_drugs": ["Exforge 5/160 mg daily"]}, 3),
        ({"current_drugs": ["Norvasc", "amlodipine 5 mg daily"]}, 2),
        ({"current_drugs": ["metformin"], "age": 85}, 1),
        ({"current_drugs": ["captopril 25 mg prn"], "age": 85}, 1),
        ({"concomitant_drugs": ["bisoprolol"], "age": 85}, 2),
        ({"current_drugs": ["zorblax"], "age": 85}, 2),
    ],
)
def test_next_count_is_a_safe_step(patient, expected):
    answer = count(**patient)
    assert answer["next_count"] == expected <= answer["optimal_count"]


def test_without_current_drugs_there_is_no_next_count():
    answer = count(current_drugs=None)
    assert (answer["next_count"], answer["current_count"]) == (None, None)
    assert "current_drugs" in answer["inputs"]["unchecked"]
    assert "current_drugs_unknown" in codes(answer)


@pytest.mark.parametrize(
    ("patient", "expected"),
    [
        ({}, set()),
        ({"sbp": 180}, {"severe_hypertension"}),
        ({"dbp": 120}, {"severe_hypertension"}),
        ({"sbp": 105, "dbp": 65}, set()),
        ({"sbp": 105, "dbp": 65, "current_drugs": FIVE[:1]}, {"step_down"}),
        (
            {"sbp": 85, "dbp": 50, "current_drugs": FIVE[:1]},
            {"step_down", "hypotension", "unsafe_current_drug"},
        ),
        ({"current_drugs": FIVE[:3]}, {"resistant_hypertension"}),
        ({"current_drugs": FIVE[:3], "sbp": 130, "dbp": 80}, set()),
        ({"dbp": 55}, {"low_diastolic"}),
        ({"concomitant_drugs": ["ibuprofen"]}, {"pressor_drug"}),
        ({"concomitant_drugs": ["bisoprolol"]}, {"concomitant_counted"}),
        ({"current_drugs": ["metformin"]}, {"not_counted"}),
        ({"current_drugs": ["zorblax"]}, {"unknown_current_drug"}),
        ({"current_drugs": ["ramipril"], "potassium": 6.2}, {"unsafe_current_drug", "abnormal_potassium"}),
        (
            {"heart_rate": 42, "sodium": 125, "egfr": 12},
            {"abnormal_pulse", "abnormal_sodium", "abnormal_egfr"},
        ),
        ({"pulse": 50, "sodium": 130, "egfr": 30, "potassium": 5.4}, set()),
        ({"current_drugs": ["amlodipine 50 mg daily"]}, {"dose_above_range"}),
        ({"current_drugs": ["none"]}, set()),
    ],
)
def test_flags(patient, expected):
    assert codes(count(**patient)) == expected


@pytest.mark.parametrize("method", ["drug_counts", "therapies", "progressions"])
@pytest.mark.parametrize("patient", [{"age": 17}, {"pregnant": True}, {"conditions": ["pre-eclampsia"]}])
def test_children_and_pregnancy_get_no_advice_but_keep_their_warnings(method, patient):
    answer = alone(getattr(typical().model, method), question(sex="female", sbp=185, **patient))
    assert set(answer) == {"abstained", "flags", "inputs"}
    assert "severe_hypertension" in codes(answer)


@pytest.mark.parametrize("sbp", range(141, 165, 3))
def test_optimal_count_maximises_the_chance_less_a_cost_for_each_drug(sbp):
    answer = count(sbp=sbp, dbp=88)
    best = max(answer["counts"], key=lambda row: row["probability"] - 0.1 * row["count"])
    assert answer["optimal_count"] == best["count"]
    assert all(row["interval"][0] < row["probability"] < row["interval"][1] for row in answer["counts"])


def test_a_higher_cost_gives_fewer_drugs_but_grade_three_still_gets_two():
    model = trained_on(clinic_rows(visits=200), min_gain=0.6).model
    assert (count(model)["optimal_count"], count(model, sbp=180)["optimal_count"]) == (1, 2)


def patient_of(row):
    patient = {name: row[name] for name in ("age", "sex", "bmi", "sbp", "dbp", "ckd_stage", *FLAGS)}
    return patient | {name: row[name].split("|") for name in ("current_drugs", "concomitant_drugs")}


@pytest.mark.parametrize("trained", [typical, survey])
def test_the_count_does_not_fall_as_pressure_rises(trained):
    systolic, diastolic = range(132, 240, 3), range(56, 130, 5)
    for row in clinic_rows(visits=200)[:12]:
        asked = [question(**patient_of(row) | {"sbp": s, "dbp": d}) for s in systolic for d in diastolic]
        answers = trained().model.drug_counts(asked, SCREEN)
        for name in ("optimal_count", "next_count"):
            counts = np.reshape([answer[name] for answer in answers], (len(systolic), -1))
            assert min(np.diff(counts, axis=0).min(), np.diff(counts, axis=1).min()) >= 0
        assert answers[-1]["optimal_count"] == 4


def test_no_chance_is_certain():
    sure, hopeless = count(sbp=100, dbp=60)["counts"][3], count(sbp=260, dbp=150)["counts"][0]
    assert (sure["probability"], sure["interval"]) == (0.995, [0.97, 0.999])
    assert (hopeless["probability"], hopeless["interval"]) == (0.005, [0.001, 0.03])


def test_a_pressure_on_treatment_is_read_as_such():
    untreated, treated = count(sbp=150, dbp=90), count(sbp=150, dbp=90, current_drugs=FIVE[:2])
    assert treated["counts"][1]["probability"] < untreated["counts"][1]["probability"] - 0.3


def test_a_missing_flag_lies_between_yes_and_no_and_a_condition_sets_it():
    yes, unknown, no, stated = (
        count(**patient)["counts"][1]["probability"]
        for patient in ({"lvh": True}, {}, {"lvh": False}, {"conditions": ["LVH"]})
    )
    assert stated == yes < unknown < no


def test_a_request_and_a_training_row_are_one_encoding():
    rows, response = clinic_rows(visits=200), typical().model.response
    patients = cohort_of(rows)[0].profile.matrix()
    for row, chances in zip(
        rows, response.count_chances(patients, response.scale(patients))[0].T, strict=True
    ):
        assert [c["probability"] for c in count(**patient_of(row))["counts"]] == pytest.approx(
            chances, abs=1e-4
        )


def test_a_batch_gives_each_patients_own_answer():
    odd = [{"age": 9}, {"current_drugs": None}, {"current_drugs": FIVE, "potassium": 6.5}]
    asked = [question(**patient) for patient in [*odd, *map(patient_of, clinic_rows(visits=200))]]
    model = typical().model
    assert model.drug_counts(asked, SCREEN) == [alone(model.drug_counts, one) for one in asked]
    assert model.drug_counts([], SCREEN) == []

    therapies = model.therapies(asked, SCREEN)
    assert str(therapies.pop(1)).startswith("patient.current_drugs")
    assert therapies == [alone(model.therapies, one) for one in [asked[0], *asked[2:]]]


def test_forest_count_is_the_arg_max_of_the_papers_whole_forest():
    cohort, rows = cohort_of(clinic_rows())[0], clinic_rows()[:300]
    forest = classifiers.paper_forest(seed=0).fit(classifiers.inputs(cohort), cohort.controlled)
    patients = cohort.profile.matrix()[:, : len(rows)]
    patients[FIELD["bmi"], ::2] = np.nan
    chances = forest.predict_proba(forest_inputs(patients, COUNTS).T)[:, 1].reshape(4, -1)
    asked = [question(**patient_of(row) | ({} if n % 2 else {"bmi": None})) for n, row in enumerate(rows)]
    served = [answer["forest_count"] for answer in typical().model.drug_counts(asked, SCREEN)]
    assert served == (chances.round(12).argmax(axis=0) + 1).tolist()
