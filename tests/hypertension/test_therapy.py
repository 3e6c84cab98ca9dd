from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from regimen.errors import InvalidInputError
from regimen.hypertension.answer import Therapy
from regimen.knowledge.safety import PatientFacts
from tests.hypertension.builders import (
    KNOWLEDGE,
    SCREEN,
    alone,
    clinic_rows,
    codes,
    question,
    survey,
    trained_on,
    typical,
)

INGREDIENTS = KNOWLEDGE.formulary.ingredients
DOSING = {name: drug.antihypertensive for name, drug in INGREDIENTS.items() if drug.antihypertensive}
RENIN = {"ace inhibitor", "angiotensin receptor blocker", "renin inhibitor"}
THERAPY = TypeAdapter(Therapy)


def therapy(model=None, **patient):
    return THERAPY.validate_python(
        alone((model or typical().model).therapies, question(**patient)), strict=True
    )


def lines(answer):
    return [{d["drug"]: (d["daily_dose_mg"], d["action"]) for d in o["drugs"]} for o in answer["options"]]


def classes(answer):
    return [{drug["class"] for drug in option["drugs"]} for option in answer["options"]]


def some(names, most):
    return st.lists(st.sampled_from(names.split("|")), max_size=most, unique=True)


PATIENTS = st.fixed_dictionaries(
    {
        "age": st.integers(18, 100),
        "sex": st.sampled_from(["female", "male"]),
        "sbp": st.integers(125, 240) | st.integers(125, 170),
        "dbp": st.integers(50, 124),
        "ckd_stage": st.none() | st.integers(0, 5),
        "potassium": st.sampled_from([None, 2.8, 4.2, 5.2, 6.2]),
        "sodium": st.sampled_from([None, 126, 140]),
        "pulse": st.sampled_from([None, 42, 70]),
        "allergies": some("ACE inhibitors|sulfa|amlodipine|losartan|beta blockers|spironolactone", 3),
        "conditions": some(
            "heart failure|angina|albuminuria|asthma|gout|angioedema|heart block|planning pregnancy"
            "|atrial fibrillation|renal artery stenosis",
            4,
        ),
        "concomitant_drugs": some(
            "lithium|ibuprofen|digoxin|sotalol|potassium chloride|dofetilide|simvastatin", 3
        ),
        "current_drugs": st.lists(st.sampled_from(sorted(DOSING)), max_size=5, unique=True),
    }
)


@settings(max_examples=300)
@given(PATIENTS, st.sampled_from([typical, survey]))
def test_every_option_is_safe_and_can_be_dispensed(patient, trained):
    current = patient["current_drugs"]
    dosed = [f"{drug} {DOSING[drug].usual_mg:g} mg daily" for drug in current]
    answer = therapy(trained().model, **patient | {"current_drugs": dosed})
    stopped = {entry["drug"] for entry in answer["stop"]}
    assert len(answer["options"]) <= 3
    assert len({str(option) for option in lines(answer)}) == len(answer["options"])
    assert answer["options"] or answer["next_count"] == 0 or "fewer_drugs" in codes(answer)
    for option in lines(answer):
        assert len(option) == answer["next_count"] or "fewer_drugs" in codes(answer)
        assert set(current) - stopped <= set(option)
        assert not stopped & set(option)
        counted = Counter(DOSING[drug].drug_class for drug in option)
        assert max(counted.values()) == 1
        assert len(RENIN & set(counted)) <= 1
        assert not ("beta blocker" in counted and {"verapamil", "diltiazem"} & set(option))
        assert not any(SCREEN.conflict(a, b) for a, b in combinations(option, 2))
        for drug, (dose, action) in option.items():
            facts = PatientFacts(
                allergies=patient["allergies"],
                conditions=patient["conditions"],
                current_drugs=[other for other in option if other != drug],
                other_drugs=patient["concomitant_drugs"],
                measurements={
                    name: value for name, value in patient.items() if isinstance(value, int | float)
                },
            )
            assert SCREEN.review(facts).withheld(drug) is None
            assert DOSING[drug].lowest_mg <= dose <= DOSING[drug].highest_mg
            assert action == "keep" or {dose, dose / 2} & set(DOSING[drug].strengths_mg)


def test_current_drugs_are_required():
    with pytest.raises(InvalidInputError, match=r"patient\.current_drugs"):
        therapy(current_drugs=None)


@pytest.mark.parametrize("drug", ["zorblax 5 mg daily", "a beta blocker"])
def test_an_unknown_current_drug_gets_no_options(drug):
    answer = therapy(current_drugs=[drug])
    assert set(answer) == {"abstained", "flags", "inputs"}
    assert answer["inputs"]["unchecked"] == [drug]


def test_a_patient_at_target_gets_nothing_new():
    assert therapy(sbp=130, dbp=80)["options"] == []
    assert lines(therapy(sbp=130, dbp=80, current_drugs=["amlodipine 5 mg daily"])) == [
        {"amlodipine": (5, "keep")}
    ]


def test_a_higher_dose_is_offered_where_there_is_room_and_promises_more():
    answer = therapy(current_drugs=["amlodipine 5 mg daily"])
    assert [option["amlodipine"] for option in lines(answer)] == [(5, "keep"), (5, "keep"), (10, "increase")]
    assert answer["options"][2]["probability"] > answer["options"][0]["probability"]
    full = therapy(current_drugs=["amlodipine 10 mg daily"])
    assert {option["amlodipine"] for option in lines(full)} == {(10, "keep")}


def test_on_four_drugs_only_doses_change():
    doses = [
        "ramipril 5 mg daily",
        "amlodipine 10 mg daily",
        "indapamide 2.5 mg daily",
        "doxazosin 16 mg daily",
    ]
    assert [option["why"] for option in therapy(current_drugs=doses)["options"]] == [
        "Increase ramipril; keep amlodipine, indapamide, doxazosin."
    ]


def test_a_dose_that_was_not_given_is_not_invented():
    assert {option["amlodipine"] for option in lines(therapy(current_drugs=["amlodipine"]))} == {
        (None, "keep")
    }


def test_too_high_a_dose_is_reduced_unless_the_heart_may_need_it():
    assert lines(therapy(current_drugs=["amlodipine 20 mg daily"]))[0]["amlodipine"] == (10, "reduce")
    assert lines(therapy(current_drugs=["furosemide 160 mg daily"]))[0]["furosemide"] == (160, "keep")


def test_a_combination_pill_is_its_ingredients():
    answer = therapy(current_drugs=["amlodipine/valsartan 5/160 mg daily"])
    assert lines(answer)[0].items() >= {"amlodipine": (5, "keep"), "valsartan": (160, "keep")}.items()
    (raised,) = [drug for drug in answer["options"][-1]["drugs"] if drug["action"] == "increase"]
    assert "combination pill" in raised["cautions"][-1]


def test_sacubitril_is_never_left_beside_an_ace_inhibitor_nor_raised():
    answer = therapy(current_drugs=["Entresto 49/51 mg twice daily"], chf=True)
    assert {option["valsartan"][1] for option in lines(answer)} == {"keep"}
    assert not any("ace inhibitor" in option for option in classes(answer))


def test_an_unsafe_current_drug_is_stopped_and_replaced():
    answer = therapy(current_drugs=["lisinopril 10 mg daily"], potassium=6.2, sbp=130, dbp=80)
    assert [entry["drug"] for entry in answer["stop"]] == ["lisinopril"]
    assert classes(answer)
    assert all(len(option) == 1 and not option & RENIN for option in classes(answer))


def test_of_two_current_drugs_that_clash_one_is_kept():
    answer = therapy(current_drugs=["atenolol 50 mg daily", "bisoprolol 5 mg daily"])
    ((drug, reason),) = [entry.values() for entry in answer["stop"]]
    assert (drug, "taper" in reason) == ("bisoprolol", True)
    assert all("atenolol" in option for option in lines(answer))


def test_with_a_low_pressure_a_stopped_drug_is_not_replaced():
    answer = therapy(current_drugs=["amlodipine 5 mg daily"], sbp=85, dbp=55)
    assert (answer["options"], len(answer["stop"])) == ([], 1)


@pytest.mark.parametrize("trained", [typical, survey])
def test_compelling_indications_lead(trained):
    model = trained().model
    assert all(option & RENIN for option in classes(therapy(model, microalbuminuria=True, age=85)))
    for disease in ("chf", "ihd"):
        best = classes(therapy(model, **{disease: True}))[0]
        assert "beta blocker" in best
        assert best & RENIN
    assert "indicated_class_missing" in codes(therapy(model, chf=True, sbp=125, dbp=75))


def test_poor_kidney_function_gets_a_loop_diuretic_and_not_a_thiazide():
    offered = classes(therapy(egfr=22, current_drugs=["ramipril 10 mg daily", "amlodipine 10 mg daily"]))
    assert "loop diuretic" in offered[0]
    assert not any("thiazide diuretic" in option for option in offered)


def test_a_woman_who_could_become_pregnant_is_steered_from_what_harms_a_fetus():
    assert not classes(therapy(sex="female", age=32))[0] & RENIN
    best = therapy(sex="female", age=32, microalbuminuria=True)["options"][0]
    (protective,) = [drug for drug in best["drugs"] if drug["class"] in RENIN]
    assert "contraception" in protective["cautions"][0]


def test_the_very_old_start_low():
    for option in lines(therapy(age=88)):
        ((drug, (dose, _)),) = option.items()
        assert dose < DOSING[drug].usual_mg


def test_a_withheld_class_is_named_with_its_reason():
    (withheld,) = therapy(conditions=["gout"])["withheld"]
    assert (DOSING[withheld["drug"]].drug_class, withheld["reason"][:4]) == ("thiazide diuretic", "Gout")


def test_without_doses_in_training_the_formularys_starting_dose_is_used_and_said():
    for drug in therapy(survey().model)["options"][0]["drugs"]:
        assert drug["daily_dose_mg"] == DOSING[drug["drug"]].usual_mg
        assert "formulary's starting dose" in drug["why"]


def test_it_learns_the_class_drug_and_dose_that_worked_for_similar_patients():
    def visit(number, row):
        drug, dose = [("felodipine", 2.5), ("indapamide", 1.5)][number % 2]
        suits = (drug == "felodipine") == (row["sex"] == "male")
        second = "|doxazosin" * (number % 5 == 0)
        after = {"sbp_after": int(row["sbp"]) - 30 * suits + number % 7, "dbp_after": 70}
        return row | after | {"drugs": drug + second, "daily_doses_mg": f"{dose}{'|4' * bool(second)}"}

    model = trained_on([visit(*pair) for pair in enumerate(clinic_rows("diminishing", 400))]).model
    assert lines(therapy(model, sbp=145, dbp=92))[0] == {"felodipine": (2.5, "start")}
    assert lines(therapy(model, sbp=145, dbp=92, sex="female"))[0] == {"indapamide": (1.5, "start")}


def test_a_drug_in_two_products_has_no_known_dose():
    answer = therapy(current_drugs=["amlodipine 5 mg daily", "amlodipine/valsartan 5/160 mg daily"])
    assert {option["amlodipine"] for option in lines(answer)} == {(None, "keep")}


@pytest.mark.parametrize("other", ["sotalol", "beta blocker"])
def test_a_class_taken_for_another_reason_is_not_started_again(other):
    assert not any(
        "beta blocker" in option for option in classes(therapy(ihd=True, concomitant_drugs=[other]))
    )


def test_a_dose_with_a_caution_is_not_raised():
    for patient in (
        {"current_drugs": ["ramipril 5 mg daily"], "potassium": 5.2},
        {"current_drugs": ["ramipril 5 mg daily", "spironolactone 25 mg daily"]},
    ):
        assert {option["ramipril"] for option in lines(therapy(**patient))} == {(5, "keep")}


def test_after_angioedema_no_renin_angiotensin_drug_is_offered_without_a_compelling_reason():
    answer = therapy(current_drugs=["lisinopril 10 mg daily"], conditions=["angioedema"])
    assert not any(option & RENIN for option in classes(answer))


@pytest.mark.parametrize(
    "patient",
    [{"potassium": 5.3}, {"concomitant_drugs": ["lithium"]}, {"allergies": ["ACE inhibitors - angioedema"]}],
)
def test_a_class_with_a_caution_is_not_started_while_others_are_free(patient):
    assert not any(option & RENIN for option in classes(therapy(**patient)))


def test_options_that_the_guidelines_rank_alike_come_likeliest_first():
    for age in range(55, 75, 3):
        chances = [option["probability"] for option in therapy(age=age)["options"]]
        assert chances == sorted(chances, reverse=True)
