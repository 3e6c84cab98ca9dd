import pytest

from tests.hypertension.builders import alone, codes, question, typical


def therapy(**patient):
    return alone(typical().model.therapies, question(**patient))


def actions(answer, drug):
    return {
        each["action"] for option in answer["options"] for each in option["drugs"] if each["drug"] == drug
    }


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("drugs", "condition", "stopped"),
    [
        (["diltiazem", "metoprolol"], "myocardial infarction", "diltiazem"),
        (["amlodipine", "diltiazem"], "atrial fibrillation", "amlodipine"),
    ],
)
def test_a_clash_keeps_the_drug_that_the_heart_needs(drugs, condition, stopped, step):
    answer = therapy(current_drugs=drugs[::step], conditions=[condition])
    assert [each["drug"] for each in answer["stop"]] == [stopped]


def test_sacubitril_is_stopped_after_angioedema():
    pill = ["sacubitril/valsartan 49/51 mg twice daily"]
    (stopped,) = therapy(current_drugs=pill, conditions=["angioedema"])["stop"]
    assert "sacubitril" in stopped["reason"]
    assert therapy(current_drugs=pill, conditions=["heart failure"])["stop"] == []


@pytest.mark.parametrize(
    ("drug", "dose", "conditions"),
    [("spironolactone", 200, ["primary aldosteronism"]), ("propranolol", 700, ["cirrhosis"])],
)
def test_a_high_dose_for_another_need_is_not_cut(drug, dose, conditions):
    answer = therapy(current_drugs=[f"{drug} {dose} mg daily"], conditions=conditions)
    assert actions(answer, drug) == {"keep"}
    assert "dose_above_range" in codes(answer)


def test_a_thiazide_is_not_raised_beside_a_loop_diuretic():
    answer = therapy(current_drugs=["hydrochlorothiazide 25 mg daily", "furosemide 40 mg daily"])
    assert actions(answer, "hydrochlorothiazide") == {"keep"}


def test_a_creatinine_alone_flags_kidney_failure():
    flags = {flag["code"]: flag["urgency"] for flag in therapy(creatinine=7, current_drugs=[])["flags"]}
    assert flags["abnormal_egfr"] == "critical"
    assert "abnormal_egfr" not in codes(therapy(creatinine=1, current_drugs=[]))
